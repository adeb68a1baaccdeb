import type { ReactElement } from 'react';
import { StepChart } from '../../charts/StepChart.tsx';
import { BASELINE, lineStyle } from '../../charts/style.ts';
import type { PanelProps } from '../panel.ts';
import { bothLines, lineOf, stepsOf } from '../series.ts';

export function RlprCharts({ run, at }: PanelProps): ReactElement {
  return (
    <>
      <StepChart
        {...stepsOf(run)}
        title="True accuracy"
        hint="By a rule. The reward can rise while this does not."
        series={bothLines(run, 'accuracy')}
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
        fromZero
      />
    </>
  );
}
