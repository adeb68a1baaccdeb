import { lazy, Suspense, useState, type ReactElement } from 'react';
import type { Answers } from '../../workers/playground/protocol.ts';
import { NOW, START, type LegendItem } from '../charts/style.ts';
import { Button } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';
import { questionOf } from '../rollouts/Conversation.tsx';
import { Controls } from './Controls.tsx';
import { PromptBox } from './PromptBox.tsx';
import { SideCard } from './SideCard.tsx';
import { ask, isBusy, useAsking, type Asked } from './asking.ts';
import { useChoice, useFound, useInheriting } from './form.ts';
import './playground.css';

const SpreadCharts = lazy(async () => ({ default: (await import('./SpreadCharts.tsx')).SpreadCharts }));

const STATUS = { answering: 'Answering', stopping: 'Stopping', stopped: 'Stopped', answered: 'Answered' };

function looksOf({ isAgainstBase }: Asked, { sides }: Answers): LegendItem[] {
  if (sides.length === 1) return [{ label: 'Model', ...NOW }];
  const labels = isAgainstBase ? ['Base', 'Trained'] : ['Other model', 'Model'];
  return [START, NOW].map((style, place) => ({ label: labels[place], ...style }));
}

function AnswersView({ asked, answers }: { readonly asked: Asked; readonly answers: Answers }): ReactElement {
  const status = useAsking((state) => state.status);
  const [wanted, setWanted] = useState(0);
  const { row, samples } = asked;
  const shown = Math.min(wanted, samples - 1);
  const looks = looksOf(asked, answers);
  const hasFailed = answers.sides.every(({ error }) => error);
  const turn = (by: number): void => setWanted((shown + by + samples) % samples);
  return (
    <>
      <div className="row playground-pager">
        <strong role="status">{hasFailed ? 'Not answered' : status && STATUS[status]}</strong>
        <span className="grow hint ellipsis">{questionOf(row)}</span>
        <span>
          Sample {shown + 1} of {samples}
        </span>
        <Button icon="left" label="Previous sample" disabled={samples === 1} onClick={() => turn(-1)} />
        <Button icon="right" label="Next sample" disabled={samples === 1} onClick={() => turn(1)} />
      </div>
      <div className="playground-sides">
        {answers.sides.map((side, place) => (
          <SideCard key={place} side={side} look={looks[place]} shown={shown} />
        ))}
      </div>
      {samples > 1 && !hasFailed && !answers.sides.some((side) => side.samples.at(0)?.episode) && (
        <Suspense>
          <SpreadCharts answers={answers} looks={looks} row={row} />
        </Suspense>
      )}
    </>
  );
}

function Hint(): ReactElement {
  const hasBase = useFound(({ inherited }) => !!inherited?.base);
  return (
    <div className="playground-empty">
      <h2>See what a model says</h2>
      <p>
        Type a prompt or take an example, and press <strong>Ask</strong>.{' '}
        {hasBase
          ? 'The model answers many times over, beside the one that it was trained from.'
          : 'The model answers many times over. Once you have trained one, it answers here beside its base.'}
      </p>
    </div>
  );
}

export function PlaygroundScreen(): ReactElement {
  useInheriting();
  const choice = useChoice();
  const { asked, answers, error } = useAsking();
  const busy = useAsking(isBusy);
  return (
    <form
      className="screen screen-split"
      aria-label="Playground"
      onSubmit={(event) => {
        event.preventDefault();
        void ask(choice);
      }}
    >
      <Controls />
      <div className="workspace playground">
        <PromptBox />
        <div className="column playground-body">
          {error && <Notice tone="error">{error}</Notice>}
          {asked && answers ? <AnswersView asked={asked} answers={answers} /> : !busy && <Hint />}
        </div>
      </div>
    </form>
  );
}
