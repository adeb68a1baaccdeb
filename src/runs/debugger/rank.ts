/**
 * Stored rollouts, ranked under other rewards. Both rankings are by the weighted sum less its group's mean, with no
 * scaling, which would change neither an order nor a sign.
 */
import { transcriptOf } from '../../base/chat.ts';
import { csvText } from '../../base/csv.ts';
import { hashText } from '../../base/random.ts';
import { correlation, mean, sum } from '../../base/statistics.ts';
import { knownRewards, weightedSum } from '../../rewards/score.ts';
import { groupAdvantages } from '../../rl/advantages.ts';
import { turnsOf } from '../../tasks/turns/episode.ts';
import type { Pair } from '../folder/run-file.ts';
import type { ShownGroup, ShownRollout } from '../folder/shown.ts';

export interface StoredGroup extends ShownGroup {
  readonly step: number;
  /** Its place in the step, from 0. */
  readonly group: number;
}

export interface ValuedReward {
  readonly name: string;
  readonly weight: number;
  /** [group][rollout], unweighted. NaN leaves it out of that rollout's sum. */
  readonly values: readonly (readonly number[])[];
}

interface Standing {
  readonly reward: number;
  readonly advantage: number;
}

export interface RankedRollout {
  /** Its place in the stored group. */
  readonly index: number;
  /** Of an episode, every turn. */
  readonly text: string;
  /** In tokens or, where the log has none, characters. */
  readonly length: number;
  /** Undefined if neither reference answers nor an environment say. */
  readonly correct?: boolean;
  /** Of each edited reward, unweighted. */
  readonly values: readonly number[];
  readonly before: Standing;
  readonly after: Standing;
  /** `reversed`: its advantage changed sign. `zero`: it went to 0, or came from there. */
  readonly change?: 'reversed' | 'zero';
}

export interface RankedGroup extends Pick<
  StoredGroup,
  'step' | 'group' | 'problem' | 'answers' | 'messages' | 'images'
> {
  /** Best first, under the edited rewards. */
  readonly rollouts: readonly RankedRollout[];
}

/** Sums are float32, so an advantage under this share of its group's largest reward is a rounding error. */
const ROUNDING = 1e-6;

/** Those that the model wrote itself. Undefined if the samples have none. */
function tokenCount({ tokens, episode }: ShownRollout): number | undefined {
  const turns = episode?.exchanges.map((exchange) => exchange.tokens) ?? [tokens];
  return turns.every((turn) => turn !== undefined) ? sum(turns.map(({ lengths }) => lengths.length)) : undefined;
}

export function storedValues(groups: readonly ShownGroup[], name: string): number[][] {
  return groups.map(({ rollouts }) => rollouts.map(({ rewards }) => rewards[name] ?? NaN));
}

function standings(rewards: readonly ValuedReward[], group: number, size: number): Standing[] {
  const weights = rewards.map(({ weight }) => weight);
  const scores = Array.from({ length: size }, (_, i) => ({
    reward: weightedSum(
      rewards.map(({ values }) => values[group][i]),
      weights,
    ),
  }));
  const noise = ROUNDING * Math.max(...knownRewards(scores.map(({ reward }) => Math.abs(reward))));
  const [advantages] = groupAdvantages({ scores: [scores] }, 'none');
  return scores.map(({ reward }, i) => ({ reward, advantage: Math.abs(advantages[i]) > noise ? advantages[i] : 0 }));
}

export function rank(
  groups: readonly StoredGroup[],
  trained: readonly ValuedReward[],
  edited: readonly ValuedReward[],
): RankedGroup[] {
  return groups.map(({ step, group, problem, answers, messages, images, rollouts }, place) => {
    const [before, after] = [trained, edited].map((rewards) => standings(rewards, place, rollouts.length));
    const ranked = rollouts.map((rollout, index): RankedRollout => {
      const { reading, episode } = rollout;
      const text = episode ? transcriptOf(turnsOf(episode)) : rollout.text;
      const distance = Math.abs(Math.sign(before[index].advantage) - Math.sign(after[index].advantage));
      return {
        ...{ index, text, before: before[index], after: after[index] },
        length: tokenCount(rollout) ?? text.length,
        correct: episode?.success ?? (answers.length > 0 ? reading?.answers.some(({ correct }) => correct) : undefined),
        values: edited.map(({ values }) => values[place][index]),
        change: ([undefined, 'zero', 'reversed'] as const)[distance],
      };
    });
    ranked.sort((a, b) => b.after.advantage - a.after.advantage);
    return { step, group, problem, answers, messages, images, rollouts: ranked };
  });
}

type Side = 'before' | 'after';

/** Whether some wrong reply earns more than some right one. */
export function favoursWrong({ rollouts }: RankedGroup, side: Side): boolean {
  const advantages = (correct: boolean): number[] =>
    rollouts.flatMap((rollout) => (rollout.correct === correct ? rollout[side].advantage : []));
  return Math.max(...advantages(false)) > Math.min(...advantages(true));
}

/** The correlation of a value with length, within groups, since only those differences teach. NaN if either never varies. */
export function lengthCorrelation(groups: readonly RankedGroup[], valueOf: (rollout: RankedRollout) => number): number {
  const valued = groups.map(({ rollouts }) => rollouts.filter((rollout) => !Number.isNaN(valueOf(rollout))));
  const centred = (read: typeof valueOf): number[] =>
    valued.flatMap((rollouts) => {
      const offsets = rollouts.map((rollout) => read(rollout) - read(rollouts[0]));
      const centre = mean(offsets);
      return offsets.map((offset) => offset - centre);
    });
  return correlation(
    centred(valueOf),
    centred(({ length }) => length),
  );
}

export interface Check {
  readonly pair: Pair;
  readonly problem: string;
  readonly better: RankedRollout;
  readonly worse: RankedRollout;
  readonly passes: boolean;
}

export function pairOf({ step, group }: RankedGroup, better: RankedRollout, worse: RankedRollout): Pair {
  return { step, group, better: better.index, worse: worse.index, hash: hashText(`${better.text}\n${worse.text}`) };
}

/** A tie fails. A pair is left out if a resume has since replaced its replies. */
export function checksOf(groups: readonly RankedGroup[], pairs: readonly Pair[]): Check[] {
  return pairs.flatMap((pair) => {
    const found = groups.find(({ step, group }) => step === pair.step && group === pair.group);
    const [better, worse] = [pair.better, pair.worse].map((place) =>
      found?.rollouts.find(({ index }) => index === place),
    );
    if (!found || !better || !worse || pairOf(found, better, worse).hash !== pair.hash) return [];
    const passes = better.after.reward > worse.after.reward && better.after.advantage > worse.after.advantage;
    return { pair, problem: found.problem, better, worse, passes };
  });
}

export function rankingCsv(groups: readonly RankedGroup[], names: readonly string[]): string {
  return csvText({
    columns: [
      ...['step', 'group', 'prompt', 'completion', ...names.map((name) => `rewards/${name}`)],
      ...['reward', 'advantage', 'trained_reward', 'trained_advantage', 'sign_change'],
    ],
    rows: groups.flatMap(({ step, group, problem, rollouts }) =>
      rollouts.map(({ text, values, before, after, change }) => [
        ...[step, group, problem, text, ...values],
        ...[after.reward, after.advantage, before.reward, before.advantage, change],
      ]),
    ),
  });
}
