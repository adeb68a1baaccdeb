/** The eval config that sets a checkpoint beside its base, on its run's held-out data. */
import { isStarterData } from '../base/starters.ts';
import { heldOutKeys } from '../data/resolve.ts';
import { rewardKindsOf, taskFor, type ConfigKey, type TrainConfig } from '../methods/registry.ts';
import { DEFAULT_CONFIG } from '../runs/config/resolve.ts';
import { hasTags } from '../tasks/task.ts';
import { asEvaluated } from './inherit.ts';
import { INHERITED_KEYS, READING_KEYS, TASK_KEYS, type Values } from './keys.ts';
import type { EvalJson } from './types.ts';

const LEAST_ROWS = 100;
const LEAST_SAMPLES = 3;

function changed(config: TrainConfig, keys: readonly ConfigKey[]): Values {
  const isChanged = (key: ConfigKey): boolean => JSON.stringify(config[key]) !== JSON.stringify(DEFAULT_CONFIG[key]);
  return Object.fromEntries(keys.filter(isChanged).map((key) => [key, config[key]]));
}

/** The rewards, the template and the stop strings, for all models. */
function taskKeysOf(trained: TrainConfig): Values {
  const { reward_funcs, reward_weights, judge_model, model_name_or_path } = trained;
  const hasJudge = rewardKindsOf(trained).some(([, { keys = {} }]) => 'judge_model' in keys);
  return {
    ...changed(trained, TASK_KEYS),
    ...{ reward_funcs, reward_weights },
    ...(hasJudge && { judge_model: judge_model ?? model_name_or_path }),
  };
}

function patternKeysOf(trained: TrainConfig): Values {
  return {
    ...changed(trained, INHERITED_KEYS),
    strict_scoring: trained.strict_scoring,
    constrained_decoding: trained.constrained_decoding,
    check_fn: 'confidence_verifier',
    check_fn_args: { format_pattern: trained.format_pattern },
  };
}

/**
 * Scores the model that training began from, and then `model`, on the run's held-out data. Every setting is written
 * out, so that the two are asked in the same way. `dataRows` counts the run's training and held-out rows together.
 */
export function evalConfigFor(model: string, config: TrainConfig, dataRows?: number): EvalJson {
  const trained = heldOutKeys(asEvaluated(config));
  const isTagged = hasTags(taskFor(config));
  const { dataset_name, eval_dataset_name, eval_sample_size: size } = trained;
  const maySetAside = eval_dataset_name === null && !isStarterData(dataset_name) && size > 0;

  const shared = {
    dataset_name: eval_dataset_name ?? dataset_name,
    ...changed(trained, READING_KEYS),
    split: trained.dataset_test_split,
    ...(maySetAside && {
      held_out: { seed: trained.seed, size, split: trained.dataset_train_split, of_rows: dataRows },
    }),
    sample_size: Math.max(size, LEAST_ROWS),
    hash_key: 'problem',
    log_path: `results/${model.replace(/[^\p{L}\p{N}_-]+/gu, '-').replace(/^-|-$/g, '')}`,
    ...changed(trained, ['gpu_memory_gib']),
    ...(!isTagged && taskKeysOf(trained)),
  };
  const settings = {
    ...(isTagged ? patternKeysOf(trained) : changed(trained, ['system_prompt', 'load_in_4bit'])),
    n: Math.max(trained.num_generations_eval, LEAST_SAMPLES),
    temperature: trained.temperature,
    max_tokens: trained.max_completion_length,
    seed: trained.seed,
  };
  const base = trained.model_name_or_path;
  const entry = { name: model.split('/').slice(-2).join('/'), model, ...settings };
  const hasBase = base !== '' && base !== model && entry.name !== 'base';
  return hasBase ? [shared, { name: 'base', model: base, ...settings }, entry] : [shared, entry];
}
