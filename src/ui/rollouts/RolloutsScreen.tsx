import { useEffect, type ReactElement } from 'react';
import { Button } from '../controls/Button.tsx';
import { Choice } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { panelOf } from '../methods/panels.ts';
import { currentStep, isActive } from '../state/run-record.ts';
import { useRun } from '../state/run.ts';
import { refreshRuns, useRuns } from '../state/runs.ts';
import { goTo } from '../state/screen.ts';
import { RolloutBrowser, type BrowsedRun } from './RolloutBrowser.tsx';
import { browseRollouts, usePlace } from './browse.ts';
import './rollouts.css';

/** The run in view, and then the stored ones, newest first. */
function useBrowsableRuns(): BrowsedRun[] {
  const inView = useRun(({ run }) => (panelOf(run?.info.config).hasRollouts ? run : undefined));
  const stored = (useRuns().runs ?? []).filter(({ config }) => panelOf(config).hasRollouts);
  const others = stored
    .filter(({ id }) => id !== inView?.id)
    .map(({ id, title, folder, config, step, status }) => ({
      id,
      label: stored.some((other) => other.id !== id && other.title === title) ? `${folder}: ${title}` : title,
      config,
      step,
      isTraining: status === 'training',
    }));
  if (!inView) return others;
  const { id, info, latestGroups } = inView;
  const step = currentStep(inView);
  return [{ id, label: info.title, config: info.config, step, isTraining: isActive(inView), latestGroups }, ...others];
}

export function RolloutsScreen(): ReactElement {
  const runs = useBrowsableRuns();
  const { runs: stored, error } = useRuns();
  const runId = usePlace((place) => place.runId);
  const run = runs.find(({ id }) => id === runId) ?? runs.at(0);
  useEffect(() => void refreshRuns(), []);

  if (!run) {
    return (
      <section className="screen workspace" aria-label="Rollouts">
        {error && <Notice tone="error">{error}</Notice>}
        {stored && (
          <div className="empty-state">
            <h2>No rollouts yet</h2>
            <p className="empty-lead">
              This is where you read what the model wrote: each prompt's rollouts side by side, marked and scored. Train
              a run, or drop a run's zip on the page.
            </p>
            <p>
              <Button look="primary" onClick={() => goTo('train')}>
                Go to Train
              </Button>
            </p>
          </div>
        )}
      </section>
    );
  }

  // The picker stays mounted, and keeps the focus, while the browser under it starts afresh for each run.
  return (
    <section className="screen screen-split rollout-browser" aria-label="Rollouts">
      <Choice
        label="Run"
        value={run.id}
        options={runs.map(({ id, label }) => [String(id), label] as const)}
        onChange={(id) => browseRollouts(Number(id))}
      />
      <RolloutBrowser key={run.id} run={run} />
    </section>
  );
}
