/** What was made of a rollout: its marked answers, and the probability of the reference answer. */
import type { ReactElement } from 'react';
import type { ProbedPiece } from '../../rewards/reward.ts';
import type { Description, MarkedAnswer } from '../../tasks/task.ts';
import { Icon } from '../controls/Icon.tsx';
import { formatFixed, formatPercent } from '../format.ts';
import './marks.css';

function Answer({ answer, hasGolds }: { readonly answer: MarkedAnswer; readonly hasGolds: boolean }): ReactElement {
  const { text, correct, confidence, gold, repeats } = answer;
  const note = repeats ? 'repeat' : gold !== undefined && !correct ? 'counted already' : undefined;
  return (
    <li data-correct={correct}>
      {hasGolds ? (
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
          <span title="Its stated confidence">{formatFixed(confidence, 2)}</span>
        </>
      )}
    </li>
  );
}

export function MarkedAnswers({
  reading,
  hasGolds,
}: {
  readonly reading: Description;
  readonly hasGolds: boolean;
}): ReactElement {
  if (!reading.valid) {
    return (
      <p className="rollout-invalid">
        <Icon name="warning" /> Not in the format, so no answer counts.
      </p>
    );
  }
  return (
    <ul className="marked-answers" aria-label="Answers">
      {reading.answers.map((answer, index) => (
        <Answer key={index} answer={answer} hasGolds={hasGolds} />
      ))}
    </ul>
  );
}

/** The reference answer, with the probability that each of its tokens had after this rollout's reasoning. */
export function ProbedText({ pieces }: { readonly pieces: readonly ProbedPiece[] }): ReactElement {
  return (
    <div className="probed" role="group" aria-label="The reference after this reasoning">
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
