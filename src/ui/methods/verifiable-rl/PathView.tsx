import { useId, useState, type ReactElement } from 'react';
import type { TableDetail } from '../../../methods/verifiable-rl/studio/training.ts';
import type { ModelSummary, Reveal } from '../../../methods/verifiable-rl/types.ts';
import { Select } from '../../controls/Fields.tsx';
import { Table } from '../../controls/Table.tsx';
import { counted, formatCost, formatFixed, formatPercent } from '../../format.ts';
import './verifiable-rl.css';

interface PathViewProps {
  readonly summary: ModelSummary;
  readonly prior: number;
  readonly reveals: readonly Reveal[];
}

export function predictionText({ label }: ModelSummary, prediction: 0 | 1): string {
  return `${label.column}: ${prediction === 1 ? label.positive : label.negative}`;
}

/** One case, reveal by reveal. */
export function PathView({ summary: { label, threshold }, prior, reveals }: PathViewProps): ReactElement {
  const start: Reveal = { slot: 'Nothing yet', cells: [], probability: prior, costSoFar: 0 };
  const chance = `Probability that ${label.column} is ${label.positive} (threshold ${formatFixed(threshold, 2)})`;
  return (
    <Table className="table path" label="Decision path" texts={['Revealed', chance]} numbers={['Cost so far']}>
      {[start, ...reveals].map(({ slot, cells, probability, costSoFar }, index) => (
        <tr key={index}>
          <th scope="row">
            {slot}{' '}
            <span className="hint">
              {cells
                .map(({ column, value }) => `${column === slot ? '' : `${column} `}${value || 'unknown'}`)
                .join(' · ')}
            </span>
          </th>
          <td>
            <div className="row">
              <span className="bar grow">
                <span data-positive={probability >= threshold} style={{ width: `${100 * probability}%` }} />
                <span className="path-threshold" style={{ left: `${100 * threshold}%` }} />
              </span>
              {formatFixed(probability)}
            </div>
          </td>
          <td className="number">{formatCost(costSoFar)}</td>
        </tr>
      ))}
    </Table>
  );
}

/** A held-out case for each of the commonest paths. */
export function Examples({ detail: { examples, flow, summary } }: { readonly detail: TableDetail }): ReactElement {
  const titleId = useId();
  const [chosen, setChosen] = useState(0);
  const index = Math.min(chosen, examples.length - 1);
  const example = examples[index];
  return (
    <section className="chart-card chart-card-wide text-card" aria-labelledby={titleId}>
      <div className="row wrap examples-header">
        <h3 id={titleId}>One case, step by step</h3>
        <Select aria-label="Path" value={index} onChange={(place) => setChosen(Number(place))}>
          {flow.paths.slice(0, examples.length).map(({ slots, count, correct = NaN }, place) => (
            <option key={place} value={place}>
              {slots.join(' → ') || 'no slot'} · {counted(count, 'row')}, {formatPercent(correct / count)} right
            </option>
          ))}
        </Select>
      </div>
      <PathView summary={summary} {...example} />
      <p>
        It stops, and predicts <strong>{predictionText(summary, example.prediction)}</strong>.{' '}
        <span className="hint">
          Its label is {example.label} ({example.place}).
        </span>
      </p>
    </section>
  );
}
