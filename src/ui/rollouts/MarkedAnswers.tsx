import type { ReactElement } from 'react';
import type { Description, MarkedAnswer } from '../../tasks/task.ts';
import { Icon } from '../controls/Icon.tsx';
import { formatFixed } from '../format.ts';
import './marked-answers.css';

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
