/** Tries a reward on a few rollouts, before any training. */
import { messageOf } from '../../base/errors.ts';
import { taskFor } from '../../methods/registry.ts';
import { exampleRollouts } from '../../rewards/custom.ts';
import { resolveDraft } from '../config/draft.ts';
import type { Draft } from '../config/protocol.ts';
import { withLazyDatabase } from '../database.ts';
import { browserHost } from '../host.ts';
import type { Origins } from '../protocol.ts';
import type { Trial, TrialRollout } from './protocol.ts';
import { trialSplits } from './splits.ts';
import { openSandbox } from './starter.ts';

export function examplesFor(draft: Draft, origins: Origins, own?: string): Promise<TrialRollout[]> {
  const { config } = resolveDraft(draft);
  return withLazyDatabase(async (database) => {
    const { train } = await trialSplits(browserHost({ ...origins, database }), config);
    return exampleRollouts(taskFor(config), train, own);
  });
}

/** Ends at the first failure, as training would. */
export async function tryReward(name: string, code: string, samples: readonly TrialRollout[]): Promise<Trial[]> {
  const sandbox = await openSandbox(name, code);
  const trials: Trial[] = [];
  try {
    for (const { input } of samples) trials.push(await sandbox.reward(input));
  } catch (error) {
    trials.push({ error: messageOf(error) });
  }
  sandbox.close();
  return trials;
}
