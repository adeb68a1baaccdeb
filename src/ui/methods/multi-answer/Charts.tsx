import { memo, type ReactElement } from 'react';
import { StepChart, type StepSeries } from '../../charts/StepChart.tsx';
import { BASELINE, IDEAL, lineStyle } from '../../charts/style.ts';
import { AnswerMass, detailed, DistinctAnswers, ReliabilityDiagram } from '../../run/AnswerCharts.tsx';
import type { PanelProps } from '../panel.ts';
import { heldOutChart, lineOf } from '../series.ts';
import type { Stage } from '../stages.ts';

interface StagesProps {
  readonly stages: readonly Stage[];
}

/** These are redrawn when the evaluation in view changes, not after every step. */
const Calibration = memo(function Calibration(props: StagesProps): ReactElement {
  return <ReliabilityDiagram stages={detailed(props.stages)} />;
});

const Diversity = memo(function Diversity(props: StagesProps): ReactElement {
  const shared = { stages: detailed(props.stages) };
  return (
    <>
      <DistinctAnswers {...shared} />
      <AnswerMass {...shared} />
    </>
  );
});

export const MultiAnswerStages = memo(function MultiAnswerStages({ stages }: StagesProps): ReactElement {
  return (
    <>
      <Calibration stages={stages} />
      <Diversity stages={stages} />
    </>
  );
});

export function MultiAnswerCharts(props: PanelProps): ReactElement {
  const { run, stages } = props;
  const shared = heldOutChart(props);
  const line = (name: string, label: string): StepSeries => lineOf(run, name, label);
  return (
    <>
      <Calibration stages={stages} />
      <StepChart
        {...shared}
        title="Held-out Brier score"
        hint="Lower is better. It should get below the dashes."
        series={[
          line('eval_candidate_brier', 'model'),
          { ...line('eval_rank_constant_brier', 'fixed for each rank'), ...BASELINE },
          { ...line('eval_sample_share_brier', 'what its samples know'), ...lineStyle(2), dash: IDEAL.dash },
          { ...line('eval_posterior_brier', 'exact posterior'), ...IDEAL },
        ]}
      />
      <StepChart
        {...shared}
        title="Held-out coverage"
        hint="Right answers a prompt. It should beat the dashes."
        series={[
          line('eval_coverage', 'coverage'),
          { ...line('eval_constant_baseline_coverage', 'always the commonest'), ...BASELINE },
          { ...line('eval_hit_rate', 'hit rate'), ...lineStyle(2) },
          { ...line('eval_format_rate', 'format rate'), ...lineStyle(3) },
        ]}
      />
      <Diversity stages={stages} />
    </>
  );
}
