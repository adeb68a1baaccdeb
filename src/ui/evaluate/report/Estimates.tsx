/** The parts that the tables of scores share. */
import type { ReactElement } from 'react';
import type { Estimate } from '../../../eval/results.ts';
import { Swatch } from '../../charts/ChartCard.tsx';
import { counted, formatFixed, formatSigned } from '../../format.ts';
import type { Scored } from '../results.ts';

export type Line = readonly [key: string, label: string, better?: 'higher' | 'lower', meaning?: string];

export function intervalsHint(models: number): string {
  return `With 95% bootstrap intervals over rows.${models > 1 ? ' Differences are from the first model.' : ''}`;
}

interface ModelHeaderProps {
  readonly model: Omit<Scored, 'scores'>;
  readonly note?: string;
}

export function ModelHeader({ model: { look, setUp, rows, tooLong }, note }: ModelHeaderProps): ReactElement {
  return (
    <th scope="col" title={setUp.model}>
      <Swatch {...look} /> <strong>{look.label}</strong>
      <p className="hint">
        {counted(rows - tooLong, 'row')} × {setUp.samples}
        {note && ` · ${note}`}
      </p>
    </th>
  );
}

export function LineHeader({ line: [key, label, better, meaning] }: { readonly line: Line }): ReactElement {
  return (
    <th scope="row" title={meaning && `${key}: ${meaning}`}>
      {label} {better === 'lower' && <span className="hint">lower is better</span>}
    </th>
  );
}

export function Value({ of }: { readonly of: Estimate | undefined }): ReactElement {
  const { value = null, low = null, high = null } = of ?? {};
  return (
    <>
      <strong>{formatFixed(value)}</strong>{' '}
      {low !== null && <span className="hint">{`${formatFixed(low)} to ${formatFixed(high)}`}</span>}
    </>
  );
}

/** Stands out only where its interval leaves out 0. */
export function Difference({ of, better }: { readonly of?: Estimate; readonly better: Line[2] }): ReactElement | null {
  if (!of || of.value === null || of.low === null || of.high === null) return null;
  const isClear = of.low > 0 || of.high < 0;
  const improved = isClear && better ? of.value > 0 === (better === 'higher') : undefined;
  const interval = `${formatSigned(of.low, 3)} to ${formatSigned(of.high, 3)}`;
  return (
    <span className="eval-difference" data-improved={improved} title={`Against the first model: ${interval}`}>
      {formatSigned(of.value, 3)} {improved === undefined ? !isClear && 'within noise' : improved ? 'better' : 'worse'}
    </span>
  );
}
