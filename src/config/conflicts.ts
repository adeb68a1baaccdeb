/** The rules that tie one key to another. */
import { customRewardConflicts } from './custom-rewards.ts';
import type { Conflict } from './fields.ts';
import { limitConflicts } from './limits.ts';
import { METHOD_RULES } from './methods.ts';
import type { TrainConfig } from './keys.ts';

export function conflictsOf(config: TrainConfig): Conflict[] {
  const method = METHOD_RULES[config.method];
  const excesses = limitConflicts(config);
  return [
    ...(excesses.length > 0 ? excesses : batchConflicts(config)),
    ...[filterConflicts, modelConflicts].flatMap((rule) => rule(config)),
    ...customRewardConflicts(config, method.rewards),
    ...rewardConflicts(config),
    ...method.conflicts(config),
  ];
}

function filterConflicts({ filter_ema_start_step: recording, filter_start_step: start }: TrainConfig): Conflict[] {
  const message = `filter_start_step (${start}) must come after filter_ema_start_step (${recording}), or there is no threshold yet.`;
  return start > recording ? [] : [{ keys: ['filter_start_step', 'filter_ema_start_step'], message }];
}

function batchConflicts(config: TrainConfig): Conflict[] {
  const { per_device_train_batch_size: microBatch, gradient_accumulation_steps: accumulation } = config;
  const { steps_per_generation: steps, generation_batch_size: size, num_generations: groupSize } = config;
  const stepKeys = ['per_device_train_batch_size', 'gradient_accumulation_steps'];
  const conflict = (keys: string[], message: string): Conflict[] => [{ keys, message }];

  if (steps !== null && size !== null) {
    return conflict(
      ['steps_per_generation', 'generation_batch_size'],
      'steps_per_generation and generation_batch_size say the same thing. Set only one of them.',
    );
  }
  if (steps !== null && steps % accumulation !== 0) {
    return conflict(
      ['steps_per_generation', 'gradient_accumulation_steps'],
      `steps_per_generation (${steps}) must be a multiple of gradient_accumulation_steps (${accumulation}).`,
    );
  }
  if (size !== null && size % (microBatch * accumulation) !== 0) {
    return conflict(
      ['generation_batch_size', ...stepKeys],
      `generation_batch_size (${size}) must be a multiple of ${stepKeys.join(' x ')} (${microBatch * accumulation}).`,
    );
  }

  const rollouts = size ?? microBatch * (steps ?? accumulation);
  if (rollouts % groupSize === 0) return [];
  const factors = steps === null ? stepKeys : ['per_device_train_batch_size', 'steps_per_generation'];
  const keys = size === null ? factors : ['generation_batch_size'];
  return conflict(
    ['num_generations', ...keys],
    `${keys.join(' x ')} gives ${rollouts} rollouts, which is not a multiple of num_generations (${groupSize}).`,
  );
}

function modelConflicts({ load_in_4bit, use_peft }: TrainConfig): Conflict[] {
  const message = 'load_in_4bit needs use_peft: true, since 4-bit weights cannot be trained.';
  return load_in_4bit && !use_peft ? [{ keys: ['load_in_4bit', 'use_peft'], message }] : [];
}

function rewardConflicts({ reward_funcs: names, reward_weights: weights }: TrainConfig): Conflict[] {
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated !== undefined) return [{ keys: ['reward_funcs'], message: `reward_funcs lists ${repeated} twice.` }];
  if (weights.length === names.length) return [];
  return [
    {
      keys: ['reward_funcs', 'reward_weights'],
      message:
        `reward_weights has ${weights.length} and reward_funcs ${names.length} entries. ` +
        'Give one weight a reward, or set reward_weights to null for equal weights.',
    },
  ];
}
