/** Numbers as the page shows them. Whatever was not measured is a dash. */
const MISSING = '–';

type Maybe = number | null | undefined;

function isMeasured(value: Maybe): value is number {
  return typeof value === 'number' && Number.isFinite(value);
}

function withMinusSign(text: string): string {
  return Number(text) === 0 ? text.replace('-', '') : text.replaceAll('-', '−');
}

export function formatFixed(value: Maybe, decimals = 3): string {
  return isMeasured(value) ? withMinusSign(value.toFixed(decimals)) : MISSING;
}

export function twoDecimals(value: Maybe): string {
  return formatFixed(value, 2);
}

export function formatSigned(value: Maybe, decimals = 2): string {
  const text = formatFixed(value, decimals);
  return Number(text) > 0 ? `+${text}` : text;
}

/** Three significant figures, at any magnitude. */
export function formatNumber(value: Maybe): string {
  if (!isMeasured(value)) return MISSING;
  const rounded = Number(value.toPrecision(3));
  const size = Math.abs(rounded);
  if (size !== 0 && (size < 1e-3 || size >= 1e6))
    return withMinusSign(Number(value.toPrecision(3)).toExponential().replace('+', ''));
  return withMinusSign(size >= 1e4 ? `${rounded / 1000}k` : String(rounded));
}

export function formatCount(value: Maybe): string {
  return isMeasured(value) ? Math.round(value).toLocaleString('en') : MISSING;
}

export function formatPercent(fraction: Maybe): string {
  return isMeasured(fraction) ? `${Math.round(fraction * 100)}%` : MISSING;
}

export function formatBytes(bytes: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  let unit = 0;
  while (bytes / 1024 ** unit >= 999.5 && unit < units.length - 1) unit++;
  return `${Number((bytes / 1024 ** unit).toPrecision(3))} ${units[unit]}`;
}

export function formatDuration(seconds: Maybe): string {
  if (!isMeasured(seconds)) return MISSING;
  if (seconds < 59.5) return `${Math.round(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** "1 row", "4,096 rows". */
export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** "25 Dec, 14:05", in the reader's own language and time. */
export function formatDate(milliseconds: number): string {
  return new Date(milliseconds).toLocaleString([], {
    day: 'numeric',
    month: 'short',
    hour: '2-digit',
    minute: '2-digit',
  });
}

/** In the user's own unit, which may be a currency. */
export function formatCost(cost: Maybe): string {
  return !isMeasured(cost)
    ? MISSING
    : cost.toLocaleString('en', cost < 1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 2 });
}
