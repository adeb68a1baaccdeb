import type { ReactElement } from 'react';
import { needsAnswers } from '../../../methods/registry.ts';
import { Dialog } from '../../controls/Dialog.tsx';
import { useFormPlan } from '../../data/plans.ts';
import { setValues, setField } from '../../state/draft.ts';
import type { ConfigProps } from '../panel.ts';
import { REWARD_GROUPS } from './stock-rewards.ts';

const FIRST_PATTERN = String.raw`<answer>.+</answer>`;

export function AddRewardDialog({ config, onClose }: ConfigProps & { readonly onClose: () => void }): ReactElement {
  const { reward_funcs: names, reward_weights: weights, custom_rewards: own } = config;
  const lacksAnswers = Boolean(useFormPlan()?.train?.unanswered);
  const add = (name: string): void => {
    // Without a pattern the form would not resolve, and so would not show the box for one.
    if (name === 'regex' && config.reward_regex === null) setField('reward_regex', FIRST_PATTERN);
    setValues({ reward_funcs: [...names, name], reward_weights: [...weights, 1] });
    onClose();
  };
  const unused = Object.keys(own).filter((name) => !names.includes(name));
  const groups = [
    ...(unused.length > 0 ? [['Your own', unused.map((name) => [name, 'Your own JavaScript.'])] as const] : []),
    ...Object.entries(REWARD_GROUPS).map(
      ([title, pays]) => [title, Object.entries<string>(pays).filter(([name]) => !(name in own))] as const,
    ),
  ];
  const obstacleOf = (name: string): string | undefined => {
    if (names.includes(name)) return 'added';
    if (name === 'environment' && !config.environment) return 'needs an environment';
    return lacksAnswers && needsAnswers({ ...config, reward_funcs: [name] }) ? 'needs answers' : undefined;
  };
  return (
    <Dialog wide title="Add a reward" closeLabel="Cancel" onClose={onClose}>
      <div className="reward-offers">
        {groups.map(([title, rewards]) => (
          <section key={title} className="stack" aria-label={title}>
            <h3>{title}</h3>
            {rewards.map(([name, text]) => (
              <button key={name} type="button" className="card" disabled={!!obstacleOf(name)} onClick={() => add(name)}>
                <code>{name}</code> {obstacleOf(name) && <span className="badge">{obstacleOf(name)}</span>}
                <p className="hint">{text}</p>
              </button>
            ))}
          </section>
        ))}
      </div>
    </Dialog>
  );
}
