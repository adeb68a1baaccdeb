import { useState, type ReactElement } from 'react';
import { heldOutSteps, latestStep } from '../../base/metric-log.ts';
import { warmUpLength } from '../../methods/registry.ts';
import { ChartSubject } from '../charts/ChartCard.tsx';
import { SmoothingSlider, StepSlider } from '../charts/Sliders.tsx';
import { NOW, START } from '../charts/style.ts';
import { formatCount } from '../format.ts';
import { panelOf } from '../methods/panels.ts';
import { useStages, type WantedStage } from '../methods/stages.ts';
import type { RunRecord } from '../state/run-record.ts';
import { HeldOutSummary } from './HeldOutSummary.tsx';
import { FilterCharts, HeldOutRewards, OptimiserCharts, RewardChart, WarmUpChart } from './LoopCharts.tsx';
import { Rollouts } from './Rollouts.tsx';

function labelOf(step: number): string {
  return step === 0 ? 'start' : `step ${formatCount(step)}`;
}

function RunCharts({ run }: { readonly run: RunRecord }): ReactElement {
  const { config, title } = run.info;
  const { Charts = HeldOutRewards, hasLoopCharts } = panelOf(config);
  const [at, setAt] = useState<number>();
  const steps = heldOutSteps(run.metrics);
  const start: WantedStage = { run, step: steps[0], style: START, label: labelOf };
  const step = at ?? steps.at(-1) ?? 0;
  const stages = useStages(step > steps[0] ? [start, { ...start, step, style: NOW }] : [start]);

  const warmUp = warmUpLength(config) > 0 && <WarmUpChart run={run} />;
  // It leads for as long as it is the only chart with anything in it.
  const warmingUp = run.metrics.size === 0;

  return (
    <div className="dashboard-charts" tabIndex={0} role="region" aria-label="Charts">
      <div className="chart-controls">
        <SmoothingSlider latestStep={latestStep(run.metrics)} />
        <StepSlider label="Replay" steps={steps} value={at} onChange={setAt} />
      </div>
      <HeldOutSummary run={run} stages={stages} at={at} />
      <ChartSubject value={title}>
        <div className="chart-grid">
          {warmingUp && warmUp}
          {hasLoopCharts && <RewardChart run={run} />}
          <Charts run={run} stages={stages} at={at} />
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
    <div className="dashboard" key={run.id}>
      <RunCharts run={run} />
      {panelOf(run.info.config).hasRollouts && <Rollouts runId={run.id} latest={run.latestGroups} />}
    </div>
  );
}
