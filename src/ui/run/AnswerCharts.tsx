/** Charts of answers and their confidences, for a run's held-out scores and for an evaluation alike. */
import type { ReactElement } from 'react';
import type { AnswerMass as Mass, MultiAnswerDetail } from '../../tasks/tagged/evaluate.ts';
import { BarList } from '../charts/BarList.tsx';
import { Histogram } from '../charts/Histogram.tsx';
import { ReliabilityChart } from '../charts/ReliabilityChart.tsx';
import { formatFixed, formatNumber, formatPercent } from '../format.ts';
import type { Stage } from '../methods/stages.ts';

export type DetailedStage = Required<Omit<Stage<MultiAnswerDetail>, 'dash'>>;

export interface StagesProps {
  readonly stages: readonly DetailedStage[];
  readonly absent?: string;
}

const LISTS = ['reliability', 'distinctAnswers', 'answerMass', 'massByRank'] as const;

/** Those with what the charts need, which an imported run may lack. */
export function detailed(stages: readonly Stage[]): DetailedStage[] {
  return stages.filter((stage): stage is DetailedStage =>
    LISTS.every((list) => Array.isArray((stage.detail as Partial<MultiAnswerDetail> | undefined)?.[list])),
  );
}

/** A model that always states the base rate has a perfect ECE. */
function isFlattered({ metrics }: DetailedStage): boolean {
  return metrics.eval_candidate_ece <= 0.05 && metrics.eval_brier_skill <= 0.02;
}

export function ReliabilityDiagram({ stages, absent }: StagesProps): ReactElement {
  const flattered = stages.filter(isFlattered).map(({ label }) => label);
  return (
    <ReliabilityChart
      series={stages.map(({ detail, metrics, ...look }) => ({
        ...look,
        bins: detail.reliability,
        value: `ECE ${formatFixed(metrics.eval_candidate_ece, 2)}, skill ${formatFixed(metrics.eval_brier_skill, 2)}`,
      }))}
      warning={
        flattered.length > 0
          ? `The low ECE flatters ${flattered.join(' and ')}: with no skill, the confidences say no more than a constant would.`
          : undefined
      }
      absent={absent}
    />
  );
}

export function DistinctAnswers({ stages, absent }: StagesProps): ReactElement {
  return (
    <Histogram
      title="Distinct answers a prompt"
      hint="A count of prompts. Further right is more varied."
      binName="distinct answers"
      binLabel={String}
      series={stages.map(({ label, colour, detail, metrics }) => ({
        label,
        colour,
        heights: detail.distinctAnswers,
        value: `mean ${formatNumber(metrics.eval_distinct_answers)}, top answer's mass ${formatPercent(detail.massByRank.at(0))}`,
      }))}
      format={formatNumber}
      absent={absent}
    />
  );
}

/** An answer that an evaluation does not list has no mass, unless the list was cut short. */
function shareOf({ answerMass, otherMass }: MultiAnswerDetail, answer: string): number {
  return answerMass.find((mass) => mass.answer === answer)?.share ?? (otherMass > 0 ? NaN : 0);
}

export function AnswerMass({ stages, absent }: StagesProps): ReactElement {
  // In the order of the last stage, and then those that only earlier ones gave.
  const masses = new Map<string, Mass>();
  for (const mass of stages.toReversed().flatMap(({ detail }) => detail.answerMass)) {
    if (!masses.has(mass.answer)) masses.set(mass.answer, mass);
  }
  const answers = [...masses.keys()];
  return (
    <BarList
      title="Mass on each answer"
      hint="Its share of all answers. Ticks: its share of the truth."
      itemName="answer"
      items={answers}
      series={stages.map(({ label, colour, detail }) => ({
        label,
        colour,
        values: answers.map((answer) => shareOf(detail, answer)),
      }))}
      ticks={{ label: 'truth', values: [...masses.values()].map(({ goldShare }) => goldShare) }}
      format={formatPercent}
      absent={absent}
    />
  );
}
