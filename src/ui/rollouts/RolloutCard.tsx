import { memo, type ReactElement } from 'react';
import type { RolloutText } from '../../runs/folder/shown.ts';
import { formatFixed, formatSigned } from '../format.ts';
import { MarkedAnswers } from './MarkedAnswers.tsx';
import { ProbedText } from './ProbedText.tsx';
import { TokenText } from './TokenText.tsx';

interface RolloutCardProps {
  readonly rollout: RolloutText;
  readonly number: number;
  /** The group's largest advantage, of either sign. */
  readonly scale: number;
  /** Without golds, nothing can be marked. */
  readonly hasGolds: boolean;
}

export const RolloutCard = memo(function RolloutCard(props: RolloutCardProps): ReactElement {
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
