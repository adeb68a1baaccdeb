import { useMemo, useState, type ReactElement } from 'react';
import { messageOf } from '../../base/errors.ts';
import { heldOutSteps, latestStep } from '../../base/metric-log.ts';
import { hasTurns } from '../../config/turns.ts';
import { warmUpLength } from '../../methods/registry.ts';
import { diagnose } from '../../runs/diagnosis/diagnose.ts';
import type { Finding } from '../../runs/diagnosis/finding.ts';
import { ChartSubject, LeavesOutEmpty } from '../charts/ChartCard.tsx';
import { SmoothingSlider, StepSlider } from '../charts/Sliders.tsx';
import { NOW, START } from '../charts/style.ts';
import { Button } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';
import { formatCount } from '../format.ts';
import { panelOf } from '../methods/panels.ts';
import { useStages, type WantedStage } from '../methods/stages.ts';
import { canDebugReward, debugReward } from '../runs/screen.ts';
import { startFromConfig } from '../state/draft.ts';
import { isActive, type RunRecord } from '../state/run-record.ts';
import { goTo } from '../state/screen.ts';
import { EpisodeCharts } from '../turns/EpisodeCharts.tsx';
import { FilterCharts, OptimiserCharts, RewardCharts, WarmUpChart } from './LoopCharts.tsx';
import { Rollouts } from './Rollouts.tsx';
import { Summary } from './Summary.tsx';

/** What is wrong with the run as it stands, and what to change. */
function Diagnosis({ run: { id, info, metrics, latestGroups } }: { readonly run: RunRecord }): ReactElement {
  const [dismissed, setDismissed] = useState<readonly string[]>([]);
  const [error, setError] = useState<string>();
  const all = useMemo(
    () => diagnose({ ...info, metrics, groups: latestGroups?.groups }),
    [info, metrics, latestGroups],
  );
  const findings = all.filter(({ title }) => !dismissed.includes(title));

  function fillForm({ changes }: Finding): void {
    startFromConfig(`${info.name}, adjusted`, { ...info.config, ...changes }).then(
      () => goTo('train'),
      (cause: unknown) => setError(messageOf(cause)),
    );
  }

  return (
    <div className="diagnosis" role="log" aria-label="Diagnosis" aria-relevant="additions">
      {findings.map((finding) => (
        <Notice
          key={finding.title}
          tone={finding.isGoodNews ? 'info' : 'warning'}
          onDismiss={() => setDismissed([...dismissed, finding.title])}
        >
          <p>
            <strong>{finding.title}.</strong> {finding.evidence} {finding.advice}
          </p>
          {finding.soundUntil !== undefined && canDebugReward(id, info.config) && !info.recordedWith && (
            <Button look="quiet" onClick={() => debugReward(id)}>
              Open the reward debugger
            </Button>
          )}
          {Object.keys(finding.changes).length > 0 && (
            <Button
              look="quiet"
              title="Fills the Train form with this run's settings and this change. It starts nothing."
              onClick={() => fillForm(finding)}
            >
              Use in a new run
            </Button>
          )}
        </Notice>
      ))}
      {error && <Notice tone="error">{error}</Notice>}
    </div>
  );
}

function labelOf(step: number): string {
  return step === 0 ? 'start' : `step ${formatCount(step)}`;
}

function RunCharts({ run }: { readonly run: RunRecord }): ReactElement {
  const { config, title } = run.info;
  const { Lead, Charts, hasLoopCharts } = panelOf(config);
  const [at, setAt] = useState<number>();
  const steps = heldOutSteps(run.metrics);
  const start: WantedStage = { run, step: steps[0], style: START, label: labelOf };
  const step = at ?? steps.at(-1) ?? 0;
  const stages = useStages(step > steps[0] ? [start, { ...start, step, style: NOW }] : [start]);

  const warmUp = warmUpLength(config) > 0 && <WarmUpChart run={run} />;
  // It leads for as long as it is the only chart with anything in it.
  const warmingUp = run.metrics.size === 0;

  return (
    <div className="stack dashboard-charts" tabIndex={0} role="region" aria-label="Charts">
      <div className="row wrap chart-controls">
        <SmoothingSlider latestStep={latestStep(run.metrics)} />
        <StepSlider label="Replay" steps={steps} value={at} onChange={setAt} />
      </div>
      <Summary run={run} stages={stages} at={at} />
      {Lead && <Lead stages={stages} />}
      <ChartSubject value={title}>
        <div className="chart-grid">
          {warmingUp && warmUp}
          {hasTurns(config) && <EpisodeCharts run={run} at={at} />}
          {hasLoopCharts && <RewardCharts run={run} at={at} />}
          {Charts && <Charts run={run} stages={stages} at={at} />}
          {hasLoopCharts && <FilterCharts run={run} />}
          {hasLoopCharts && <OptimiserCharts run={run} />}
          {!warmingUp && warmUp}
        </div>
      </ChartSubject>
    </div>
  );
}

export function Dashboard({ run }: { readonly run: RunRecord }): ReactElement {
  return (
    <>
      <Diagnosis run={run} />
      <div className="dashboard">
        <LeavesOutEmpty value>
          <RunCharts run={run} />
        </LeavesOutEmpty>
        {panelOf(run.info.config).hasRollouts && (run.latestGroups ?? isActive(run)) && (
          <Rollouts runId={run.id} config={run.info.config} latest={run.latestGroups} />
        )}
      </div>
    </>
  );
}
