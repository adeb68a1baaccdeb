/** RoPE as llama.cpp is told it. The engine keeps only the frequencies, and llama.cpp wants what they were made from. */
import { z } from 'zod';
import { ropeParameters } from '../architecture.ts';
import type { ModelConfig } from '../model-config.ts';
import type { Architecture } from '../types.ts';
import type { Metadata } from './file.ts';

const schema = z.object({
  rope_theta: z.number(),
  rope_type: z.string().nullish(),
  type: z.string().nullish(),
  factor: z.number().nullish(),
  original_max_position_embeddings: z.number(),
  beta_fast: z.number().nullish(),
  beta_slow: z.number().nullish(),
  truncate: z.boolean().default(true),
});

interface GgufRope {
  readonly keys: Metadata;
  /** By how much each frequency is slowed, where no key can say it. */
  readonly factors?: Float32Array;
}

export function ggufRope(config: ModelConfig, { ropeFrequencies, ropeGain, maxPositions }: Architecture): GgufRope {
  const {
    rope_theta: theta,
    original_max_position_embeddings: context,
    ...given
  } = schema.parse(ropeParameters(config));
  const type = given.rope_type ?? given.type ?? 'default';
  const pairs = ropeFrequencies.length;
  const plain: Metadata = { 'rope.dimension_count': ['u32', 2 * pairs], 'rope.freq_base': ['f32', theta] };
  if (type === 'default') return { keys: plain };

  const factor = given.factor ?? maxPositions / context;
  const scaled: Metadata = { ...plain, 'rope.scaling.type': ['string', type], 'rope.scaling.factor': ['f32', factor] };
  if (type === 'linear') return { keys: scaled };
  if (
    type === 'yarn' &&
    factor > 1 &&
    (given.beta_fast ?? 32) === 32 &&
    (given.beta_slow ?? 1) === 1 &&
    given.truncate
  ) {
    // llama.cpp multiplies this by YaRN's usual gain.
    const gain = ropeGain / (1 + 0.1 * Math.log(factor));
    return {
      keys: {
        ...scaled,
        'rope.scaling.original_context_length': ['u32', context],
        'rope.scaling.attn_factor': ['f32', gain],
      },
    };
  }
  const factors = Float32Array.from(ropeFrequencies, (frequency, pair) => theta ** (-pair / pairs) / frequency);
  return { keys: { ...plain, 'rope.scaling.attn_factor': ['f32', ropeGain] }, factors };
}
