import type { ReactElement } from 'react';
import type { ModelSummary, Reveal } from '../../methods/verifiable-rl/types.ts';
import { formatFixed } from '../format.ts';
import { formatCost } from './costs.ts';
import './tables.css';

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
  return (
    <table className="table path" aria-label="Decision path">
      <thead>
        <tr>
          <th scope="col">Revealed</th>
          <th scope="col">
            Probability that {label.column} is {label.positive} (threshold {formatFixed(threshold, 2)})
          </th>
          <th scope="col" className="number">
            Cost so far
          </th>
        </tr>
      </thead>
      <tbody>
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
              <div className="path-probability">
                <span className="path-track">
                  <span
                    className="path-bar"
                    data-positive={probability >= threshold}
                    style={{ width: `${100 * probability}%` }}
                  />
                  <span className="path-threshold" style={{ left: `${100 * threshold}%` }} />
                </span>
                {formatFixed(probability)}
              </div>
            </td>
            <td className="number">{formatCost(costSoFar)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
