import type { ReactElement } from 'react';
import { StepChart } from '../../charts/StepChart.tsx';
import { BASELINE, lineStyle, NOW, START } from '../../charts/style.ts';
import type { PanelProps } from '../panel.ts';
import { lineOf, stepsOf } from '../series.ts';

export function RlprCharts({ run, at }: PanelProps): ReactElement {
  const isPaid = run.info.config.reward_funcs.includes('probability');
  return (
    <>
      <StepChart
        {...stepsOf(run)}
        title="True accuracy"
        hint="By a rule. The reward can rise while this does not."
        series={[
          { ...lineOf(run, 'accuracy', 'training'), ...START },
          { ...lineOf(run, 'eval_accuracy', 'held out'), ...NOW, isSparse: true },
        ]}
        at={at}
        share
      />
      <StepChart
        {...stepsOf(run)}
        title="Probability of the reference"
        hint="Debiased is what the reasoning adds, and is what is paid."
        series={[
          lineOf(run, 'rlpr_raw', 'raw'),
          { ...lineOf(run, 'rlpr_baseline', 'with no reasoning'), ...BASELINE },
          { ...lineOf(run, 'rlpr_debiased', 'debiased'), ...lineStyle(2) },
        ]}
        absent={isPaid ? undefined : 'Not measured: reward_funcs does not list probability.'}
        fromZero
      />
    </>
  );
}
