/** The rewards of the Train form: which are paid, and how much each weighs. */
import { lazy, Suspense, useState, type ReactElement } from 'react';
import { isRewardPath } from '../../../config/custom-rewards.ts';
import { readNumber } from '../../../config/fields.ts';
import { configKeys, rewardKindsOf, type TrainConfig } from '../../../methods/registry.ts';
import { Button } from '../../controls/Button.tsx';
import { WriteRewardButton } from '../../rewards/RewardFold.tsx';
import { openEditor, removeReward } from '../../rewards/editor.ts';
import { setValues } from '../../state/draft.ts';
import { KeyChoice } from '../../train/KeyFields.tsx';
import type { ConfigProps } from '../panel.ts';
import { PAYS } from './stock-rewards.ts';
import './fields.css';

const AddRewardDialog = lazy(async () => ({ default: (await import('./AddRewardDialog.tsx')).AddRewardDialog }));
const RewardKeys = lazy(async () => ({ default: (await import('./RewardKeys.tsx')).RewardKeys }));

const EXTRACTORS = {
  auto: 'Marked, or the whole reply',
  boxed: 'The last \\boxed{}',
  hashes: 'What follows ####',
  tag: 'The last <answer> tag',
  last_number: 'The last number',
  whole: 'The whole reply',
};

/** Those that read the task's answer, in the order in which they show its choice. */
const EXTRACTING = ['accuracy', 'cosine', 'length'];

function keysOf(config: TrainConfig, names: readonly string[]): string[] {
  return rewardKindsOf({ ...config, reward_funcs: names }).flatMap(([, { keys = {} }]) => Object.keys(keys));
}

/** Its keys go with it, since a config that sets a key which nothing reads is refused. */
function remove(config: TrainConfig, name: string): void {
  const kept = keysOf(
    config,
    config.reward_funcs.filter((other) => other !== name),
  );
  const gone = keysOf(config, [name]).filter((key) => !kept.includes(key));
  removeReward(config, name, Object.fromEntries(gone.map((key) => [key, configKeys[key].parse(undefined)])));
}

interface RewardProps extends ConfigProps {
  readonly index: number;
}

/** What is not a number goes back to the last that was. */
function Weight({ config: { reward_funcs: names, reward_weights: weights }, index }: RewardProps): ReactElement {
  const [typed, setTyped] = useState<string>();
  const type = (text: string): void => {
    setTyped(text);
    const weight = readNumber(text);
    if (weight !== undefined) setValues({ reward_funcs: names, reward_weights: weights.with(index, weight) });
  };
  return (
    <input
      aria-label={`Weight of ${names[index]}`}
      title="Its weight in the sum"
      inputMode="decimal"
      autoComplete="off"
      value={typed ?? weights[index]}
      onChange={({ target }) => type(target.value)}
      onBlur={() => setTyped(undefined)}
    />
  );
}

function Reward({ config, index }: RewardProps): ReactElement {
  const name = config.reward_funcs[index];
  const code = config.custom_rewards[name] as string | undefined;
  const isMissing = code !== undefined && isRewardPath(code);
  const edit = (): void =>
    openEditor({ name, weight: config.reward_weights[index], code: isMissing ? undefined : code, replaces: name });
  const own = isMissing ? `Its code is in ${code}. Drop that file here.` : 'Your own JavaScript.';
  const keys = keysOf(config, [name]);
  return (
    <li className="well stack" aria-label={name}>
      <div className="row">
        <code className="grow ellipsis" title={name}>
          {name}
        </code>
        {code !== undefined && <Button icon="edit" label={`Edit ${name}`} onClick={edit} />}
        <span className="hint">×</span>
        <Weight config={config} index={index} />
        <Button icon="trash" label={`Remove ${name}`} onClick={() => remove(config, name)} />
      </div>
      <p className="hint">{code === undefined ? PAYS[name] : own}</p>
      {name === EXTRACTING.find((each) => config.reward_funcs.includes(each)) && (
        <KeyChoice name="answer_extractor" label="The answer is" options={EXTRACTORS} />
      )}
      <Suspense>{keys.length > 0 && <RewardKeys config={config} keys={keys} />}</Suspense>
    </li>
  );
}

export function GrpoRewards({ config }: ConfigProps): ReactElement {
  const [isAdding, setAdding] = useState(false);
  return (
    <section className="form-section paid-rewards" aria-label="Rewards">
      <h2>Rewards</h2>
      {config.reward_funcs.length === 0 ? (
        <p className="hint">
          None yet. A reward scores each reply, and the model learns to write those that score higher.
        </p>
      ) : (
        <ul className="stack">
          {config.reward_funcs.map((name, index) => (
            <Reward key={name} config={config} index={index} />
          ))}
        </ul>
      )}
      <div className="row">
        <Button icon="plus" onClick={() => setAdding(true)}>
          Add a reward
        </Button>
        <WriteRewardButton config={config} />
      </div>
      <Suspense>{isAdding && <AddRewardDialog config={config} onClose={() => setAdding(false)} />}</Suspense>
    </section>
  );
}
