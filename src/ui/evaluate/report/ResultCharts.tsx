import { useState, type ReactElement } from 'react';
import type { Abstention, AtK } from '../../../eval/results.ts';
import { LineChart, type LineSeries } from '../../charts/LineChart.tsx';
import { Slider } from '../../charts/Sliders.tsx';
import { IDEAL } from '../../charts/style.ts';
import { formatFixed, formatPercent } from '../../format.ts';
import { AnswerMass, DistinctAnswers, ReliabilityDiagram, type DetailedStage } from '../../run/AnswerCharts.tsx';
import type { Scored } from '../results.ts';

interface ChartProps {
  readonly models: readonly Scored[];
}

const K_AXIS = { label: 'answers (k)', whole: true };

/** The dashboard's charts take an evaluation under the names that training logs it by. */
function stageOf({ look, scores }: Scored): DetailedStage {
  const metrics = Object.entries(scores.sound).map(([key, { value }]) => [`eval_${key}`, value ?? NaN] as const);
  return { ...look, step: 0, metrics: Object.fromEntries(metrics), detail: scores.detail };
}

function seriesAtK(models: readonly Scored[], own: keyof AtK, baseline: keyof AtK): LineSeries[] {
  const curve = (points: readonly AtK[], key: keyof AtK): Pick<LineSeries, 'x' | 'y'> => ({
    x: points.map(({ k }) => k),
    y: points.map((point) => point[key]),
  });
  const longest = models.map(({ scores }) => scores.atK).reduce((a, b) => (b.length > a.length ? b : a));
  return [
    ...models.map(({ look, scores }) => ({ ...look, ...curve(scores.atK, own) })),
    { ...IDEAL, label: 'the commonest answers', ...curve(longest, baseline) },
  ];
}

function abstentionSeries({ look, scores: { abstention } }: Scored, step: number): LineSeries {
  // Of the thresholds that let the same outputs through, one is enough.
  const points = new Map(abstention.toReversed().map(({ answered, accuracy }) => [answered, accuracy ?? NaN]));
  points.delete(0);
  const { answered, accuracy }: Partial<Abstention> = abstention.at(step) ?? {};
  const marker = answered && typeof accuracy === 'number' ? { x: answered, y: accuracy } : undefined;
  const value = marker ? `answers ${formatPercent(marker.x)}, right ${formatPercent(marker.y)}` : 'never answers';
  return { ...look, x: [...points.keys()], y: [...points.values()], marker, value };
}

function AbstentionChart({ models }: ChartProps): ReactElement {
  const [step, setStep] = useState(50);
  const confident = models.filter(({ scores }) => scores.abstention.length > 0);
  const thresholds = confident.at(0)?.scores.abstention ?? [];
  return (
    <LineChart
      title="Abstaining"
      hint="Top-answer accuracy, when the unsure abstain."
      absent={confident.length === 0 ? 'No confidences: the format has none, or no output parsed.' : undefined}
      controls={
        confident.length > 0 && (
          <Slider
            label="Abstain below"
            value={step}
            max={thresholds.length - 1}
            text={formatFixed(thresholds[step].threshold, 2)}
            onChange={setStep}
          />
        )
      }
      x={{ label: 'share answered', share: true }}
      y={{ share: true }}
      series={confident.map((model) => abstentionSeries(model, step))}
    />
  );
}

export function ResultCharts({ models }: ChartProps): ReactElement {
  const stages = models.map(stageOf);
  return (
    <div className="chart-grid">
      <ReliabilityDiagram stages={stages} absent={undefined} />
      <AbstentionChart models={models} />
      <DistinctAnswers stages={stages} absent={undefined} />
      <LineChart
        title="Coverage at k"
        hint="Different right answers among the first k."
        x={K_AXIS}
        y={{ fromZero: true }}
        series={seriesAtK(models, 'coverage', 'baselineCoverage')}
      />
      <LineChart
        title="Pass at k"
        hint="The chance that any of the first k is right."
        x={K_AXIS}
        y={{ share: true }}
        series={seriesAtK(models, 'pass', 'baselinePass')}
      />
      <AnswerMass stages={stages} absent={undefined} />
    </div>
  );
}
