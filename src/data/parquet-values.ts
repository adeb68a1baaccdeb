/**
 * A Parquet leaf's values as their writer saw them. hyparquet gives a `ClassLabel` of `datasets` as its number, a time or a
 * duration as a count of ticks, a float32's 0.1 as 0.10000000149 and a timestamp without its zone, and throws on DuckDB's intervals.
 */
import type { FileMetaData, SchemaTree } from 'hyparquet';
import { signedInteger } from '../base/bytes.ts';
import { MAX_COLUMNS, MAX_DEPTH } from './limits.ts';
import { parseWritten } from './literals.ts';
import { isList, isObject } from './table.ts';

interface ArrowLeaf {
  readonly zone?: string;
  /** Set for a duration: how many digits of its integers are fractions of a second. */
  readonly durationDigits?: number;
}

const [TIMESTAMP, DURATION] = [10, 18];
const MILLISECOND = 1;

/**
 * Parquet has no time zones and no durations, so Arrow, and with it pandas, Polars and `datasets`, keeps its own schema in
 * the footer, as a FlatBuffer. Slots and type numbers are those of Arrow's Message.fbs and Schema.fbs. The leaves come in the
 * order of the Parquet file's own.
 */
function arrowLeaves(base64: string): ArrowLeaf[] {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const view = new DataView(bytes.buffer);
  const follow = (at: number): number => at + view.getUint32(at, true);
  const slot = <Value>(table: number, index: number, read: (at: number) => Value): Value | undefined => {
    const layout = table - view.getInt32(table, true);
    const offset = 4 + 2 * index < view.getUint16(layout, true) ? view.getUint16(layout + 4 + 2 * index, true) : 0;
    return offset === 0 ? undefined : read(table + offset);
  };
  const textAt = (at: number): string => new TextDecoder().decode(bytes.subarray(at + 4, follow(at) + 4));

  const leaves: ArrowLeaf[] = [];
  function visit(fields: number, depth: number): void {
    for (let index = 0; index < view.getUint32(fields, true); index++) {
      if (depth > MAX_DEPTH || leaves.length > MAX_COLUMNS) throw new Error('its Arrow schema is too large');
      const field = follow(fields + 4 + 4 * index);
      const [kind, type, children] = [
        slot(field, 2, (at) => bytes[at]),
        slot(field, 3, follow)!,
        slot(field, 5, follow),
      ];
      if (children && view.getUint32(children, true) > 0) visit(children, depth + 1);
      else if (kind === TIMESTAMP) leaves.push({ zone: slot(type, 1, (at) => textAt(follow(at))) });
      else if (kind === DURATION)
        leaves.push({ durationDigits: 3 * (slot(type, 0, (at) => bytes[at]) ?? MILLISECOND) });
      else leaves.push({});
    }
  }
  // The message follows its length, and in all but the oldest files a marker before that.
  const message = follow(view.getInt32(0, true) === -1 ? 8 : 4);
  visit(slot(slot(message, 2, follow)!, 1, follow)!, 0);
  return leaves;
}

type Element = SchemaTree['element'];

export interface LeafReading {
  /** Set when `convert` takes the stored integers or bytes, and not what hyparquet makes of them. */
  readonly isRaw?: boolean;
  readonly convert: (value: unknown) => unknown;
}

const DIGITS: Readonly<Record<string, number>> = { MILLIS: 3, MICROS: 6, NANOS: 9 };
const DAY_SECONDS = 86_400;

const twoDigits = (value: number): string => String(Math.floor(value)).padStart(2, '0');

/** Whole seconds, rounded down, and the rest as `.25`. */
function secondsOf(ticks: bigint, digits: number): [seconds: number, fraction: string] {
  const scale = 10n ** BigInt(digits);
  const rest = ((ticks % scale) + scale) % scale;
  return [Number((ticks - rest) / scale), `.${String(rest).padStart(digits, '0')}`.replace(/\.?0*$/, '')];
}

