import { memo, type ReactElement } from 'react';
import type { TrainConfig } from '../../methods/registry.ts';
import type { CaseText, RolloutText } from '../../runs/folder/shown.ts';
import { CaseImages, caseWords } from '../data/RowParts.tsx';
import { formatFixed, formatNumber, formatSigned } from '../format.ts';
import { panelOf } from '../methods/panels.ts';
import { MarkedAnswers, ProbedText } from './Marks.tsx';
import { TokenLegend, TokenText } from './TokenText.tsx';

interface RolloutCardProps {
  readonly rollout: RolloutText;
  readonly number: number;
  /** The group's largest advantage, of either sign. */
  readonly scale: number;
  /** Without golds, nothing can be marked. */
  readonly hasGolds: boolean;
}

const RolloutCard = memo(function RolloutCard(props: RolloutCardProps): ReactElement {
  const { rollout, number, scale, hasGolds } = props;
  const { text, truncated, rewards, reward, advantage, tokens, reading, probed } = rollout;
  const half = (Math.abs(advantage) / scale || 0) * 50;
  return (
    <article className="rollout-card" aria-label={`Rollout ${number}`}>
      <header className="rollout-score">
        <strong>Reward {formatFixed(reward, 2)}</strong>
        {truncated && <span className="badge">truncated</span>}
        <span className="rollout-advantage" data-sign={Math.sign(advantage)}>
          advantage {formatSigned(advantage)}
          <span className="meter meter-signed" aria-hidden="true">
            <span style={{ width: `${half}%`, marginLeft: `${advantage < 0 ? 50 - half : 50}%` }} />
          </span>
        </span>
      </header>
      <div>
        {reading && <MarkedAnswers reading={reading} hasGolds={hasGolds} />}
        {probed && <ProbedText pieces={probed} />}
      </div>
      <dl className="reward-parts">
        {Object.entries(rewards).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt> <dd>{formatFixed(value, 2)}</dd>
          </div>
        ))}
      </dl>
      <div className="rollout-text">
        {tokens ? (
          <TokenText text={text} tokens={tokens} />
        ) : (
          <pre tabIndex={0} role="group" aria-label="Text">
            {text || <i>An empty completion.</i>}
          </pre>
        )}
      </div>
    </article>
  );
});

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
  const sum = rewardFormula(config);
  return panelOf(config).rewardNote?.(config, sum) ?? `Reward = ${sum}.`;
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
