/** A batch before the judge: each rollout's principle score, and what the batch shows of each bank. */
import { UnavailableError } from '../../base/errors.ts';
import { mean, sum } from '../../base/statistics.ts';
import type { RewardContext } from '../../rewards/reward.ts';
import { knownRewards } from '../../rewards/score.ts';
import type { Metrics } from '../../tasks/task.ts';
import type { Ledger } from './ledger.ts';
import type { Bank } from './principles.ts';
import type { JudgePrinciples } from './questions.ts';

export interface Trace {
  /** Its place among the banks. */
  readonly bank: number;
  readonly question: string;
  readonly reasoning: string;
}

export interface Adherence {
  /** For each trace, the mean over its bank's principles. 0 without reasoning. */
  readonly scores: readonly number[];
  /** For each bank. */
  readonly tallies: readonly Ledger['tallies'][];
  readonly metrics: Metrics;
  readonly notices: readonly string[];
}

const UNREADABLE =
  "Some of the judge's replies were neither yes nor no. Each takes the batch's mean for its principle; judge/unreadable_ratio counts them.";

export async function judgeTraces(
  judge: JudgePrinciples,
  banks: readonly Bank[],
  traces: readonly Trace[],
  context: RewardContext,
): Promise<Adherence> {
  const requests = traces.flatMap(({ bank, question, reasoning }) =>
    reasoning === '' ? [] : banks[bank].principles.map(({ text }) => ({ question, reasoning, principle: text })),
  );
  const rulings = await judge(requests, context);
  const read = knownRewards(rulings);
  if (read.length < rulings.length / 2) {
    throw new UnavailableError(
      `The judge said neither yes nor no in ${rulings.length - read.length} of ${rulings.length} replies. Name another with evo_judge.`,
    );
  }
  let next = 0;
  const verdicts = traces.map(({ bank, reasoning }) =>
    banks[bank].principles.map(() => (reasoning === '' ? 0 : rulings[next++])),
  );
  const known = banks.map(({ principles }, bank) =>
    principles.map((_, place) =>
      knownRewards(verdicts.flatMap((each, i) => (traces[i].bank === bank ? each[place] : []))),
    ),
  );
  const standIn = (bank: number, place: number): number =>
    mean(known[bank][place].length > 0 ? known[bank][place] : read);
  const rates = banks.flatMap(({ modality, principles }, bank) =>
    principles.map(({ id }, place) => [`principles/${modality}/${id}`, mean(known[bank][place])] as const),
  );
  return {
    scores: verdicts.map((each, i) =>
      mean(each.map((value, place) => (Number.isNaN(value) ? standIn(traces[i].bank, place) : value))),
    ),
    tallies: banks.map(({ principles }, bank) =>
      principles
        .map(({ id }, place) => [id, sum(known[bank][place]), known[bank][place].length] as const)
        .filter(([, , count]) => count > 0),
    ),
    metrics: {
      ...Object.fromEntries(rates),
      'judge/unreadable_ratio': (rulings.length - read.length) / Math.max(1, rulings.length),
    },
    notices: read.length < rulings.length ? [UNREADABLE] : [],
  };
}