/** `09:30:00`, for a time of day or a duration. */
function clockOf(ticks: bigint, digits: number): string {
  if (ticks < 0n) return `-${clockOf(-ticks, digits)}`;
  const [seconds, fraction] = secondsOf(ticks, digits);
  return [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(twoDigits).join(':') + fraction;
}

/** Gives `+09:00` for a moment. A zone is a name or a fixed offset. */
function offsetsIn(zone: string): (seconds: number) => string {
  if (/^[+-]\d\d:?\d\d$/.test(zone)) return () => `${zone.slice(0, 3)}:${zone.slice(-2)}`;
  const format = new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' });
  return (seconds) => /GMT(.+)$/.exec(format.format(seconds * 1000))?.[1].replace('−', '-') ?? '+00:00';
}

/** ISO 8601 in the writer's zone. Midnight is the date alone, since pandas holds dates as timestamps. */
function timestamps(digits: number, zone: string | undefined): LeafReading['convert'] {
  const offsetAt = zone === undefined ? undefined : offsetsIn(zone);
  return (ticks) => {
    const [seconds, fraction] = secondsOf(ticks as bigint, digits);
    // Some databases write their "infinity" as a moment past any calendar.
    if (Math.abs(seconds) >= 1e8 * DAY_SECONDS - DAY_SECONDS) return seconds * Infinity;
    const offset = offsetAt?.(seconds) ?? '';
    const [hours = 0, minutes = 0, rest = 0] = offset.slice(1).split(':').map(Number);
    const local = seconds + (offset.startsWith('-') ? -1 : 1) * (hours * 3600 + minutes * 60 + rest);
    const [date, time] = new Date(local * 1000).toISOString().slice(0, -'.000Z'.length).split('T');
    return time + fraction === '00:00:00' ? date : `${date}T${time}${fraction}${offset.replace('+00:00', 'Z')}`;
  };
}

function intervalOf(bytes: Uint8Array): string {
  const view = new DataView(bytes.buffer, bytes.byteOffset, 12);
  const [months, days, milliseconds] = [0, 4, 8].map((at) => view.getUint32(at, true));
  const counted = (count: number, unit: string): string[] => (count ? [`${count} ${unit}${count > 1 ? 's' : ''}`] : []);
  const parts = [...counted(months, 'month'), ...counted(days, 'day')];
  return [...parts, ...(milliseconds || parts.length === 0 ? [clockOf(BigInt(milliseconds), 3)] : [])].join(' ');
}

/** A number where a double holds every digit, and otherwise text. */
function decimalOf(value: unknown, scale: number): number | string {
  const whole = value instanceof Uint8Array ? signedInteger(value) : BigInt(value as number);
  const digits = String(whole < 0n ? -whole : whole).padStart(scale + 1, '0');
  const point = digits.length - scale;
  const text = `${whole < 0n ? '-' : ''}${digits.slice(0, point)}${`.${digits.slice(point)}`.replace(/\.?0*$/, '')}`;
  return String(Number(text)) === text && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER ? Number(text) : text;
}

function roundToHalf(value: number): number {
  const step = 2 ** Math.max(Math.floor(Math.log2(Math.abs(value))) - 10, -24);
  return Math.round(value / step) * step;
}

/** Widening to a double adds digits that were never written. This gives the fewest that round to the same value. */
function shortest(value: number, round: (value: number) => number): number {
  if (Number.isInteger(value) && Math.abs(value) <= 2 ** 24) return value;
  for (let digits = 1; digits <= 9; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (round(candidate) === value) return candidate;
  }
  return value;
}

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

function textOrBytes(bytes: Uint8Array): unknown {
  try {
    return utf8.decode(bytes);
  } catch {
    return bytes;
  }
}

/** How `datasets` stores the bytes of an image or a sound. */
export function holdsBytes({ name, type }: Element): boolean {
  return name === 'bytes' && type === 'BYTE_ARRAY';
}

/** The names of a ClassLabel, from the features that `datasets` writes in the footer. */
function classNames(feature: unknown, path: readonly string[]): readonly unknown[] | undefined {
  if (isList(feature)) return classNames(feature[0], path);
  if (!isObject(feature)) return undefined;
  if (feature._type === 'ClassLabel') return isList(feature.names) ? feature.names : undefined;
  if (typeof feature._type === 'string') return classNames(feature.feature, path);
  // A path also has the steps that Parquet adds for lists.
  const step = path.findIndex((name) => Object.hasOwn(feature, name));
  return step < 0 ? undefined : classNames(feature[path[step]], path.slice(step + 1));
}

/** Undefined where hyparquet's value is the written one: integers, doubles, dates, UUIDs, JSON and geometry. */
function readingOf(element: Element, { zone, durationDigits }: ArrowLeaf): LeafReading | undefined {
  const { type, logical_type: logical, converted_type: converted } = element;
  const raw = (convert: LeafReading['convert']): LeafReading => ({ isRaw: true, convert });
  const [kind, oldUnit] = (logical?.type ?? converted ?? '').split('_');
  const digits = DIGITS[logical && 'unit' in logical ? logical.unit : oldUnit];
  const isInUtc = logical && 'isAdjustedToUTC' in logical ? logical.isAdjustedToUTC : true;

  if (durationDigits !== undefined) return raw((ticks) => clockOf(BigInt(ticks as bigint), durationDigits));
  if (kind === 'TIME') return raw((ticks) => clockOf(BigInt(ticks as bigint), digits));
  if (kind === 'TIMESTAMP') return raw(timestamps(digits, zone ?? (isInUtc ? '+00:00' : undefined)));
  if (type === 'INT96') return raw(timestamps(9, zone));
  if (kind === 'INTERVAL') return raw((bytes) => intervalOf(bytes as Uint8Array));
  if (kind === 'BSON') return raw((bytes) => bytes);
  if (kind === 'DECIMAL') {
    const scale = logical?.type === 'DECIMAL' ? logical.scale : (element.scale ?? 0);
    return raw((value) => decimalOf(value, scale));
  }
  if (kind === 'FLOAT16') return { convert: (value) => shortest(value as number, roundToHalf) };
  if (type === 'FLOAT') return { convert: (value) => shortest(value as number, Math.fround) };
  return undefined;
}

/** One for each of `leaves`, which are all of the file's. */
export function leafReadings(metadata: FileMetaData, leaves: readonly SchemaTree[]): (LeafReading | undefined)[] {
  const footer = new Map(metadata.key_value_metadata?.map(({ key, value }) => [key, value]));
  const schema = footer.get('ARROW:schema');
  const arrow = schema ? arrowLeaves(schema) : [];
  const described = parseWritten(footer.get('huggingface') ?? '');
  const features = isObject(described) && isObject(described.info) ? described.info.features : undefined;
  return leaves.map(({ element, path }, index) => {
    const names = element.type?.startsWith('INT') ? classNames(features, path) : undefined;
    // A row with no label, as in many test splits, has -1.
    if (names) return { convert: (label) => names[Number(label)] ?? null };
    const isText = ['STRING', 'UTF8', 'ENUM', undefined].includes(element.logical_type?.type ?? element.converted_type);
    // The parts of a variant, and a file's bytes, are for hyparquet and the image reader.
    if (element.type === 'BYTE_ARRAY' && isText && path.length === 1 && !holdsBytes(element)) {
      return { isRaw: true, convert: (bytes) => textOrBytes(bytes as Uint8Array) };
    }
    return readingOf(element, arrow.length === leaves.length ? arrow[index] : {});
  });
}

/** Numbers stay numbers, as a table's columns and the first data rules have them, less the digits that widening adds. */
export function plainReading({ element: { type, converted_type: converted } }: SchemaTree): LeafReading | undefined {
  const digits = type === 'FLOAT' ? 7 : converted === 'DECIMAL' ? 15 : undefined;
  if (digits === undefined) return undefined;
  return { convert: (value) => (Number.isInteger(value) ? value : Number((value as number).toPrecision(digits))) };
}
