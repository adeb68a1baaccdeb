/**
 * What the policy is measured against. Every threshold is chosen by the policy's rule, on training rows. A fixed set
 * gets a classifier trained for it alone, and any doubt goes its way: of that classifier and the policy's, and of the
 * finalists for the best set, the one that does best on the held-out rows is reported.
 */
import { indices } from '../../../base/lists.ts';
import { mean } from '../../../base/statistics.ts';
import {
  costOf,
  everySlot,
  has,
  maskOf,
  NOTHING,
  slotsIn,
  withSlot,
  type LabelledCases,
  type Mask,
  type State,
} from '../cases.ts';
import type { Compute } from '../compute.ts';
import type { Device } from '../compute/device.ts';
import { stream } from '../streams.ts';
import type { ActionSupervisor } from '../supervisor.ts';
import type { Comparison, CostPoint, Quality } from '../types.ts';
import type { Fitted } from '../weights.ts';
import type { Prepared } from './prepare.ts';
import { qualityOf, thresholdFor } from './quality.ts';

export interface CompareOptions {
  /** How many of the affordable sets, as the policy's classifier ranks them, get one of their own. 2 by default. */
  readonly finalists?: number;
  /** Awaited after each piece of work, with the share that is done. If it throws, the comparison ends. */
  readonly onProgress?: (share: number) => unknown;
}

interface Contest extends Prepared {
  readonly compute: Compute;
  readonly device: Device;
  readonly fitted: Fitted;
  readonly supervisor?: ActionSupervisor;
}

/** A baseline's own training, whatever the run's settings. Its rate falls to 0 along a cosine. */
const OWN = { epochs: 50, batchSize: 64, rate: 0.01, mostWidth: 64 };

type MasksOf = (cases: LabelledCases) => State[];
type Classifier = Pick<Fitted, 'config' | 'classifier'>;

const always =
  (mask: Mask): MasksOf =>
  ({ count }) =>
    indices(count).map((row) => ({ row, mask }));

function meritOf({ f05, errorCost }: Quality, { objective }: Contest): number {
  return objective === 'costs' ? -errorCost : f05;
}

function pointOf(states: readonly State[], quality: Quality, { train: { layout } }: Contest): CostPoint {
  return {
    ...quality,
    meanCost: mean(states.map(({ mask }) => costOf(mask, layout.costs))),
    meanSlots: mean(states.map(({ mask }) => slotsIn(mask).length)),
  };
}

async function measured(contest: Contest, model: Classifier, masksOf: MasksOf, on: LabelledCases): Promise<CostPoint> {
  const { compute, device, train, config, objective } = contest;
  const onTrain = await compute.classify(device, model, train, masksOf(train));
  const threshold = thresholdFor(objective, config, onTrain, train.labels);
  const states = masksOf(on);
  const probabilities = on === train ? onTrain : await compute.classify(device, model, on, states);
  return pointOf(states, qualityOf(probabilities, on.labels, threshold, config), contest);
}

async function fixedPoints(contest: Contest, mask: Mask, onProgress: (share: number) => unknown): Promise<CostPoint[]> {
  const { compute, device, train, heldOut, fitted, settings } = contest;
  const { epochs, batchSize, rate, mostWidth } = OWN;
  const config = { ...contest.config, clf_hidden: Math.min(contest.config.clf_hidden, mostWidth) };
  const rateAt = (epoch: number): number => (rate * (1 + Math.cos((Math.PI * epoch) / epochs))) / 2;
  const lessons = { cases: train, config, seed: settings.seed, epochs, batchSize, rateAt, maskAt: () => mask };
  const classifier = await compute.pretrained(device, lessons, (epoch) => onProgress(epoch / epochs));
  const slots = slotsIn(mask).map((slot) => train.layout.names[slot]);
  return [
    { ...(await measured(contest, { config, classifier }, always(mask), heldOut)), slots },
    { ...(await measured(contest, fitted, always(mask), heldOut)), slots },
  ];
}

export async function compare(
  contest: Contest,
  { finalists = 2, onProgress }: CompareOptions = {},
): Promise<Comparison> {
  const { compute, device, fitted, train, heldOut, config, supervisor } = contest;
  const { costs } = train.layout;
  const { seed } = contest.settings;
  const walks = await compute.predictWalks(device, fitted, heldOut, { supervisor, seed });
  const probabilities = walks.map(({ probability }) => probability);
  const quality = qualityOf(probabilities, heldOut.labels, fitted.config.predict_threshold, config);
  const policy = pointOf(walks, quality, contest);

  // Random slots, as many as the policy used on a random row.
  const atRandom: MasksOf = ({ count }) => {
    const random = stream(seed, 'random policy', count);
    return indices(count).map((row) => {
      const size = slotsIn(walks[random.integer(walks.length)].mask).length;
      return { row, mask: maskOf(random.shuffled(indices(costs.length)).slice(0, size)) };
    });
  };

  const ranked = await rankedSets(costs, policy.meanCost, async (mask) => {
    await onProgress?.(0);
    return meritOf(await measured(contest, fitted, always(mask), train), contest);
  });
  const sets = [everySlot(costs.length), ...ranked.slice(0, Math.max(1, finalists))];
  const points: CostPoint[][] = [];
  for (const [index, mask] of sets.entries()) {
    points.push(await fixedPoints(contest, mask, (share) => onProgress?.((index + share) / sets.length)));
  }
  const bestOf = (among: readonly CostPoint[]): CostPoint =>
    among.reduce((best, point) => (meritOf(point, contest) > meritOf(best, contest) ? point : best));
  return {
    policy,
    allSlots: bestOf(points[0]),
    random: await measured(contest, fitted, atRandom, heldOut),
    bestFixed: bestOf(points.slice(1).flat()),
  };
}

/** Higher is better. */
export type Merit = (mask: Mask) => Promise<number>;

const MOST_SLOTS_TO_ENUMERATE = 8;

/** Every affordable set of few slots. Of many, those that two greedy searches meet: by gain, and by gain for the cost. */
export async function rankedSets(costs: readonly number[], budget: number, merit: Merit): Promise<Mask[]> {
  const isAffordable = (mask: Mask): boolean => costOf(mask, costs) <= budget * (1 + 1e-9);
  const merits = new Map<Mask, number>();
  const measure = async (masks: readonly Mask[]): Promise<void> => {
    for (const mask of masks) if (!merits.has(mask)) merits.set(mask, await merit(mask));
  };
  await measure([NOTHING]);
  if (costs.length <= MOST_SLOTS_TO_ENUMERATE) {
    const everySet = indices(2 ** costs.length).map(BigInt);
    await measure(everySet.filter(isAffordable));
  } else {
    for (const priceOf of [(): number => 1, (added: Mask): number => costOf(added, costs) + Number.EPSILON]) {
      for (let chosen = NOTHING; ;) {
        const larger = costs
          .flatMap((_, slot) => (has(chosen, slot) ? [] : withSlot(chosen, slot)))
          .filter(isAffordable);
        if (larger.length === 0) break;
        await measure(larger);
        const gain = (mask: Mask): number => (merits.get(mask)! - merits.get(chosen)!) / priceOf(mask ^ chosen);
        chosen = larger.reduce((best, mask) => (gain(mask) > gain(best) ? mask : best));
      }
    }
  }
  return [...merits].sort((a, b) => b[1] - a[1]).map(([mask]) => mask);
}
