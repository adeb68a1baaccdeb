/** Whether the judge can tell reasoning that follows a principle from reasoning that does not, only repeats it or only says yes. */
import { z } from 'zod';
import { mean } from '../../base/statistics.ts';
import type { RewardContext } from '../../rewards/reward.ts';
import { meanRoc } from '../../tasks/metrics/roc.ts';
import { shippedBank } from './modalities.ts';
import type { Bank, Principle } from './principles.ts';
import type { JudgePrinciples } from './questions.ts';
import { GENERAL_BANK, STARTING_BANKS } from './starting-banks.ts';

export const judgeCheckSchema = z.object({
  principles: z.int(),
  traces: z.int(),
  /** The mean, over principles, of the chance that a trace that follows it outscores one that does not. */
  auc: z.number(),
  interval: z.tuple([z.number(), z.number()]).readonly().optional(),
  /** The judge's mean score for each kind of trace. */
  follows: z.number(),
  breaks: z.number(),
  parrots: z.number(),
  agrees: z.number().optional(),
  warnings: z.array(z.string()).readonly(),
});

export type JudgeCheck = Readonly<z.output<typeof judgeCheckSchema>>;

const QUESTION = 'What does this image show?';
/** A small judge may take the reasoning's verdict for its own. */
const BARE_YES = 'Yes';
/** With fewer, the studio's own labelled traces are added. */
const ENOUGH_PRINCIPLES = 20;
const LEAST_USEFUL_AUC = 0.65;

function labelledIn(banks: readonly Bank[]): Principle[] {
  const labelled = banks.flatMap(({ principles }) =>
    principles.filter((each) => each.follows?.length && each.breaks?.length),
  );
  return [...new Map(labelled.map((principle) => [principle.text, principle])).values()];
}

/** `mayBorrow` is false for the starter's rules, which can read only their own principles. */
export function labelledPrinciples(banks: readonly Bank[], mayBorrow: boolean): Principle[] {
  const own = labelledIn(banks);
  if (own.length >= ENOUGH_PRINCIPLES || !mayBorrow) return own;
  return labelledIn([...[...STARTING_BANKS, GENERAL_BANK].map(shippedBank), ...banks]);
}

function warningsOf({ auc, interval, follows, breaks, parrots, agrees = 0 }: Omit<JudgeCheck, 'warnings'>): string[] {
  const advice = 'Name a stronger one with evo_judge.';
  const midway = (follows + breaks) / 2;
  return [
    (auc < LEAST_USEFUL_AUC || (interval?.[0] ?? auc) <= 0.5) &&
      `The judge is near chance on labelled traces (AUC ${auc.toFixed(2)}), so the principles' reward is mostly noise. ${advice}`,
    parrots > midway &&
      `Merely repeating a principle scores ${parrots.toFixed(2)}, against ${follows.toFixed(2)} for following it, so the model may learn to parrot. ${advice}`,
    agrees > midway &&
      `A bare "${BARE_YES}" scores ${agrees.toFixed(2)}, against ${follows.toFixed(2)} for following a principle, so the model may learn to stop reasoning. ${advice}`,
  ].filter((warning) => warning !== false);
}

/** Undefined if there is nothing labelled. A reply that cannot be read counts as a toss-up. */
export async function checkJudge(
  judge: JudgePrinciples,
  principles: readonly Principle[],
  context: RewardContext,
): Promise<JudgeCheck | undefined> {
  if (principles.length === 0) return undefined;
  const trials = principles.flatMap(({ text, follows = [], breaks = [] }, row) =>
    Object.entries({ follows, breaks, parrots: [text], agrees: [BARE_YES] }).flatMap(([kind, traces]) =>
      traces.map((reasoning) => ({ row, kind, question: QUESTION, reasoning, principle: text })),
    ),
  );
  const scores = (await judge(trials, context)).map((score) => (Number.isNaN(score) ? 0.5 : score));
  const scored = trials.map(({ row, kind }, i) => ({ row, kind, confidence: scores[i], correct: kind === 'follows' }));
  const labelled = scored.filter(({ kind }) => kind === 'follows' || kind === 'breaks');
  const { auc, interval } = meanRoc(principles.map((_, index) => labelled.filter(({ row }) => row === index)));
  const meanOf = (wanted: string): number =>
    mean(scored.flatMap(({ kind, confidence }) => (kind === wanted ? confidence : [])));
  const figures = {
    principles: principles.length,
    traces: labelled.length,
    auc,
    interval,
    follows: meanOf('follows'),
    breaks: meanOf('breaks'),
    parrots: meanOf('parrots'),
    agrees: meanOf('agrees'),
  };
  return { ...figures, warnings: warningsOf(figures) };
}
