/** What was made of a rollout: its score, its marked answers, and the probability of the reference answer. */
import type { PropsWithChildren, ReactElement } from 'react';
import type { ProbedPiece } from '../../rewards/reward.ts';
import type { ShownRollout } from '../../runs/folder/shown.ts';
import type { Description, MarkedAnswer } from '../../tasks/task.ts';
import { Icon } from '../controls/Icon.tsx';
import { formatFixed, formatPercent, formatSigned } from '../format.ts';
import './marks.css';

interface MarkedProps {
  readonly reading: Description;
  readonly hasReferences: boolean;
  /** For a reply that is not valid. */
  readonly invalidNote?: string;
}

function Answer(props: MarkedAnswer & Pick<MarkedProps, 'hasReferences'>): ReactElement {
  const { text, correct, confidence, gold, repeats, hasReferences } = props;
  const note = repeats ? 'repeat' : gold !== undefined && !correct ? 'counted already' : undefined;
  return (
    <li data-correct={correct}>
      {hasReferences ? (
        <span role="img" aria-label={correct ? 'right' : 'wrong'}>
          <Icon name={correct ? 'check' : 'close'} />
        </span>
      ) : (
        <span />
      )}
      <span className="answer-text">
        {text || <i>blank</i>} {note && <span className="badge">{note}</span>}
      </span>
      {confidence !== undefined && (
        <>
          <span className="meter" aria-hidden="true">
            <span style={{ width: `${Math.max(0, Math.min(1, confidence)) * 100}%` }} />
          </span>
          <span title="Its confidence">{formatFixed(confidence, 2)}</span>
        </>
      )}
    </li>
  );
}

export function MarkedAnswers({ reading, hasReferences, invalidNote }: MarkedProps): ReactElement | null {
  if (!reading.valid) {
    return (
      <p className="row rollout-invalid">
        <Icon name="warning" /> {invalidNote ?? 'Not in the format, so no answer counts.'}
      </p>
    );
  }
  if (reading.answers.length === 0) return null;
  return (
    <ul className="stack marked-answers" aria-label="Answers">
      {reading.answers.map((answer, index) => (
        <Answer key={index} {...answer} hasReferences={hasReferences} />
      ))}
    </ul>
  );
}

/** The reference answer, with the probability that each of its tokens had after this rollout's reasoning. */
export function ProbedText({ pieces }: { readonly pieces: readonly ProbedPiece[] }): ReactElement {
  return (
    <div className="wrap probed" role="group" aria-label="The reference after this reasoning">
      <span className="hint">Reference</span>
      {pieces.map(({ text, probability }, index) => (
        <span
          key={index}
          className="probed-piece"
          style={{
            background: `color-mix(in srgb, var(--series-3) ${Math.round(6 + 40 * probability)}%, var(--surface))`,
          }}
        >
          <code>{text.trim() || '␣'}</code> {formatPercent(probability)}
        </span>
      ))}
    </div>
  );
}

/** Its children draw the advantage. */
export function Score({ rollout, children }: PropsWithChildren<{ readonly rollout: ShownRollout }>): ReactElement {
  const { reward, truncated, advantage } = rollout;
  return (
    <div className="row rollout-score">
      <strong>Reward {formatFixed(reward, 2)}</strong>
      {truncated && <span className="badge">truncated</span>}
      <span className="rollout-advantage" data-sign={Math.sign(advantage)}>
        advantage {formatSigned(advantage)}
        {children}
      </span>
    </div>
  );
}
