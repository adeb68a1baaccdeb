import type { ReactElement } from 'react';
import { capitalised } from '../format.ts';
import type { PanelProps } from '../methods/panel.ts';
import { isActive } from '../state/run-record.ts';
import { headlineOf, type Reading } from './figures.ts';

/** One figure, beside where it began if there is a later one. */
function Tile({ figure, now, start = NaN }: Reading): ReactElement {
  const [, label, better, format, meaning] = figure;
  const change = format(now) === format(start) ? 0 : Math.sign(now - start) || 0;
  const improved = better === 'neither' ? undefined : change === (better === 'higher' ? 1 : -1);
  const direction = better === 'neither' ? '' : `${better} is better`;
  const verdict = improved === undefined ? (change > 0 ? 'up' : 'down') : improved ? 'better' : 'worse';
  return (
    <div className="tile" title={direction ? `${meaning} ${capitalised(direction)}.` : meaning}>
      <dt className="ellipsis">{label}</dt>
      <dd>
        <strong>{format(now)}</strong>
        <span className="hint">
          {change !== 0 && (
            <span role="img" aria-label={verdict} data-improved={improved}>
              {change > 0 ? '↑' : '↓'}{' '}
            </span>
          )}
          {Number.isFinite(start) ? `from ${format(start)}` : direction}
        </span>
      </dd>
    </div>
  );
}

export function Summary(props: PanelProps): ReactElement {
  const { run } = props;
  const { isHeldOut, when, readings } = headlineOf(props);
  if (readings.length === 0) {
    return (
      <p className="card hint summary-note">
        {isActive(run) ? 'No scores yet. Figures and charts appear as they are measured.' : 'This run has no scores.'}
      </p>
    );
  }
  return (
    <>
      <section className="card summary" aria-label={isHeldOut ? 'Held-out scores' : 'Training scores'}>
        <h3>
          {isHeldOut ? 'Held out' : 'Training'} <span className="hint">{when}</span>
        </h3>
        <dl>
          {readings.map((reading) => (
            <Tile key={reading.figure[0]} {...reading} />
          ))}
        </dl>
      </section>
      {run.info.heldOutRows === 0 && (
        <p className="hint">
          This run has no held-out rows, so it cannot show how the model does on new prompts. Set how many under More
          settings.
        </p>
      )}
    </>
  );
}
