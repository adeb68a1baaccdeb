import type { ReactElement } from 'react';
import type { Answers, Example } from '../../workers/playground/protocol.ts';
import { BarList } from '../charts/BarList.tsx';
import { Histogram } from '../charts/Histogram.tsx';
import type { LegendItem } from '../charts/style.ts';
import { formatCount, formatFixed, formatPercent } from '../format.ts';

interface SpreadChartsProps {
  readonly row: Pick<Example, 'answers' | 'posterior'>;
  readonly answers: Answers;
  readonly looks: readonly LegendItem[];
}

export function SpreadCharts({ answers: { sides, spread }, looks, row }: SpreadChartsProps): ReactElement | null {
  const { answers: references, posterior } = row;
  const named = {
    itemName: 'answer',
    items: spread.map(({ text }) => text),
    checked:
      references.length > 0 ? { label: 'right', values: spread.map(({ isReference }) => isReference) } : undefined,
  };
  const hasFinished = sides.some(({ samples }) => samples.some(({ verdict }) => verdict));
  const absent = spread.length > 0 ? undefined : hasFinished ? 'No sample is in the format' : 'No sample has finished';
  const isUnstated = spread.every(({ confidences }) => confidences.every(Number.isNaN));
  const noConfidences = absent ?? (isUnstated ? 'This format states no confidences' : undefined);
  const shares = (
    <BarList
      title="Spread of answers"
      hint="The share of samples that give each answer."
      absent={absent}
      {...named}
      series={looks.map((look, side) => ({ ...look, values: spread.map(({ shares }) => shares[side]) }))}
      format={formatPercent}
    />
  );
  // Replies of any form state no confidences, and may have no answers.
  if (!sides.some(({ settings }) => settings?.grammarNote))
    return spread.length > 0 ? <div className="chart-grid playground-spread">{shares}</div> : null;
  return (
    <div className="chart-grid">
      {shares}
      <BarList
        title="Mean confidence"
        hint={posterior ? 'Where it is given. An honest bar ends at its tick.' : 'In each answer, where it is given.'}
        absent={noConfidences}
        {...named}
        series={looks.map((look, side) => ({ ...look, values: spread.map(({ confidences }) => confidences[side]) }))}
        ticks={
          posterior && {
            label: 'true chance',
            values: spread.map(({ text }) => (Object.hasOwn(posterior, text) ? posterior[text] : 0)),
          }
        }
        format={(confidence) => formatFixed(confidence, 2)}
      />
      <Histogram
        title="Highest confidence"
        hint="A count of samples. Wide means that it wavers."
        absent={noConfidences}
        binName="confidence"
        binLabel={(tenths) => formatFixed(tenths / 10, 1)}
        series={looks.map((look, side) => ({ ...look, heights: sides[side].topConfidences }))}
        format={formatCount}
      />
    </div>
  );
}
