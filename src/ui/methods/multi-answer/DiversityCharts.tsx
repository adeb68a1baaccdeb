import type { ReactElement } from 'react';
import type { AnswerMass as Mass, MultiAnswerDetail } from '../../../tasks/tagged/detail.ts';
import { BarList } from '../../charts/BarList.tsx';
import { Histogram } from '../../charts/Histogram.tsx';
import { formatNumber, formatPercent } from '../../format.ts';
import type { StagesProps } from './stages.ts';

export function DistinctAnswers({ stages, absent }: StagesProps): ReactElement {
  return (
    <Histogram
      title="Distinct answers a case"
      hint="A count of cases. Further right is more varied."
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
