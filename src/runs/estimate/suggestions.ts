/** A few good models to begin with, and whether a run of each would fit. */
import { SMOLLM2_135M, SMOLLM2_360M } from '../../base/model-names.ts';
import { keepsReference, type TrainConfig } from '../../methods/registry.ts';
import { memoryOptions } from '../../rl/workload.ts';
import { knownModel } from './known-models.ts';
import { memoryVerdict } from './memory.ts';

const [APACHE, GEMMA, LFM] = ['Apache 2.0', 'Gemma terms', 'LFM Open License'];

/** The smallest first. A gated one needs its terms accepted on the Hub, and a token. */
const MODELS: readonly (readonly [id: string, licence: string, isGated?: boolean])[] = [
  [SMOLLM2_135M, APACHE],
  ['google/gemma-3-270m-it', GEMMA, true],
  ['ibm-granite/granite-4.0-350m', APACHE],
  ['LiquidAI/LFM2-350M', LFM],
  [SMOLLM2_360M, APACHE],
  ['Qwen/Qwen3-0.6B', APACHE],
  ['google/gemma-3-1b-it', GEMMA, true],
  ['LiquidAI/LFM2-1.2B', LFM],
  ['Qwen/Qwen3-1.7B', APACHE],
  ['HuggingFaceTB/SmolLM3-3B', APACHE],
  ['microsoft/Phi-4-mini-instruct', 'MIT'],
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

function judged(config: TrainConfig): Suggestion[] {
  const ways = Object.keys(WAYS) as (keyof typeof WAYS)[];
  return MODELS.map(([id, licence, isGated = false]) => {
    const { architecture, weightBytes } = knownModel(id)!;
    const fits = ways.find((way) => memoryVerdict({ ...config, ...WAYS[way] }, architecture).fits);
    return { id, weightBytes, licence, isGated, fits };
  });
}

let last: { readonly key: string; readonly suggestions: Suggestion[] } | undefined;

/** Judging takes some 15 ms a model, and most changes to a form have no bearing on it. */
export function suggestedModels(config: TrainConfig): Suggestion[] {
  const memory = memoryOptions({ ...config, use_peft: true }, keepsReference(config));
  const key = JSON.stringify([memory, config.use_peft, config.max_completion_length]);
  if (last?.key !== key) last = { key, suggestions: judged(config) };
  return last.suggestions;
}
