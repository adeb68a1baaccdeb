/** Many samples for one prompt, as the playground and `rollout generate` draw them. */
import { InputError } from '../base/errors.ts';
import { hashKey } from '../base/random.ts';
import type { TrainConfig } from '../methods/registry.ts';
import type { GenerateOptions, Generation, TextGenerator } from '../model/generator.ts';
import type { GrammarPart, ImageFeatures } from '../model/types.ts';
import { samplingSettings } from '../rl/rollouts.ts';
import { resolveConfig, type ConfigLayer } from './config/resolve.ts';
import type { OpenedModel } from './open-model.ts';

export interface Question {
  readonly config: TrainConfig;
  readonly promptIds: readonly number[];
  readonly images?: readonly ImageFeatures[];
  readonly grammar?: readonly GrammarPart[];
  readonly samples: number;
}

/** As `resolveConfig`, but the temperature may be 0 and any model may be in 4 bits, neither of which training allows. */
export function resolveAskConfig(layers: readonly ConfigLayer[]): TrainConfig {
  let isGreedy = false;
  const allowed = layers.map((layer) => {
    const values = layer.values as { readonly temperature?: unknown } | null;
    if (values?.temperature === undefined) return layer;
    isGreedy = values.temperature === 0;
    return isGreedy ? { ...layer, values: { ...values, temperature: undefined } } : layer;
  });
  const frozen = { source: 'a model that is only asked', values: { use_peft: true } };
  return { ...resolveConfig([...allowed, frozen]).config, ...(isGreedy ? { temperature: 0 } : {}) };
}

/** The positions that the question needs. One that the model has not is refused before the model is loaded. */
export function lengthNeeded({ name, base }: OpenedModel, { config, promptIds }: Question): number {
  const { maxPositions } = base.architecture;
  const needed = promptIds.length + config.max_completion_length;
  if (needed <= maxPositions) return needed;
  throw new InputError(
    `${name}: the prompt has ${promptIds.length} tokens and max_completion_length is ${config.max_completion_length}, ` +
      `but the model has ${maxPositions} positions. Shorten one of them.`,
  );
}

/** A sample depends on the seed and its number, and not on how many are drawn. */
export function drawSamples(
  generator: TextGenerator,
  { config, promptIds, images, grammar, samples }: Question,
  listeners: Pick<GenerateOptions, 'signal' | 'onTokens' | 'onProgress'> = {},
): Promise<Generation[]> {
  const requests = Array.from({ length: samples }, (_, sample) => ({
    promptIds,
    images,
    key: hashKey(config.seed, sample),
  }));
  const maxTokens = config.max_completion_length;
  return generator.generate(requests, { ...samplingSettings(config), maxTokens, grammar, ...listeners });
}
