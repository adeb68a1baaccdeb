import { useEffect, useEffectEvent, useId, type ReactElement } from 'react';
import { nearestIndex } from '../../base/metric-log.ts';
import { mean } from '../../base/statistics.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import type { ShownGroup } from '../../runs/folder/shown.ts';
import { StepSlider } from '../charts/Sliders.tsx';
import { Button } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';
import { formatCount, formatFixed } from '../format.ts';
import type { StepGroups } from '../state/run-record.ts';
import { questionOf } from './Conversation.tsx';
import { Group } from './Group.tsx';
import { usePlace } from './browse.ts';
import { useGroups } from './use-groups.ts';

interface PromptListProps {
  readonly groups: readonly ShownGroup[];
  readonly chosen: number;
  readonly onChoose: (index: number) => void;
}

function summaryOf({ answers, rollouts }: ShownGroup): string {
  const right = rollouts.filter(({ reading }) => reading?.answers.some(({ correct }) => correct)).length;
  return [
    `reward ${formatFixed(mean(rollouts.flatMap(({ reward }) => (Number.isFinite(reward) ? [Number(reward)] : []))), 2)}`,
    ...(answers.length > 0 && rollouts.some(({ reading }) => reading) ? [`${right} of ${rollouts.length} right`] : []),
    ...(rollouts.every(({ advantage }) => advantage === 0) ? ['flat'] : []),
  ].join(' · ');
}

/** The screen handles the arrow keys, which work with or without the focus here. */
function PromptList({ groups, chosen, onChoose }: PromptListProps): ReactElement {
  const id = useId();
  useEffect(() => {
    document.getElementById(`${id}-${chosen}`)?.scrollIntoView({ block: 'nearest' });
  }, [id, chosen]);
  return (
    <ul
      className="prompt-list"
      role="listbox"
      aria-label="Prompts"
      aria-activedescendant={`${id}-${chosen}`}
      tabIndex={0}
    >
      {groups.map((each, index) => (
        <li
          key={index}
          id={`${id}-${index}`}
          role="option"
          aria-selected={index === chosen}
          onClick={() => onChoose(index)}
        >
          <span className="prompt-words">{questionOf(each).slice(0, 200) || `Prompt ${index + 1}`}</span>
          <span className="hint">{summaryOf(each)}</span>
        </li>
      ))}
    </ul>
  );
}

export interface BrowsedRun {
  readonly id: number;
  readonly label: string;
  readonly config: TrainConfig;
  readonly step: number;
  readonly isTraining: boolean;
  readonly latestGroups?: StepGroups;
}

/** Controls have their own use for the arrow keys, and text scrolls by them. */
function wantsArrows(target: EventTarget | null): boolean {
  return target instanceof Element && target.closest('input, select, textarea, dialog, pre, .group-prompt') !== null;
}

function NoRollouts({ run }: { readonly run: BrowsedRun }): ReactElement {
  return (
    <div className="empty-state">
      <h2>{run.isTraining ? 'No rollouts yet' : 'This run has no rollouts'}</h2>
      <p className="empty-lead">
        {run.isTraining
          ? 'They appear here after the first step of RL.'
          : run.step === 0
            ? 'It ended before its first step of RL. Resume it from Runs, or train another.'
            : 'It came with its metrics but none of its rollouts. Its charts are under Runs. Import its whole folder to see more.'}
      </p>
    </div>
  );
}

export function RolloutBrowser({ run }: { readonly run: BrowsedRun }): ReactElement {
  const stood = usePlace();
  const place = stood.runId === run.id ? stood : { groupIndex: 0, step: undefined, held: undefined };
  const atHand = [place.held, run.latestGroups].filter((each) => each !== undefined);
  const { steps, shown, error } = useGroups({ runId: run.id, runStep: run.step, step: place.step, atHand });
  const groups = shown?.groups ?? [];
  const groupIndex = Math.min(place.groupIndex, groups.length - 1);

  const goToStep = (step: number | undefined): void =>
    usePlace.setState({ ...place, runId: run.id, step, groupIndex: 0 });
  const turnStep = (by: number): void => {
    if (!steps) return;
    const index = (place.step === undefined ? steps.length - 1 : nearestIndex(steps, place.step)) + by;
    if (index >= 0 && index < steps.length) goToStep(index === steps.length - 1 ? undefined : steps[index]);
  };
  const goToGroup = (index: number): void => {
    if (!shown || index < 0 || index >= groups.length) return;
    // Turning to a prompt holds the step, or it would be gone before it was read.
    const hold = run.isTraining && place.step === undefined ? { step: shown.step, held: shown } : {};
    usePlace.setState({ ...place, runId: run.id, groupIndex: index, ...hold });
  };

  const onKey = useEffectEvent((event: KeyboardEvent): void => {
    const moves: Partial<Record<string, () => void>> = {
      ArrowLeft: () => turnStep(-1),
      ArrowRight: () => turnStep(1),
      ArrowUp: () => goToGroup(groupIndex - 1),
      ArrowDown: () => goToGroup(groupIndex + 1),
    };
    const move = moves[event.key];
    if (!move || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey || wantsArrows(event.target)) return;
    event.preventDefault();
    move();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  }, []);

  return (
    <>
      <div className="sidebar">
        {groups.length > 0 && (
          <>
            <PromptList groups={groups} chosen={groupIndex} onChoose={goToGroup} />
            <p className="hint browser-keys">
              <kbd>↑</kbd> <kbd>↓</kbd> prompts, <kbd>←</kbd> <kbd>→</kbd> steps
            </p>
          </>
        )}
      </div>
      <div className="workspace">
        {error && <Notice tone="error">The rollouts could not be read. {error}</Notice>}
        {steps?.length === 0 && <NoRollouts run={run} />}
        {steps && shown && (
          <header className="row wrap band browser-header">
            <h2>
              Step {formatCount(shown.step)}, prompt {groupIndex + 1} of {groups.length}
            </h2>
            <Button icon="left" label="Previous step" onClick={() => turnStep(-1)} />
            <Button icon="right" label="Next step" onClick={() => turnStep(1)} />
            <StepSlider label="Step" steps={steps} value={place.step} onChange={goToStep} />
            {run.isTraining && (
              <Button look="quiet" disabled={place.step !== undefined} onClick={() => goToGroup(groupIndex)}>
                Hold
              </Button>
            )}
          </header>
        )}
        {groups.length > 0 && (
          <div className="stack browser-body" key={groupIndex}>
            <Group group={groups[groupIndex]} config={run.config} />
          </div>
        )}
      </div>
    </>
  );
}
