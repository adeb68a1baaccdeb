import type { ReactElement } from 'react';
import { formatFixed } from '../format.ts';
import type { Figure, PanelProps } from '../methods/panel.ts';
import { panelOf } from '../methods/panels.ts';
import type { Stage } from '../methods/stages.ts';

/** One figure, beside where it began if there is a later one. */
function Tile({ figure, stages }: { readonly figure: Figure; readonly stages: readonly Stage[] }): ReactElement {
  const [key, label, better, format, meaning] = figure;
  const [now, start] = [stages.at(-1)?.metrics[key], stages.at(-2)?.metrics[key]];
  const change = format(now) === format(start) ? 0 : Math.sign((now ?? NaN) - (start ?? NaN)) || 0;
  const improved = change === (better === 'higher' ? 1 : -1);
  return (
    <div className="tile" title={`${meaning} ${better === 'higher' ? 'Higher' : 'Lower'} is better.`}>
      <dt>{label}</dt>
      <dd>
        <strong>{format(now)}</strong>
        <span className="hint">
          {change !== 0 && (
            <span role="img" aria-label={improved ? 'better' : 'worse'} data-improved={improved}>
              {change > 0 ? '↑' : '↓'}{' '}
            </span>
          )}
          {start === undefined ? `${better} is better` : `from ${format(start)}`}
        </span>
      </dd>
    </div>
  );
}

const REWARD: Figure = ['eval_reward', 'Reward', 'higher', formatFixed, 'The weighted sum of the rewards.'];

export function HeldOutSummary({ run, stages }: PanelProps): ReactElement | null {
  const { config } = run.info;
  const figures = panelOf(config).figures?.(config) ?? [REWARD];
  if (!(run.info.heldOutRows > 0) && stages.length === 0) return null;
  const latest = stages.at(-1);

  return (
    <section className="card summary" aria-label="Held-out scores">
      <h3>
        Held out <span className="hint">{latest ? `at ${latest.label}` : 'not yet'}</span>
      </h3>
      <dl>
        {figures.map((figure) => (
          <Tile key={figure[0]} figure={figure} stages={stages} />
        ))}
      </dl>
    </section>
  );
}
