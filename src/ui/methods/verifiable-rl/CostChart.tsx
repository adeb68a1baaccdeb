import type { ReactElement } from 'react';
import { CartesianGrid, Scatter, ScatterChart, Tooltip, XAxis, YAxis } from 'recharts';
import { latestStep } from '../../../base/metric-log.ts';
import type { ComparisonFile } from '../../../methods/verifiable-rl/studio/training.ts';
import { ChartCard } from '../../charts/ChartCard.tsx';
import { FILL, GRID, lineStyle, MARGIN, namedAxis, TOOLTIP, X_AXIS, Y_AXIS } from '../../charts/style.ts';
import { formatCost, formatFixed, formatNumber } from '../../format.ts';
import type { RunRecord } from '../../state/run-record.ts';
import type { PanelProps } from '../panel.ts';

const BASELINES = [
  ['bestFixed', 'best fixed set', 'square'],
  ['allSlots', 'all slots', 'diamond'],
  ['random', 'random policy', 'triangle'],
] as const;

/** Of a run that was made longer, the earlier end's no longer holds. */
function comparisonOf({ rounds, metrics }: RunRecord): ComparisonFile | undefined {
  const last = rounds.at(-1);
  return last?.step === latestStep(metrics) ? (last.files['comparison.json'] as ComparisonFile | undefined) : undefined;
}

export function CostChart({ run, stages }: PanelProps): ReactElement {
  const stage = stages.at(-1);
  const comparison = comparisonOf(run);
  const { eval_f05: f05, eval_mean_cost: meanCost } = stage?.metrics ?? {};
  const points = [
    ...(stage ? [{ label: 'this policy', shape: 'circle' as const, f05, meanCost, slots: undefined }] : []),
    ...(comparison ? BASELINES.map(([who, label, shape]) => ({ label, shape, ...comparison[who] })) : []),
  ].map((point, index) => ({ ...point, ...lineStyle(index) }));
  const baselines = comparison
    ? `The best fixed set at no more cost: ${comparison.bestFixed.slots?.join(', ') || 'no slot'}.`
    : run.info.config.vrl_compare
      ? 'The baselines are trained once the run ends.'
      : 'No baselines: vrl_compare is off.';
  return (
    <ChartCard
      title="Quality against cost"
      hint={`Up and left is better. ${baselines}`}
      absent={stage ? undefined : 'No held-out scores yet'}
      legend={points.map(({ label, colour, f05, meanCost }) => ({
        label,
        colour,
        isBar: true,
        value: `${formatFixed(f05, 2)} at ${formatCost(meanCost)}`,
      }))}
      table={() => ({
        columns: ['policy', 'f05', 'mean_cost', 'slots'],
        rows: points.map(({ label, f05, meanCost, slots }) => [label, f05, meanCost, slots?.join(', ') ?? '']),
      })}
    >
      <ScatterChart responsive style={FILL} margin={MARGIN} aria-label="F0.5 against the cost of a row">
        <CartesianGrid {...GRID} />
        <XAxis
          {...X_AXIS}
          {...namedAxis('cost a row')}
          type="number"
          dataKey="meanCost"
          name="cost"
          tickFormatter={formatNumber}
        />
        <YAxis {...Y_AXIS} type="number" dataKey="f05" name="F0.5" domain={[0, 1]} ticks={[0, 0.25, 0.5, 0.75, 1]} />
        <Tooltip {...TOOLTIP} formatter={(value) => formatNumber(Number(value))} />
        {points.toReversed().map(({ label, shape, colour, f05, meanCost }) => (
          <Scatter
            key={label}
            name={label}
            data={[{ f05, meanCost }]}
            shape={shape}
            fill={colour}
            isAnimationActive={false}
          />
        ))}
      </ScatterChart>
    </ChartCard>
  );
}
