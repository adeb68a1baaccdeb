/** Sizes that no memory plan bounds, because their rollouts and examples are held outside the GPU. */
import type { Conflict } from './fields.ts';
import type { SharedConfig } from './keys.ts';

const MOST_AT_ONCE = 65_536;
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

export function limitConflicts(config: SharedConfig): Conflict[] {
  const conflicts: Conflict[] = [];
  for (const [keys, most, of] of LIMITS) {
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
