/** The forms in which the app gives a run's weights. */
import type { TrainConfig } from './keys.ts';
import { isTableRun } from '../methods/verifiable-rl/studio/config.ts';

export type ExportFormat = 'adapter' | 'merged' | 'networks';

export function formatsOf(config: TrainConfig): readonly ExportFormat[] {
  if (isTableRun(config)) return ['networks'];
  return config.use_peft ? ['adapter', 'merged'] : ['merged'];
}
