/** A few good models to begin with, and whether a run of each would fit. */
import type { TrainConfig } from '../../methods/registry.ts';
import { knownModel, SMOLLM2_135M, SMOLLM2_360M } from './known-models.ts';
import { memoryVerdict } from './memory.ts';

const APACHE = 'Apache 2.0';

/** The smallest first. A gated one needs its terms accepted on the Hub, and a token. */
const MODELS: readonly (readonly [id: string, licence: string, isGated?: boolean])[] = [
  [SMOLLM2_135M, APACHE],
  [SMOLLM2_360M, APACHE],
  ['Qwen/Qwen3-0.6B', APACHE],
  ['Qwen/Qwen3-1.7B', APACHE],
];

export interface Suggestion {
  readonly id: string;
  readonly weightBytes: number;
  readonly licence: string;
  readonly isGated: boolean;
  /** The first way in which the run fits its budget, if there is one. */
  readonly fits?: keyof typeof WAYS;
}

const WAYS = {
  'as set': {},
  'with LoRA': { use_peft: true },
  'in 4 bits': { use_peft: true, load_in_4bit: true },
} satisfies Record<string, Partial<TrainConfig>>;

export function suggestedModels(config: TrainConfig): Suggestion[] {
  const ways = Object.keys(WAYS) as (keyof typeof WAYS)[];
  return MODELS.map(([id, licence, isGated = false]) => {
    const { architecture, weightBytes } = knownModel(id)!;
    const fits = ways.find((way) => memoryVerdict({ ...config, ...WAYS[way] }, architecture).fits);
    return { id, weightBytes, licence, isGated, fits };
  });
}
