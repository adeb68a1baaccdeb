import type { CSSProperties, ReactElement } from 'react';
import { mean } from '../../base/statistics.ts';
import type { ShownSample, Side } from '../../workers/playground/protocol.ts';
import type { LegendItem } from '../charts/style.ts';
import { Icon } from '../controls/Icon.tsx';
import { Notice } from '../controls/Notice.tsx';
import { ProgressBar } from '../controls/Progress.tsx';
import { capitalised, formatFixed, twoDecimals } from '../format.ts';
import { Conversation } from '../rollouts/Conversation.tsx';
import { RewardValues } from '../rollouts/RewardValues.tsx';
import { Transcript } from '../turns/Transcript.tsx';

const FAULTS = {
  invalid:
    'This sample is not in the format, so it is left out of the charts. The grammar would hold it to the format.',
  'cut off': 'This sample was cut off, so it is left out of the charts. Raise Most tokens.',
};

const PLAIN_FAULTS = {
  invalid: 'No answer was found in this reply.',
  'cut off': 'This reply was cut off. Raise Most tokens to see the rest.',
};

function Right(): ReactElement {
  return (
    <span className="badge">
      <Icon name="check" />
      right
    </span>
  );
}

function Answer({
  text,
  correct,
  isWhole,
}: ShownSample['answers'][number] & { readonly isWhole: boolean }): ReactElement {
  return (
    <p className="row confidence-answer playground-answer">
      <span className="hint">Answer:</span> <span className="ellipsis">{isWhole ? 'the whole reply' : text}</span>{' '}
      {correct && <Right />}
    </p>
  );
}

function Confidences({ answers }: Pick<ShownSample, 'answers'>): ReactElement {
  return (
    <ol className="confidences" aria-label="Answers">
      {answers.map(({ text, confidence, correct }, place) => (
        <li key={place}>
          <span className="confidence-answer">
            {text}
            {correct && <Right />}
          </span>
          {confidence !== undefined && (
            <>
              <span
                className="bar"
                role="meter"
                aria-label={`Confidence in ${text}`}
                aria-valuemin={0}
                aria-valuemax={1}
                aria-valuenow={confidence}
              >
                <span style={{ width: `${confidence * 100}%` }} />
              </span>
              <strong>{formatFixed(confidence, 2)}</strong>
            </>
          )}
        </li>
      ))}
    </ol>
  );
}

function SampleView({ sample, hasTags }: { readonly sample: ShownSample; readonly hasTags: boolean }): ReactElement {
  const { text, answers, verdict, rewards, reward, episode } = sample;
  if (episode) {
    return (
      <>
        <Conversation problem="" messages={episode.opening} />
        <Transcript {...episode} />
        {rewards && <RewardValues rewards={rewards} reward={reward} />}
      </>
    );
  }
  return (
    <>
      {hasTags && <Confidences answers={answers} />}
      <pre className="well playground-text" role="group" aria-label="Completion" tabIndex={0}>
        {text
          .split(/(<\/?[a-z]+\d*>)/)
          .map((piece, place) => (place % 2 === 1 ? <span key={place}>{piece}</span> : piece))}
      </pre>
      {!hasTags &&
        answers.map((answer) => <Answer key={answer.text} {...answer} isWhole={answer.text === text.trim()} />)}
      {rewards && <RewardValues rewards={rewards} reward={reward} />}
      {verdict && verdict !== 'valid' && <Notice tone="warning">{(hasTags ? FAULTS : PLAIN_FAULTS)[verdict]}</Notice>}
    </>
  );
}

function tally(samples: readonly ShownSample[], hasTags: boolean): string {
  const finished = samples.filter(({ verdict }) => verdict).length;
  if (finished < samples.length) return `${finished} of ${samples.length} finished`;
  const totals = samples.flatMap(({ reward }) => reward ?? []);
  const judged = samples.flatMap(({ episode }) => episode?.success ?? []);
  if (judged.length > 0) return `${judged.filter(Boolean).length} of ${judged.length} succeeded`;
  if (!hasTags) return totals.length > 1 ? `mean reward ${twoDecimals(mean(totals))}` : '';
  return `${samples.filter(({ verdict }) => verdict === 'valid').length} of ${finished} in the format`;
}

interface SideCardProps {
  readonly side: Side;
  readonly look: LegendItem;
  /** Which sample. */
  readonly shown: number;
}

export function SideCard({ side, look, shown }: SideCardProps): ReactElement {
  const { model, activity, error, lacksBase, notices, settings, samples } = side;
  const sample = samples.at(shown);
  const hasTags = settings?.grammarNote !== undefined;
  return (
    <section
      className="column card playground-side"
      aria-label={look.label}
      style={{ '--series': look.colour } as CSSProperties}
    >
      <header>
        <h2>{look.label}</h2>
        <span className="ellipsis" title={model}>
          {model}
        </span>
        {samples.length > 0 && <span className="hint">{tally(samples, hasTags)}</span>}
      </header>
      {settings && (
        <p className="hint">
          {hasTags ? `${settings.grammarNote} · temperature` : 'Temperature'} {settings.temperature}
          {settings.inFourBits && ' · 4-bit weights'}
        </p>
      )}
      {notices.map((notice) => (
        <Notice key={notice} tone="info">
          {notice}
        </Notice>
      ))}
      {error && (
        <Notice tone="error">
          {error}
          {lacksBase && '\nChoose it under "Its base", and ask again.'}
        </Notice>
      )}
      {activity && (
        <div className="stack playground-activity">
          <span className="hint">{capitalised(activity.label)}</span>
          <ProgressBar label={`${look.label}: ${activity.label}`} fraction={activity.fraction} />
        </div>
      )}
      {sample && !activity && <SampleView sample={sample} hasTags={hasTags} />}
      {settings && (
        <details>
          <summary className="hint">The prompt as the model sees it</summary>
          <pre className="well playground-text" role="group" aria-label="Prompt" tabIndex={0}>
            {settings.prompt}
          </pre>
        </details>
      )}
    </section>
  );
}
