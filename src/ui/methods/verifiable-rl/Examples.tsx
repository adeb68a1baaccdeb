import { useId, useState, type ReactElement } from 'react';
import type { TableDetail } from '../../../methods/verifiable-rl/studio/types.ts';
import { counted, formatPercent } from '../../format.ts';
import { PathView, predictionText } from '../../tables/PathView.tsx';

/** A held-out case for each of the commonest paths. */
export function Examples({ detail: { examples, flow, summary } }: { readonly detail: TableDetail }): ReactElement {
  const titleId = useId();
  const [chosen, setChosen] = useState(0);
  const index = Math.min(chosen, examples.length - 1);
  const example = examples[index];
  return (
    <section className="chart-card chart-card-wide text-card" aria-labelledby={titleId}>
      <div className="text-card-body">
        <div className="examples-header">
          <h3 id={titleId}>One case, step by step</h3>
          <select aria-label="Path" value={index} onChange={({ target }) => setChosen(Number(target.value))}>
            {flow.paths.slice(0, examples.length).map(({ slots, count, correct = NaN }, place) => (
              <option key={place} value={place}>
                {slots.join(' → ') || 'no slot'} · {counted(count, 'row')}, {formatPercent(correct / count)} right
              </option>
            ))}
          </select>
        </div>
        <PathView summary={summary} {...example} />
        <p>
          It stops, and predicts <strong>{predictionText(summary, example.prediction)}</strong>.{' '}
          <span className="hint">
            Its label is {example.label} ({example.place}).
          </span>
        </p>
      </div>
    </section>
  );
}
