/** Eval configs for a checkpoint. */
import { isStarterData } from '../base/starters.ts';
import { heldOutKeys } from '../data/resolve.ts';
import type { TrainConfig } from '../methods/registry.ts';
import { DEFAULT_CONFIG } from '../runs/config/resolve.ts';
import { asEvaluated } from './inherit.ts';
import { READING_KEYS } from './keys.ts';
import { INHERITED_KEYS, type EvalJson } from './types.ts';

const LEAST_ROWS = 100;
const LEAST_SAMPLES = 3;

/**
 * Scores the model that training began from, and then `model`, on the run's held-out data. Every setting is written
 * out, so that the two are asked in the same way. `dataRows` counts the run's training and held-out rows together.
 */
export function evalConfigFor(model: string, config: TrainConfig, dataRows?: number): EvalJson {
  const trained = heldOutKeys(asEvaluated(config));
  const defaults = DEFAULT_CONFIG;
  const changed = (keys: readonly (keyof TrainConfig)[]): Record<string, unknown> =>
    Object.fromEntries(keys.filter((key) => trained[key] !== defaults[key]).map((key) => [key, trained[key]]));
  const { dataset_name, eval_dataset_name, eval_sample_size: size } = trained;
  const maySetAside = eval_dataset_name === null && !isStarterData(dataset_name) && size > 0;

  const shared = {
    dataset_name: eval_dataset_name ?? dataset_name,
    ...changed(READING_KEYS),
    split: trained.dataset_test_split,
    ...(maySetAside && {
      held_out: { seed: trained.seed, size, split: trained.dataset_train_split, of_rows: dataRows },
    }),
    sample_size: Math.max(size, LEAST_ROWS),
    hash_key: 'problem',
    log_path: `results/${model.replace(/[^\p{L}\p{N}_-]+/gu, '-').replace(/^-|-$/g, '')}`,
    ...changed(['gpu_memory_gib']),
  };
  const settings = {
    ...changed(INHERITED_KEYS),
    strict_scoring: trained.strict_scoring,
    constrained_decoding: trained.constrained_decoding,
    n: Math.max(trained.num_generations_eval, LEAST_SAMPLES),
    temperature: trained.temperature,
    max_tokens: trained.max_completion_length,
    seed: trained.seed,
    check_fn: 'confidence_verifier',
    check_fn_args: { format_pattern: trained.format_pattern },
  };
  const base = trained.model_name_or_path;
  const entry = { name: model.split('/').slice(-2).join('/'), model, ...settings };
  const hasBase = base !== '' && base !== model && entry.name !== 'base';
  return hasBase ? [shared, { name: 'base', model: base, ...settings }, entry] : [shared, entry];
}
