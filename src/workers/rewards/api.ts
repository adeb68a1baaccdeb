/** The studio worker's calls about users' own code. */
import { blobSource } from '../../base/bytes.ts';
import { readCode } from '../../rewards/custom.ts';
import type { Draft } from '../config/protocol.ts';
import type { Origins } from '../protocol.ts';
import type { Played, PlayRequest } from '../turns/protocol.ts';
import type { MayRunReward, Trial, TrialRollout } from './protocol.ts';

export const rewardsApi = {
  readReward: (file: File) => readCode(blobSource(file.name, file)),
  async exampleRollouts(draft: Draft, origins: Origins, own?: string): Promise<TrialRollout[]> {
    return (await import('./trial.ts')).examplesFor(draft, origins, own);
  },
  async play(draft: Draft, origins: Origins, request: PlayRequest, mayRun: MayRunReward): Promise<Played> {
    return (await import('../turns/play.ts')).play(draft, origins, request, mayRun);
  },
  async tryReward(name: string, code: string, samples: readonly TrialRollout[]): Promise<Trial[]> {
    return (await import('./trial.ts')).tryReward(name, code, samples);
  },
};
