import { useId, useState, type ReactElement } from 'react';
import { messageOf } from '../../../base/errors.ts';
import { normalised, sum } from '../../../base/statistics.ts';
import { rosaRewardCount } from '../../../methods/rosa/config.ts';
import { optimalMass, setObjectiveOf, weightsFor } from '../../../methods/rosa/optimum.ts';
import { Slider } from '../../charts/Sliders.tsx';
import { Button } from '../../controls/Button.tsx';
import { Segments } from '../../controls/Fields.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { formatFixed, formatPercent } from '../../format.ts';
import { setValues, useDraft } from '../../state/draft.ts';
import { isActive, type RunRecord } from '../../state/run-record.ts';
import { adjustRun, useRun } from '../../state/run.ts';
import { weightsInForce } from './weights.ts';
import './rosa.css';

const MODES = { weights: 'Weights', mass: 'Wanted mass' };

type Mode = keyof typeof MODES;
const NOTCHES = 100;

function Sliders({ run, count }: { readonly run: RunRecord; readonly count: number }): ReactElement {
  const { config } = run.info;
  const isLive = useRun((state) => state.run?.id === run.id && isActive(state.run));
  const suitsForm = useDraft(({ resolved }) => {
    const form = resolved?.config;
    return form?.method === 'rosa' && form.rosa_rewards === config.rosa_rewards && rosaRewardCount(form) === count;
  });
  const [mode, setMode] = useState<Mode>('weights');
  /** Of the mode's kind, on any scale. Undefined follows the run. */
  const [moved, setMoved] = useState<readonly number[]>();
  const [outcome, setOutcome] = useState<{ readonly text: string; readonly failed?: boolean }>();

  const rewards = weightsInForce(run, count);
  const objective = ['answers', 'lengths'].includes(config.rosa_rewards) ? setObjectiveOf(config) : undefined;
  const steerable = objective?.name === 'mean' ? undefined : objective;
  const isEmpty = moved !== undefined && sum(moved) === 0;
  const wanted = isEmpty
    ? undefined
    : moved && (mode === 'mass' && steerable ? weightsFor(steerable, moved) : normalised(moved));
  const weights = wanted ?? rewards.map(({ weight }) => weight);
  const optimum = objective && optimalMass(objective, weights);
  const valuesIn = (kind: Mode): readonly number[] => (kind === 'mass' && optimum ? optimum : weights);
  const values = moved ?? valuesIn(mode);

  function move(next: readonly number[] | undefined): void {
    setMoved(next);
    setOutcome(undefined);
  }

  async function apply(): Promise<void> {
    const changes = { rosa_weights: weights.map((weight) => Number(weight.toPrecision(4))) };
    if (isLive) await adjustRun(changes);
    else setValues(changes);
    setOutcome({ text: isLive ? 'They apply from the next batch.' : 'The next run will start with them.' });
  }

  const obstacle = isEmpty
    ? 'Raise at least one'
    : !moved
      ? 'Move a slider first'
      : !isLive && !suitsForm
        ? 'The Train form has other rewards than this run'
        : undefined;
  return (
    <>
      <div className="dial-sliders">
        {rewards.map(({ name }, k) => (
          <Slider
            key={k}
            label={name}
            value={Math.round(values[k] * NOTCHES)}
            max={NOTCHES}
            text={`weight ${formatFixed(weights[k], 2)}${optimum ? ` → ${formatPercent(optimum[k])} of the mass` : ''}`}
            onChange={(notch) => move(values.with(k, notch / NOTCHES))}
          />
        ))}
      </div>
      <div className="row wrap dial-buttons">
        {steerable && (
          <Segments
            label="What the sliders set"
            value={mode}
            options={MODES}
            onChange={(kind) => {
              setMode(kind);
              setMoved(moved && valuesIn(kind));
            }}
          />
        )}
        <Button
          disabled={obstacle !== undefined}
          title={obstacle}
          onClick={() => void apply().catch((error: unknown) => setOutcome({ text: messageOf(error), failed: true }))}
        >
          {isLive ? 'Apply to this run' : 'Use in the next run'}
        </Button>
        <Button look="quiet" disabled={!moved} onClick={() => move(undefined)}>
          Reset
        </Button>
        {outcome?.failed ? (
          <Notice tone="error">{outcome.text}</Notice>
        ) : (
          <span className="hint" aria-live="polite">
            {outcome?.text}
          </span>
        )}
      </div>
    </>
  );
}

/** Moves the rewards' weights, or works them out from the mass that each reward should get. */
export function Dial({ run }: { readonly run: RunRecord }): ReactElement {
  const titleId = useId();
  const count = rosaRewardCount(run.info.config);
  return (
    <section className="chart-card chart-card-wide dial" aria-labelledby={titleId}>
      <header>
        <h3 id={titleId}>Dial the diversity</h3>
        <p className="hint">
          {count === undefined
            ? 'Each row has weights of its own. To move them here, begin a run with rosa_weights.'
            : 'Only the ratios of the weights matter. A move is saved with the run, and its forks and exports take it along.'}
        </p>
      </header>
      {count !== undefined && <Sliders run={run} count={count} />}
    </section>
  );
}
