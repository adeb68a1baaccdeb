import { memo, type ReactElement } from 'react';
import type { TableDetail } from '../../../methods/verifiable-rl/studio/training.ts';
import { BarList } from '../../charts/BarList.tsx';
import { ReliabilityChart } from '../../charts/ReliabilityChart.tsx';
import { StepChart, type StepSeries } from '../../charts/StepChart.tsx';
import { formatPercent } from '../../format.ts';
import type { PanelProps } from '../panel.ts';
import { heldOutChart, lineOf, stepsOf } from '../series.ts';
import type { Stage } from '../stages.ts';
import { CostChart } from './CostChart.tsx';
import { FlowChart } from './FlowChart.tsx';
import { Examples } from './PathView.tsx';
import './verifiable-rl.css';

type Detailed = Stage<TableDetail> & { readonly detail: TableDetail };

const DetailCharts = memo(function DetailCharts({ stages }: Pick<PanelProps, 'stages'>): ReactElement {
  const detailed = stages.filter((stage): stage is Detailed => stage.detail !== undefined);
  const detail = detailed.at(-1)?.detail;
  const slots = detail?.slotUse.toSorted((a, b) => b.share - a.share).map(({ slot }) => slot) ?? [];
  const shares = ({ slotUse }: TableDetail): number[] =>
    slots.map((name) => slotUse.find(({ slot }) => slot === name)?.share ?? NaN);
  return (
    <>
      {detail && <FlowChart flow={detail.flow} label={detail.summary.label.column} />}
      {detail && <Examples detail={detail} />}
      <BarList
        title="Slots used"
        hint="The share of held-out rows that revealed each."
        itemName="slot"
        items={slots}
        series={detailed.map((stage) => ({ ...stage, values: shares(stage.detail) }))}
        format={formatPercent}
      />
      <ReliabilityChart
        title="Calibration"
        hint="Positive rows by probability; the diagonal is honest."
        series={detailed.map((stage) => ({ ...stage, bins: stage.detail.bins }))}
      />
    </>
  );
});

const FROM_ZERO = { fromZero: true };

export function VerifiableRlCharts(props: PanelProps): ReactElement {
  const { run, stages } = props;
  const line = (name: string, label: string): StepSeries => lineOf(run, name, label);
  const both = (name: string): StepSeries[] => [
    { ...line(`eval_${name}`, 'held out'), isSparse: true },
    line(name, 'training, with exploration'),
  ];
  const losses = [line('classifier_loss', 'classifier'), line('policy_loss', 'policy')];
  const chart = (title: string, hint: string, series: StepSeries[], axis?: typeof FROM_ZERO): ReactElement => (
    <StepChart {...stepsOf(run)} title={title} hint={hint} series={series} {...axis} />
  );
  return (
    <>
      <StepChart
        {...heldOutChart(props)}
        title="Quality"
        hint="On held-out rows. Up is better."
        series={[line('eval_f05', 'F0.5'), line('eval_precision', 'precision'), line('eval_recall', 'recall')]}
        share
      />
      {chart('Cost', 'Of the slots that a row reveals. Lower is better.', both('mean_cost'), FROM_ZERO)}
      <CostChart {...props} />
      <DetailCharts stages={stages} />
      {chart('Path length', 'Slots revealed before it stops.', both('mean_slots'), FROM_ZERO)}
      {chart('Reward', "An episode's, less what its slots cost. Up is better.", [line('reward', 'reward')])}
      {chart('Losses', "The policy's chases a moving target, so it need not fall.", losses)}
      {chart(
        'Entropy',
        'Nats a choice. Near 0, the policy has made up its mind.',
        [line('entropy', 'entropy')],
        FROM_ZERO,
      )}
    </>
  );
}
