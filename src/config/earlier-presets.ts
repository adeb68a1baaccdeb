/** Presets as earlier releases had them, so that the command that began a run can still resume it. */
import { differingKeys } from './diff.ts';
import { PRESETS, type PresetName } from './presets.ts';
import { resolveConfig, type ConfigLayer } from '../runs/config/resolve.ts';
import type { TrainConfig } from './keys.ts';

const SHORT_WARM_UP = {
  sft_steps: 60,
  max_steps: 100,
  lr_scheduler_type: 'constant',
  grammar_loss_coef: 0,
  sft_confidences: 'random',
} as const;

/** Where each differs from the present one. Add to this whenever a preset's values change. */
const EARLIER: Partial<Record<PresetName, readonly Partial<TrainConfig>[]>> = {
  smollm2: [
    { ...SHORT_WARM_UP, reward_weights: [1, 1, 2], learning_rate: 1.5e-4, entropy_coef: 0.005, closing_steps: 16 },
    { ...SHORT_WARM_UP, reward_weights: [1, 1, 1], learning_rate: 1e-4, entropy_coef: 0.01 },
  ],
};

/** The overrides, on whichever release of the preset then comes nearest to the saved config. */
export function layersAsBegun(saved: TrainConfig, name: PresetName, overrides: readonly ConfigLayer[]): ConfigLayer[] {
  const releases = [{}, ...(EARLIER[name] ?? [])].map((changes) => [
    { source: `preset ${name}`, values: { ...PRESETS[name].values, ...changes } },
    ...overrides,
  ]);
  const distances = releases.map(
    (layers) =>
      differingKeys([
        saved,
        resolveConfig([{ source: name, values: saved }, ...layers], { checkConflicts: false }).config,
      ]).length,
  );
  return releases[distances.indexOf(Math.min(...distances))];
}
