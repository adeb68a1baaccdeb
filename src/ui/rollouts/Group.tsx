import { memo, type ReactElement } from 'react';
import type { TrainConfig } from '../../methods/registry.ts';
import type { ShownGroup, ShownRollout } from '../../runs/folder/shown.ts';
import { RowImages } from '../data/RowParts.tsx';
import { formatFixed, formatNumber } from '../format.ts';
import { panelOf } from '../methods/panels.ts';
import { Transcript } from '../turns/Transcript.tsx';
import { Conversation } from './Conversation.tsx';
import { MarkedAnswers, ProbedText, Score } from './Marks.tsx';
import { TokenLegend, TokenText } from './TokenText.tsx';

interface RolloutCardProps {
  readonly rollout: ShownRollout;
  readonly number: number;
  /** The group's largest advantage, of either sign. */
  readonly scale: number;
  /** Without reference answers, nothing can be marked. */
  readonly hasReferences: boolean;
  readonly invalidNote?: string;
}

const RolloutCard = memo(function RolloutCard(props: RolloutCardProps): ReactElement {
  const { rollout, number, scale, ...marking } = props;
  const { text, rewards, advantage, tokens, reading, probed, episode } = rollout;
  const half = (Math.abs(advantage) / scale || 0) * 50;
  return (
    <article className="card rollout-card" aria-label={`Rollout ${number}`}>
      <Score rollout={rollout}>
        <span className="meter meter-signed" aria-hidden="true">
          <span style={{ width: `${half}%`, marginLeft: `${advantage < 0 ? 50 - half : 50}%` }} />
        </span>
      </Score>
      <div>
        {reading && (!episode || reading.answers.length > 0) && <MarkedAnswers reading={reading} {...marking} />}
        {probed && <ProbedText pieces={probed} />}
      </div>
      <dl className="wrap reward-parts">
        {Object.entries(rewards).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt> <dd>{formatFixed(value, 2)}</dd>
          </div>
        ))}
      </dl>
      <div className="rollout-text">
        {episode ? (
          <Transcript {...episode} isShaded />
        ) : tokens ? (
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
  readonly group: ShownGroup;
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

function References({ answers, rollouts }: ShownGroup): ReactElement {
  const finders = (index: number): number =>
    rollouts.filter(({ reading }) => reading?.answers.some((answer) => answer.gold === index)).length;
  return (
    <div className="references">
      <span className="hint">{answers.length === 1 ? 'Right answer' : 'Right answers'}</span>
      <ul className="wrap" aria-label="Right answers">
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

/** One prompt, and its rollouts side by side. */
export function Group({ group, config }: GroupProps): ReactElement {
  const { answers, rollouts } = group;
  const scale = Math.max(...rollouts.map(({ advantage }) => Math.abs(advantage)));
  return (
    <>
      <section className="stack card group-prompt" aria-label="Prompt">
        <RowImages images={group.images} />
        <Conversation {...group} />
        {answers.length > 0 && <References {...group} />}
        {answers.length === 0 && rollouts.some(({ reading }) => reading?.answers.length) && (
          <p className="hint">The log has no right answers, so none is marked.</p>
        )}
      </section>
      <div className="wrap group-notes">
        <p className="hint">
          {rewardNote(config)}{' '}
          {scale === 0
            ? 'None has an advantage, so this prompt taught nothing.'
            : 'Best first. Training makes those with an advantage above 0 likelier.'}
        </p>
        {rollouts.some(({ tokens, episode }) => tokens ?? episode?.exchanges[0].tokens) ? (
          <TokenLegend hasForced={rollouts.some(({ tokens }) => tokens?.logprobs.includes(null))} />
        ) : (
          <p className="hint">
            Tokens are not shaded, because this browser does not have the run's model. Add it in the Library.
          </p>
        )}
      </div>
      <div className="group-grid">
        {rollouts.map((rollout, index) => (
          <RolloutCard
            key={index}
            rollout={rollout}
            number={index + 1}
            scale={scale}
            hasReferences={answers.length > 0}
            invalidNote={panelOf(config).noAnswerNote?.(config)}
          />
        ))}
      </div>
    </>
  );
}
