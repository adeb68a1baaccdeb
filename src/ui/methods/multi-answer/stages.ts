import type { MultiAnswerDetail } from '../../../tasks/tagged/detail.ts';
import type { Stage } from '../stages.ts';

export type DetailedStage = Required<Omit<Stage<MultiAnswerDetail>, 'dash'>>;

export interface StagesProps {
  readonly stages: readonly DetailedStage[];
  readonly absent: string | undefined;
}

const LISTS = ['reliability', 'distinctAnswers', 'answerMass', 'massByRank'] as const;

/** Those with what the charts need, which an imported run may lack. */
export function detailed(stages: readonly Stage[]): DetailedStage[] {
  return stages.filter((stage): stage is DetailedStage =>
    LISTS.every((list) => Array.isArray((stage.detail as Partial<MultiAnswerDetail> | undefined)?.[list])),
  );
}
