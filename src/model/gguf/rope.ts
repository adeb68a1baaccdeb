/** RoPE as llama.cpp is told it. The engine keeps only the frequencies, and llama.cpp wants what they were made from. */
import { z } from 'zod';
import type { Architecture } from '../types.ts';
import type { Metadata } from './file.ts';

const parameters = z
  .object({
    rope_theta: z.number().optional(),
    rope_type: z.string().nullish(),
    type: z.string().nullish(),
    factor: z.number().nullish(),
    original_max_position_embeddings: z.number().nullish(),
    beta_fast: z.number().nullish(),
    beta_slow: z.number().nullish(),
    truncate: z.boolean().default(true),
  })
  .nullish();

export const ropeConfigSchema = z.object({
  rope_theta: z.number().default(10_000),
  original_max_position_embeddings: z.number().nullish(),
  rope_scaling: parameters,
  rope_parameters: parameters,
});

export type RopeConfig = z.infer<typeof ropeConfigSchema>;

interface GgufRope {
  readonly keys: Metadata;
  /** By how much each frequency is slowed, where no key can say it. */
  readonly factors?: Float32Array;
}

export function ggufRope(config: RopeConfig, { ropeFrequencies, ropeGain, maxPositions }: Architecture): GgufRope {
  const given = config.rope_scaling ?? config.rope_parameters;
  const [type, theta] = [given?.rope_type ?? given?.type ?? 'default', given?.rope_theta ?? config.rope_theta];
  const pairs = ropeFrequencies.length;
  const plain: Metadata = { 'rope.dimension_count': ['u32', 2 * pairs], 'rope.freq_base': ['f32', theta] };
  if (!given || type === 'default') return { keys: plain };

  const context = config.original_max_position_embeddings ?? given.original_max_position_embeddings ?? maxPositions;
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
