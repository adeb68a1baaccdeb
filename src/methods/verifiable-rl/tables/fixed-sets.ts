/** Searches for the sets of slots that do best within a budget. */
import { costOf, everySlot, has, indices, NOTHING, withSlot, type Mask } from '../masks.ts';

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
    await measure(
      indices(Number(everySlot(costs.length)) + 1)
        .map(BigInt)
        .filter(isAffordable),
    );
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
