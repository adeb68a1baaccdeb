import type { ReactElement } from 'react';
import type { TrainConfig } from '../../methods/registry.ts';
import type { CaseText } from '../../runs/folder/shown.ts';
import { CaseImages, caseWords } from '../data/CaseImages.tsx';
import { formatNumber } from '../format.ts';
import { RolloutCard } from './RolloutCard.tsx';
import { TokenLegend } from './TokenText.tsx';

interface GroupProps {
  readonly group: CaseText;
  readonly config: TrainConfig;
}

function rewardFormula({ reward_funcs: names, reward_weights: weights, enable_adaptive_brier }: TrainConfig): string {
  const weightOf = (index: number): string =>
    enable_adaptive_brier && names[index] === 'brier' ? 'an adaptive weight' : formatNumber(weights[index]);
  return names.map((name, index) => `${weightOf(index)} × ${name}`).join(' + ');
}

function rewardNote(config: TrainConfig): string {
  if (config.method === 'rosa')
    return "Reward is the weighted mean. Advantages follow the objective, over the case's whole set.";
  const hasPenalty = config.method === 'rlpr' && config.rlpr_repetition_penalty;
  return `Reward = ${rewardFormula(config)}${hasPenalty ? ', less 1 if repetitive' : ''}.`;
}

function Golds({ answers, rollouts }: CaseText): ReactElement {
  const finders = (gold: number): number =>
    rollouts.filter(({ reading }) => reading?.answers.some((answer) => answer.gold === gold)).length;
  return (
    <div className="golds">
      <span className="hint">{answers.length === 1 ? 'Right answer' : 'Right answers'}</span>
      <ul aria-label="Right answers">
        {answers.map((answer, index) => (
          <li key={index}>
            <strong>{answer}</strong>{' '}
            {rollouts.some(({ reading }) => reading) && (
              <span className="hint">
                in {finders(index)} of {rollouts.length}
              </span>
            )}
          </li>
        ))}
      </ul>
    </div>
  );
}

/** One case, and its rollouts side by side. */
export function Group({ group, config }: GroupProps): ReactElement {
  const { problem, answers, rollouts } = group;
  const scale = Math.max(...rollouts.map(({ advantage }) => Math.abs(advantage)));
  return (
    <>
      <section className="group-case" aria-label="Case">
        <CaseImages images={group.images} />
        <p tabIndex={problem.length > 400 || problem.includes('\n') ? 0 : undefined}>
          {caseWords(group) || <i>This run's log has the case only as token ids.</i>}
        </p>
        {answers.length > 0 ? (
          <Golds {...group} />
        ) : (
          <p className="hint">The log has no right answers, so none is marked.</p>
        )}
      </section>
      <div className="group-notes">
        <p className="hint">
          {rewardNote(config)}{' '}
          {scale === 0
            ? 'None has an advantage, so this case taught nothing.'
            : 'Best first. Training makes those with an advantage above 0 likelier.'}
        </p>
        {rollouts.some(({ tokens }) => tokens) ? (
          <TokenLegend hasForced={rollouts.some(({ tokens }) => tokens?.logprobs.includes(null))} />
        ) : (
          <p className="hint">
            Tokens are not shaded, because this browser does not have the run's model. Add it in the Library.
          </p>
        )}
      </div>
      <div className="group-grid">
        {rollouts.map((rollout, index) => (
          <RolloutCard key={index} rollout={rollout} number={index + 1} scale={scale} hasGolds={answers.length > 0} />
        ))}
      </div>
    </>
  );
}
