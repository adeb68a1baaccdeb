/** The debugger's form: each reward's weight and, where it is the user's own, its code. */
import type { ReactElement } from 'react';
import { LONGEST_REWARD_CODE, PASSED_FUNCTION } from '../../config/custom-rewards.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import type { Review } from '../../runs/debugger/debugger.ts';
import { Button } from '../controls/Button.tsx';
import { TextBox } from '../controls/Fields.tsx';
import { formatSigned } from '../format.ts';
import { SandboxHint } from '../rewards/ConsentDialog.tsx';
import { mayRunReward } from '../rewards/consent.ts';
import type { TypedReward } from './edits.ts';

const FIRST_CODE = `function reward({ completion, truncated }) {
  return truncated ? -1 : 0;
}
`;

interface RewardsProps {
  readonly config: TrainConfig;
  readonly typed: readonly TypedReward[];
  readonly reviewed: Review['rewards'];
  readonly onChange: (typed: readonly TypedReward[] | undefined) => void;
}

export function Rewards({ config, typed, reviewed, onChange }: RewardsProps): ReactElement {
  const change = (index: number, changes: Partial<TypedReward>): void =>
    onChange(typed.with(index, { ...typed[index], ...changes }));
  async function edit(index: number, name: string): Promise<void> {
    const code = config.custom_rewards[name];
    if (code === PASSED_FUNCTION) change(index, { code: FIRST_CODE });
    // The first keystroke would run it, and it may have come with someone else's run.
    else if (await mayRunReward(name, code)) change(index, { code });
  }
  const add = (): void => onChange([...typed, { name: `reward_${typed.length + 1}`, weight: '1', code: FIRST_CODE }]);

  return (
    <section className="stack card debugger-card" aria-label="Rewards">
      <h3>Rewards</h3>
      {typed.map(({ name, weight, code }, index) => {
        const isAdded = index >= config.reward_funcs.length;
        const withLength = reviewed.find((each) => each.name === name)?.lengthCorrelation ?? NaN;
        return (
          <div key={index} className="stack debugged-reward">
            <div className="row">
              <div className="grow">
                {isAdded ? (
                  <input
                    aria-label="Name"
                    value={name}
                    spellCheck={false}
                    onChange={({ target }) => change(index, { name: target.value })}
                  />
                ) : (
                  <strong>{name}</strong>
                )}
                {Number.isFinite(withLength) && (
                  <p className="hint">Correlation with length {formatSigned(withLength)}</p>
                )}
              </div>
              {code === undefined && Object.hasOwn(config.custom_rewards, name) && (
                <Button icon="code" label={`Edit the code of ${name}`} onClick={() => void edit(index, name)} />
              )}
              {isAdded && (
                <Button icon="trash" label={`Remove ${name}`} onClick={() => onChange(typed.toSpliced(index, 1))} />
              )}
              <span className="hint" aria-hidden="true">
                ×
              </span>
              <input
                aria-label={`Weight of ${name}`}
                inputMode="decimal"
                value={weight}
                data-edited={Number(weight) !== config.reward_weights[index]}
                onChange={({ target }) => change(index, { weight: target.value })}
              />
            </div>
            {code !== undefined && (
              <TextBox
                label={`JavaScript of ${name}`}
                className="code"
                rows={8}
                spellCheck={false}
                maxLength={LONGEST_REWARD_CODE}
                value={code}
                onChange={(text) => change(index, { code: text })}
              />
            )}
          </div>
        );
      })}
      {typed.some(({ code }) => code !== undefined) && <SandboxHint />}
      <div className="row wrap">
        <Button icon="plus" onClick={add}>
          Add a reward
        </Button>
        <Button look="quiet" icon="refresh" onClick={() => onChange(undefined)}>
          As trained
        </Button>
      </div>
    </section>
  );
}
