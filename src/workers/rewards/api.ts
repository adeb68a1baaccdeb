/** The studio worker's calls about users' own rewards. */
import { blobSource } from '../../base/bytes.ts';
import { readCode } from '../../rewards/custom.ts';
import type { Draft } from '../config/protocol.ts';
import type { Origins } from '../protocol.ts';
import type { Trial, TrialRollout } from './protocol.ts';

export const rewardsApi = {
  readReward: (file: File) => readCode(blobSource(file.name, file)),
  async exampleRollouts(draft: Draft, origins: Origins, own?: string): Promise<TrialRollout[]> {
    return (await import('./trial.ts')).examplesFor(draft, origins, own);
  },
  async tryReward(name: string, code: string, samples: readonly TrialRollout[]): Promise<Trial[]> {
    return (await import('./trial.ts')).tryReward(name, code, samples);
  },
};
