import { memo, type ReactElement } from 'react';
import { StepChart } from '../charts/StepChart.tsx';
import { sharedGloss } from '../methods/glosses.ts';
import type { PanelProps } from '../methods/panel.ts';
import { bothLines, stepsOf } from '../methods/series.ts';

const SHARES = ['success', 'turn_limit_ratio', 'tools/failure_frequency'];

/** For a run with tools or an environment, under any method. */
export const EpisodeCharts = memo(function EpisodeCharts({ run, at }: Omit<PanelProps, 'stages'>): ReactElement {
  const { tools, environment } = run.info.config;
  const names = [
    'success',
    'turns',
    ...(tools ? ['tools/call_frequency', 'tools/failure_frequency'] : []),
    ...(environment ? ['turn_limit_ratio'] : []),
  ];
  return (
    <>
      {names.map((name) => (
        <StepChart
          key={name}
          {...stepsOf(run)}
          {...sharedGloss(name)}
          at={at}
          series={bothLines(run, name)}
          share={SHARES.includes(name)}
          fromZero
        />
      ))}
    </>
  );
});
