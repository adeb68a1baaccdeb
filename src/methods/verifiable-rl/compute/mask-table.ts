/** For few slots: both networks see every mask of every case in one batch, and the host plays from that table. */
import * as tf from '@tensorflow/tfjs';
import { batchesOf, indices } from '../../../base/lists.ts';
import { maskRows, type Mask } from '../cases.ts';
import { drawn, policyOf, sigmoid } from '../distribution.ts';
import type { Block, Experience } from './block.ts';
import { MOST_ELEMENTS } from './device.ts';

/** Whether the table has fewer rows than the rollouts could visit. */
export function isTableSmaller(block: Block): boolean {
  return 2 ** block.slotCount <= block.rolloutsPerEpisode * block.depth;
}

export async function playFromTable(block: Block): Promise<Experience> {
  const { rows, slotCount, draws } = block;
  const { policy, classifier, config } = block.players;
  const maskCount = 2 ** slotCount;
  const widest = Math.max(slotCount + 2, config.policy_hidden, config.clf_hidden);
  const [table] = await policy.device.read(() => {
    const everyMask = tf.tensor2d(maskRows(indices(maskCount).map(BigInt), slotCount), [maskCount, slotCount]);
    const pieces = batchesOf(rows, Math.ceil(MOST_ELEMENTS / (maskCount * widest))).map((some) =>
      tf.tidy(() => {
        const [singles, masks] = [block.singles(some), policy.device.repeated(everyMask, some.length, 0)];
        const outputs = [policy, classifier].map((network) => network.byMask(singles, slotCount)(masks));
        return tf.concat(outputs, 1);
      }),
    );
    return [tf.concat(pieces)];
  });

  // A line of the table is the policy's logits and then the classifier's.
  const width = slotCount + 2;
  const lineOf = (episode: number, mask: Mask): number => episode * maskCount + Number(mask);
  const policies = new Map<number, number[]>();
  const policyAt = (episode: number, mask: Mask): number[] => {
    const line = lineOf(episode, mask);
    if (!policies.has(line)) {
      policies.set(line, policyOf(table.subarray(line * width, (line + 1) * width - 1), mask, config));
    }
    return policies.get(line)!;
  };
  const probabilityAt = (episode: number, mask: Mask): number =>
    sigmoid(table[(lineOf(episode, mask) + 1) * width - 1]);

  const episodeOf = new Map(rows.map((row, episode) => [row, episode]));
  const walks = await block.play((states) => states.map(({ row, mask }) => policyAt(episodeOf.get(row)!, mask)));
  return block.experience(walks, {
    policy: (episode, _, mask) => policyAt(episode, mask),
    probability: (episode, _, mask) => probabilityAt(episode, mask),
    action: (episode, rollout, mask, depth) => drawn(policyAt(episode, mask), draws[depth - 1][rollout]),
    outcome: (episode, _, { mask }) => probabilityAt(episode, mask),
  });
}
