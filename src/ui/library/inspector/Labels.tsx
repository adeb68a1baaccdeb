import type { ReactElement } from 'react';
import { sum } from '../../../base/statistics.ts';
import type { ConstantBaseline, DataSummary } from '../../../data/types.ts';
import type { StoredDataset } from '../../../workers/data/protocol.ts';
import { BarList } from '../../charts/BarList.tsx';
import { Histogram } from '../../charts/Histogram.tsx';
import { Table } from '../../controls/Table.tsx';
import { Tiles } from '../../controls/Tiles.tsx';
import { counted, formatCount, formatFixed, formatPercent } from '../../format.ts';

export interface LabelsProps {
  readonly dataset: StoredDataset;
  readonly summary: DataSummary;
}

/** With more, the histogram's last bin takes the rest. */
const MOST_ANSWER_BINS = 30;
const BASELINES_SHOWN = 5;

function coverageOf({ coverage, hitRate }: ConstantBaseline, { meaning }: StoredDataset): number {
  return meaning?.dataset_answers_are === 'aliases' ? hitRate : coverage;
}

export function Figures({ dataset, summary, candidates }: LabelsProps & { readonly candidates: number }): ReactElement {
  const { distinctLabels, isExact, answersPerRow, baselines } = summary;
  const baseline = baselines[Math.min(candidates, baselines.length) - 1];
  const always =
    baseline.answers.length === 1 ? 'always the commonest' : `always the ${baseline.answers.length} commonest`;
  const figures = [
    [
      'Rows',
      formatCount(dataset.rows),
      dataset.badRowCount > 0 ? `${formatCount(dataset.badRowCount)} more left out` : 'none left out',
    ],
    ['Labels', `${formatCount(distinctLabels)}${isExact ? '' : '+'}`, 'different right answers'],
    ['Answers a row', formatFixed(answersPerRow.mean, 2), `at most ${formatCount(answersPerRow.most)}`],
    ['Baseline hit rate', formatPercent(baseline.hitRate), always],
  ];
  // With one answer a reply, it is the hit rate again.
  if (candidates > 1) {
    const right = `right of ${counted(baseline.answers.length, 'answer')}`;
    figures.push(['Baseline coverage', formatFixed(coverageOf(baseline, dataset), 2), right]);
  }
  return (
    <section className="card summary inspector-figures" aria-label="Summary">
      <Tiles tiles={figures} />
    </section>
  );
}

function Baselines({ dataset, summary: { baselines, areHitRatesExact } }: LabelsProps): ReactElement {
  return (
    <section className="card library-card baselines" aria-label="Constant answers">
      <h3>Constant answers</h3>
      <p className="hint">
        What ignoring the prompt scores here. A model must beat this.
        {!areHitRatesExact && ' Hit rates are from a sample.'}
      </p>
      <Table texts={['Always say']} numbers={['Hit rate', 'Coverage']}>
        {baselines.slice(0, BASELINES_SHOWN).map((baseline, index) => (
          <tr key={index}>
            <th scope="row" className="ellipsis" title={baseline.answers.join(', ')}>
              {index > 0 && '+ '}
              {baseline.answers[index]}
            </th>
            <td className="number">{formatPercent(baseline.hitRate)}</td>
            <td className="number">{formatFixed(coverageOf(baseline, dataset), 2)}</td>
          </tr>
        ))}
      </Table>
    </section>
  );
}

export function LabelCharts({ dataset, summary }: LabelsProps): ReactElement {
  const { labels, rows, answersPerRow } = summary;
  const heights = answersPerRow.histogram.slice(0, MOST_ANSWER_BINS);
  heights.push(sum(answersPerRow.histogram.slice(MOST_ANSWER_BINS)));
  const colour = 'var(--series-1)';
  return (
    <>
      <BarList
        title="Labels"
        hint="The share of rows where each is right, commonest first."
        itemName="label"
        items={labels.map(({ text }) => text)}
        series={[{ label: 'share of rows', colour, values: labels.map(({ count }) => count / rows) }]}
        format={formatPercent}
      />
      <Baselines dataset={dataset} summary={summary} />
      <Histogram
        title="Answers a row"
        hint="A count of rows. Further right has longer lists."
        binName="answers"
        binLabel={(bin) => (bin === MOST_ANSWER_BINS ? `${bin}+` : String(bin))}
        series={[{ label: 'rows', colour, heights }]}
        format={formatCount}
        absent={dataset.hasLists ? undefined : 'Every row has one answer.'}
      />
    </>
  );
}
