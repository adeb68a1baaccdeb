import { memo, useState, type ReactElement } from 'react';
import type { TrainConfig } from '../../methods/registry.ts';
import type { ShownGroup, ShownRollout } from '../../runs/folder/shown.ts';
import { Button } from '../controls/Button.tsx';
import { RowImages } from '../data/RowParts.tsx';
import { formatFixed } from '../format.ts';
import { panelOf } from '../methods/panels.ts';
import { Conversation } from '../rollouts/Conversation.tsx';
import { MarkedAnswers, ProbedText, Score } from '../rollouts/Marks.tsx';
import { browseRollouts } from '../rollouts/browse.ts';
import type { StepGroups } from '../state/run-record.ts';
import { Transcript } from '../turns/Transcript.tsx';

/** The model's text, as text, with its tags dimmed so that the answers stand out. */
function Completion({ text }: { readonly text: string }): ReactElement {
  if (text === '') return <p className="hint">An empty completion.</p>;
  return (
    <pre>
      {text.split(/(<\/?[a-z]+\d*>)/).map((piece, index) => (index % 2 ? <span key={index}>{piece}</span> : piece))}
    </pre>
  );
}

interface NoteProps {
  /** Set where no tags show the answer, so that the one which was found must be named. */
  readonly noAnswerNote: string | undefined;
}

function Rollout({ rollout, noAnswerNote }: NoteProps & { readonly rollout: ShownRollout }): ReactElement {
  const { text, rewards, probed, reading, episode } = rollout;
  const isAnswerAlone = noAnswerNote && reading?.answers.at(0)?.text === text.trim();
  return (
    <li className="stack rollout">
      <Score rollout={rollout} />
      {episode ? <Transcript {...episode} /> : !isAnswerAlone && <Completion text={text} />}
      {reading && noAnswerNote && !episode && (
        <MarkedAnswers reading={reading} hasReferences invalidNote={noAnswerNote} />
      )}
      {probed && <ProbedText pieces={probed} />}
      <p className="hint">
        {Object.entries(rewards)
          .map(([name, value]) => `${name} ${formatFixed(value, 2)}`)
          .join(' · ')}
      </p>
    </li>
  );
}

function GroupView({ answers, rollouts, noAnswerNote, ...prompt }: ShownGroup & NoteProps): ReactElement {
  return (
    <div className="rollouts-body" tabIndex={0} role="group" aria-label="A prompt and its rollouts">
      <div className="stack well rollouts-prompt">
        <RowImages images={prompt.images} />
        <Conversation {...prompt} />
        {answers.length > 0 && (
          <p>
            <span className="hint">{answers.length === 1 ? 'Right answer' : 'Right answers'}</span>{' '}
            <strong>{answers.join(' · ')}</strong>
          </p>
        )}
      </div>
      <ol>
        {rollouts.map((rollout, index) => (
          <Rollout key={index} rollout={rollout} noAnswerNote={noAnswerNote} />
        ))}
      </ol>
    </div>
  );
}

interface RolloutsProps {
  readonly runId: number;
  readonly config: TrainConfig;
  readonly latest: StepGroups | undefined;
}

export const Rollouts = memo(function Rollouts({ runId, config, latest }: RolloutsProps): ReactElement {
  // Turning to another prompt holds the step, or it would be gone before it was read.
  const [held, setHeld] = useState<{ readonly of: StepGroups; readonly index: number }>();
  const shown = held?.of ?? latest;
  const index = held?.index ?? 0;
  const turn = (by: number): void => {
    if (shown) setHeld({ of: shown, index: (index + by + shown.groups.length) % shown.groups.length });
  };

  return (
    <section className="column rollouts" aria-label="Latest rollouts">
      <header className="row">
        <div className="grow">
          <h3>Latest rollouts</h3>
          <p className="hint">
            {shown
              ? `Step ${shown.step}, prompt ${index + 1} of ${shown.groups.length}, best first`
              : 'After the first step'}
          </p>
        </div>
        {shown && (
          <>
            <Button look="quiet" onClick={() => (held ? setHeld(undefined) : turn(0))}>
              {held ? 'Follow' : 'Hold'}
            </Button>
            <Button icon="left" label="Previous prompt" onClick={() => turn(-1)} />
            <Button icon="right" label="Next prompt" onClick={() => turn(1)} />
            <Button look="quiet" onClick={() => browseRollouts(runId, shown, index)}>
              Browse
            </Button>
          </>
        )}
      </header>
      {shown && <GroupView {...shown.groups[index]} noAnswerNote={panelOf(config).noAnswerNote?.(config)} />}
    </section>
  );
});
