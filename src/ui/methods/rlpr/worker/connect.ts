import type { TrainConfig } from '../../../../methods/registry.ts';
import type { RewardReport } from '../../../../methods/rlpr/reward-check.ts';
import { connect, type Connection } from '../../../../workers/connect.ts';
import type { Activity, Origins } from '../../../../workers/protocol.ts';

interface RewardCheckRequest extends Origins {
  /** Labelled responses. */
  readonly file: File;
  readonly model: string;
  readonly judge?: string;
  /** In place of those that the model was trained with. */
  readonly settings?: TrainConfig;
}

/** One check a worker. Closing it is how the check is stopped. */
export interface RewardCheckWorker {
  run(request: RewardCheckRequest, onActivity: (activity: Activity) => void): Promise<RewardReport>;
}

export function connectRewardCheck(): Connection<RewardCheckWorker> {
  return connect(new Worker(new URL('./reward-check.worker.ts', import.meta.url), { type: 'module', name: 'rewards' }));
}
