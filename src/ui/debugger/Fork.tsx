/** A new run with the edited rewards, from before the old ones were gamed. */
import { useState, type ReactElement } from 'react';
import type { EditedReward } from '../../runs/debugger/debugger.ts';
import type { RunSummary } from '../../workers/runs/protocol.ts';
import { Button } from '../controls/Button.tsx';
import { Choice } from '../controls/Fields.tsx';
import { formatCount } from '../format.ts';
import { allowReward } from '../rewards/consent.ts';
import { fork } from '../runs/Checkpoints.tsx';
import { reportRunsError } from '../runs/screen.ts';
import { startFromConfig } from '../state/draft.ts';
import { goTo } from '../state/screen.ts';
import { withEdits } from './edits.ts';

interface ForkProps {
  readonly run: RunSummary;
  readonly rewards: readonly EditedReward[];
  /** Infinity if nothing says that the reward was gamed. */
  readonly soundUntil: number;
  readonly obstacle: string | undefined;
}

export function Fork({ run, rewards, soundUntil, obstacle }: ForkProps): ReactElement {
  const checkpoints = run.checkpoints.filter(({ step }, i, all) => step !== all[i - 1]?.step);
  const [chosen, setChosen] = useState<string>();
  const model = chosen ?? checkpoints.findLast(({ step }) => step <= soundUntil)?.model ?? '';
  async function start(): Promise<void> {
    for (const { code } of rewards) if (code !== undefined) await allowReward(code);
    const config = withEdits(run.config, rewards);
    if (model) return fork(config, model);
    await startFromConfig(`${run.folder}, adjusted`, { ...config, run_name: null });
    goTo('train');
  }
  const options = checkpoints.map(
    ({ step, model }) => [model, `Step ${formatCount(step)}${step > soundUntil ? ', already gamed' : ''}`] as const,
  );
  return (
    <section className="stack card debugger-card" aria-label="Fork">
      <h3>Train with these rewards</h3>
      <Choice
        label="From"
        hint={soundUntil < Infinity && `The signs of gaming begin after step ${formatCount(soundUntil)}.`}
        value={model}
        options={[['', 'The start'], ...options]}
        onChange={setChosen}
      />
      <Button
        look="primary"
        icon="fork"
        disabled={obstacle !== undefined}
        onClick={() => void start().catch(reportRunsError)}
      >
        Fork
      </Button>
      <p className="hint">{obstacle ?? 'It fills the Train form, and starts nothing.'}</p>
    </section>
  );
}
