/** The rules that tie one key to another. */
import { isRewardPath } from './custom-rewards.ts';
import type { Conflict } from './fields.ts';
import type { SharedConfig } from './keys.ts';
import { SCRIPT_KEYS } from './turns.ts';

export function sharedConflicts(config: SharedConfig): Conflict[] {
  const excesses = limitConflicts(config);
  return [
    ...(excesses.length > 0 ? excesses : batchConflicts(config)),
    ...[
      filterConflicts,
      modelConflicts,
      rewardConflicts,
      scheduleConflicts,
      templateConflicts,
      scriptConflicts,
    ].flatMap((rule) => rule(config)),
  ];
}

/** As TRL's script takes a reward of the user's. */
const isImportPath = (name: string): boolean =>
  name.length < 200 && /^[\w/]+(\.\w+)+$/.test(name) && !isRewardPath(name);

const isPythonPath = (value: string): boolean => /^[^\n{}=]+\.py(:\w+)?$/i.test(value.trim());

function inPython(key: string, name: string): Conflict {
  const form = 'export default ({ completion, row }) => (completion.includes(row.answer) ? 1 : 0);';
  return {
    keys: [key],
    message: `${key}: ${name} is Python, which does not run here. Name a .js file in custom_rewards, such as: ${form}`,
  };
}

/** A user's reward may not take the name of one of the method's own. It may take that of any of the `others`. */
export function rewardNameConflicts(
  { reward_funcs, custom_rewards }: Pick<SharedConfig, 'reward_funcs' | 'custom_rewards'>,
  methods: readonly string[],
  others: readonly string[],
): Conflict[] {
  const own = Object.keys(custom_rewards);
  const known = [...new Set([...methods, ...others, ...own])];
  return [
    ...own
      .filter((name) => methods.includes(name.replace(/_reward$/, '')) || name === 'pass_at_i')
      .map((name) => ({
        keys: ['custom_rewards'],
        message: `${name} names a built-in reward. Give yours another name.`,
      })),
    ...own.filter((name) => isPythonPath(custom_rewards[name])).map((name) => inPython('custom_rewards', name)),
    ...reward_funcs.filter(isImportPath).map((name) => inPython('reward_funcs', name)),
    ...reward_funcs.flatMap((name, index) =>
      known.includes(name) || isImportPath(name)
        ? []
        : {
            keys: ['reward_funcs', 'method'],
            message: `entry ${index + 1} of reward_funcs must be one of ${known.join(', ')}, or a name in custom_rewards, not ${JSON.stringify(name.slice(0, 60))}.`,
          },
    ),
  ];
}

function filterConflicts({ filter_ema_start_step: recording, filter_start_step: start }: SharedConfig): Conflict[] {
  const message = `filter_start_step (${start}) must come after filter_ema_start_step (${recording}), or there is no threshold yet.`;
  return start > recording ? [] : [{ keys: ['filter_start_step', 'filter_ema_start_step'], message }];
}

function batchConflicts(config: SharedConfig): Conflict[] {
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

function scheduleConflicts({ lr_scheduler_type: type, lr_scheduler_kwargs: lowest }: SharedConfig): Conflict[] {
  if ((type === 'cosine_with_min_lr') === (lowest !== null)) return [];
  const message = lowest
    ? `lr_scheduler_kwargs is for cosine_with_min_lr, and lr_scheduler_type is ${type}.`
    : 'cosine_with_min_lr needs lr_scheduler_kwargs, such as {min_lr_rate: 0.1}.';
  return [{ keys: ['lr_scheduler_type', 'lr_scheduler_kwargs'], message }];
}

function templateConflicts(config: SharedConfig): Conflict[] {
  return (['chat_template', 'chat_template_kwargs'] as const)
    .filter((key) => config.apply_chat_template === false && config[key] !== null)
    .map((key) => ({
      keys: [key, 'apply_chat_template'],
      message: `${key} would have no effect: apply_chat_template is false.`,
    }));
}

function scriptConflicts(config: SharedConfig): Conflict[] {
  return SCRIPT_KEYS.filter((key) => isPythonPath(config[key] ?? '')).map((key) => ({
    keys: [key],
    message: `${key}: Python does not run here. Name a .js file.`,
  }));
}

function modelConflicts({ load_in_4bit, use_peft }: SharedConfig): Conflict[] {
  const message = 'load_in_4bit needs use_peft: true, since 4-bit weights cannot be trained.';
  return load_in_4bit && !use_peft ? [{ keys: ['load_in_4bit', 'use_peft'], message }] : [];
}

function rewardConflicts({ reward_funcs: names, reward_weights: weights }: SharedConfig): Conflict[] {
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

// Sizes that no memory plan bounds, because their rollouts and examples are held outside the GPU.
export const MOST_AT_ONCE = 65_536;
const MOST_EXAMPLES = 500_000;
const MOST_ROUNDS = 1_000;

type SizeKey = {
  [Key in keyof SharedConfig]: SharedConfig[Key] extends number | null ? Key : never;
}[keyof SharedConfig];

const AT_ONCE = 'rollouts are drawn at one time';

/** The product of the keys is limited. Lone keys come first, so that a product is blamed only if no factor is. */
const LIMITS: readonly (readonly [keys: readonly SizeKey[], most: number, of: string])[] = [
  [['num_generations'], MOST_AT_ONCE, AT_ONCE],
  [['num_generations_eval'], MOST_AT_ONCE, 'samples are drawn for a held-out row'],
  [['generation_batch_size'], MOST_AT_ONCE, AT_ONCE],
  [['sft_batch_size'], MOST_AT_ONCE, 'rows make a supervised step'],
  [['filter_max_rounds'], MOST_ROUNDS, 'rounds fill a batch'],
  [['per_device_train_batch_size', 'gradient_accumulation_steps'], MOST_AT_ONCE, 'rollouts make a step'],
  [['per_device_train_batch_size', 'steps_per_generation'], MOST_AT_ONCE, AT_ONCE],
  [['sft_steps', 'sft_batch_size'], MOST_EXAMPLES, 'examples make a warm-up'],
  [['closing_steps', 'sft_batch_size'], MOST_EXAMPLES, 'rollouts make the closing steps'],
];

function excess(name: string, size: number, most: number, of: string): string {
  return `${name} is ${size.toLocaleString('en')}, but at most ${most.toLocaleString('en')} ${of}.`;
}

function limitConflicts(config: SharedConfig): Conflict[] {
  const conflicts: Conflict[] = [];
  for (const [keys, most, of] of LIMITS) {
    // It follows num_generations, unless it is set.
    if (keys[0] === 'num_generations_eval' && config.num_generations_eval === config.num_generations) continue;
    const size = keys.reduce((product, key) => product * (config[key] ?? 0), 1);
    if (size > most && !conflicts.some((earlier) => keys.some((key) => earlier.keys.includes(key))))
      conflicts.push({ keys, message: excess(keys.join(' x '), size, most, of) });
  }
  return conflicts;
}

/** `eval_sample_size` may exceed the rows that there are, so this waits until they are counted. */
export function evaluationExcess({ num_generations_eval: samples }: SharedConfig, rows: number): string | undefined {
  if (rows * samples <= MOST_EXAMPLES) return undefined;
  const name = `num_generations_eval x ${rows.toLocaleString('en')} held-out rows`;
  return `${excess(name, rows * samples, MOST_EXAMPLES, 'rollouts make an evaluation')} Lower it, or eval_sample_size.`;
}
