import type { ReactElement } from 'react';
import { isRewardPath } from '../../config/custom-rewards.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import { Button } from '../controls/Button.tsx';
import { Fold } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { formatNumber } from '../format.ts';
import type { ConfigProps } from '../methods/panel.ts';
import { setValues } from '../state/draft.ts';
import { openEditor, removeReward, unpaidOf, weightOf } from './editor.ts';
import './rewards.css';

function unusedName(config: TrainConfig): string {
  let name = 'my_reward';
  for (let copy = 2; name in config.custom_rewards; copy++) name = `my_reward_${copy}`;
  return name;
}

function RewardLine({ config, name }: { readonly config: TrainConfig; readonly name: string }): ReactElement {
  const weight = unpaidOf(config) ? undefined : weightOf(config, name);
  const code = config.custom_rewards[name] as string | undefined;
  const missing = code !== undefined && isRewardPath(code);
  return (
    <li>
      <span className="grow ellipsis">{name}</span>
      {code !== undefined && (
        <Button
          icon="edit"
          label={`Edit ${name}`}
          onClick={() =>
            openEditor({ name, weight: weightOf(config, name) ?? 1, code: missing ? undefined : code, replaces: name })
          }
        />
      )}
      {(code !== undefined || (weight !== undefined && config.reward_funcs.length > 1)) && (
        <Button icon="trash" label={`Remove ${name}`} onClick={() => removeReward(config, name)} />
      )}
      <span className="hint">{weight === undefined ? 'not used' : `× ${formatNumber(weight)}`}</span>
      {missing && <p className="hint">Its code is in {code}. Drop that file here.</p>}
    </li>
  );
}

export function WriteRewardButton({ config }: ConfigProps): ReactElement {
  return (
    <Button icon="code" onClick={() => openEditor({ name: unusedName(config), weight: 1 })}>
      Write your own
    </Button>
  );
}

/** It stands outside the fold, so that a reward of the user's is never left out unseen. */
export function UnpaidNote({ config }: ConfigProps): ReactElement | undefined {
  const [unpaid, own] = [unpaidOf(config), Object.keys(config.custom_rewards)];
  if (!unpaid || own.length === 0) return undefined;
  return (
    <Notice tone="warning">
      <p>
        This run does not pay {own.join(' or ')}, because {unpaid.why}.
      </p>
      <Button onClick={() => setValues(unpaid.toPay)}>Pay my rewards instead</Button>
    </Notice>
  );
}

export function RewardFold({ config }: ConfigProps): ReactElement {
  const own = Object.keys(config.custom_rewards);
  return (
    <Fold title="Rewards" edited={own.length > 0}>
      <ul className="reward-list">
        {[...new Set([...config.reward_funcs, ...own])].map((name) => (
          <RewardLine key={name} config={config} name={name} />
        ))}
      </ul>
      <WriteRewardButton config={config} />
    </Fold>
  );
}
