import { hasTurns } from '../../config/turns.ts';
import type { Splits } from '../../data/dataset.ts';
import { dataNeeds, methodOf, type TrainConfig } from '../../methods/registry.ts';
import type { Host } from '../../runs/host.ts';
import { openSplits } from '../../runs/splits.ts';

/** As training reads them. But the reward that is being written may replace the one that needs answers. */
export function trialSplits(host: Host, config: TrainConfig): Promise<Splits> {
  return openSplits(host, {
    ...config,
    ...dataNeeds(config),
    needsAnswers: !methodOf(config).answersAreOptional && !hasTurns(config),
  });
}
