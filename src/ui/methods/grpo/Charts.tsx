import { memo, type ReactElement } from 'react';
import { ReliabilityChart } from '../../charts/ReliabilityChart.tsx';
import { StepChart } from '../../charts/StepChart.tsx';
import { lineStyle } from '../../charts/style.ts';
import { formatFixed } from '../../format.ts';
import { sharedGloss } from '../glosses.ts';
import type { PanelProps } from '../panel.ts';
import { bothLines, heldOutChart, lineOf, stepsOf } from '../series.ts';
import { readDetail } from './detail.ts';

export const Reliability = memo(function Reliability({ stages }: Pick<PanelProps, 'stages'>): ReactElement {
  return (
    <ReliabilityChart
      hint="Accuracy by the answer's own probability."
      series={stages.map(({ label, colour, dash, detail, metrics }) => ({
        ...{ label, colour, dash },
        bins: readDetail(detail).reliability,
        value: `ECE ${formatFixed(metrics.eval_answer_ece, 2)}`,
      }))}
    />
  );
});

export function GrpoCharts(props: PanelProps): ReactElement {
  const { run, stages, at } = props;
  const shares = { ...stepsOf(run), at, share: true };
  const pass = `pass@${run.info.config.num_generations_eval}`;
  const found = lineOf(run, 'eval_format_rate', 'answer found');
  const extras = [
    lineOf(run, `eval_${pass}`, pass),
    ...(run.metrics.get('eval_format_rate')?.y.some((y) => y < 1) ? [found] : []),
  ];
  return (
    <>
      <StepChart
        {...shares}
        {...sharedGloss('accuracy')}
        series={[
          ...bothLines(run, 'accuracy'),
          ...extras.map((line, index) => ({ ...line, ...lineStyle(2 + index), isSparse: true })),
        ]}
      />
      <Reliability stages={stages} />
      <StepChart
        {...heldOutChart(props)}
        title="Calibration"
        hint="Of the answer's own probability, held out. Lower is better."
        series={[lineOf(run, 'eval_answer_brier', 'Brier score'), lineOf(run, 'eval_answer_ece', 'ECE')]}
      />
      {['distinct_completions', 'distinct_2'].map((name) => (
        <StepChart key={name} {...shares} {...sharedGloss(name)} series={bothLines(run, name)} />
      ))}
    </>
  );
}
