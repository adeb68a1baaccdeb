/**
 * The frequencies of rotary position embeddings (RoPE), under each kind of scaling that we support.
 * An angle is a frequency times a position, so a frequency's last bit grows to 1e-4 radians within a few thousand
 * tokens. Each operation is therefore rounded to f32 where PyTorch rounds it.
 */
import { z } from 'zod';
import { InputError } from '../base/errors.ts';
import { checked } from './file-contents.ts';
import type { Rope } from './types.ts';

type ParsedRope = Rope & { readonly maxPositions?: number };

const f32 = Math.fround;
const positive = z.number().positive();

const commonSchema = z.object({
  rope_theta: z.number().gt(1),
  rope_type: z.string().nullish(),
  /** The older name of `rope_type`. */
  type: z.string().nullish(),
  partial_rotary_factor: z.number().nullish(),
});

const linearSchema = z.object({ factor: positive });

const llama3Schema = z
  .object({
    factor: positive,
    low_freq_factor: positive,
    high_freq_factor: positive,
    original_max_position_embeddings: positive,
  })
  .refine((values) => values.high_freq_factor > values.low_freq_factor, 'high_freq_factor must exceed low_freq_factor');

const yarnSchema = z.object({
  factor: positive.nullish(),
  original_max_position_embeddings: positive,
  attention_factor: positive.nullish(),
  mscale: z.number().nonnegative().nullish(),
  mscale_all_dim: z.number().nonnegative().nullish(),
  beta_fast: positive.nullish(),
  beta_slow: positive.nullish(),
  truncate: z.boolean().default(true),
});

const longSchema = z.object({
  short_factor: z.array(positive),
  factor: positive.nullish(),
  attention_factor: positive.nullish(),
  original_max_position_embeddings: z.int().min(2),
});

/** Past its original context, transformers turns every token of a sequence by other frequencies, which a shared prefix cannot follow. */
function longRope(powers: number[], maxPositions: number, scaling: z.infer<typeof longSchema>): ParsedRope {
  const context = scaling.original_max_position_embeddings;
  const factor = scaling.factor ?? maxPositions / context;
  return {
    ropeFrequencies: powers.map((power, pair) => f32(1 / f32(f32(scaling.short_factor[pair]) * power))),
    ropeGain: scaling.attention_factor ?? (factor <= 1 ? 1 : Math.sqrt(1 + Math.log(factor) / Math.log(context))),
    maxPositions: Math.min(maxPositions, context),
  };
}

/** PyTorch divides a number by a tensor through the tensor's reciprocal. */
function numberOver(numerator: number, element: number): number {
  return f32(f32(1 / element) * f32(numerator));
}

/** Slows the long waves by `factor`, keeps the short ones, and blends those between. */
function llama3Frequency(frequency: number, scaling: z.infer<typeof llama3Schema>): number {
  const { low_freq_factor: low, high_freq_factor: high, original_max_position_embeddings: context } = scaling;
  const factor = f32(scaling.factor);
  const wavelength = numberOver(2 * Math.PI, frequency);
  if (wavelength < context / high) return frequency;
  if (wavelength > context / low) return f32(frequency / factor);
  const kept = f32(f32(numberOver(context, wavelength) - f32(low)) / f32(high - low));
  return f32(f32(f32(f32(1 - kept) * frequency) / factor) + f32(kept * frequency));
}

function yarn(powers: number[], theta: number, maxPositions: number, scaling: z.infer<typeof yarnSchema>): Rope {
  const context = scaling.original_max_position_embeddings;
  const factor = scaling.factor ?? maxPositions / context;

  const pairThatTurns = (turns: number): number =>
    (powers.length * Math.log(context / (2 * Math.PI * turns))) / Math.log(theta);
  const fast = pairThatTurns(scaling.beta_fast ?? 32);
  const slow = pairThatTurns(scaling.beta_slow ?? 1);
  const first = Math.max(scaling.truncate ? Math.floor(fast) : fast, 0);
  const last = Math.min(scaling.truncate ? Math.ceil(slow) : slow, 2 * powers.length - 1);

  const ropeFrequencies = powers.map((power, pair) => {
    const ramp = f32(f32(pair - f32(first)) / f32(last - first || 0.001));
    const kept = f32(1 - Math.min(Math.max(ramp, 0), 1));
    const slowed = f32(1 / f32(f32(factor) * power));
    return f32(f32(slowed * f32(1 - kept)) + f32(f32(1 / power) * kept));
  });

  const gain = (strength: number): number => (factor <= 1 ? 1 : 1 + 0.1 * strength * Math.log(factor));
  const { mscale, mscale_all_dim: mscaleAll } = scaling;
  const ropeGain = scaling.attention_factor ?? (mscale && mscaleAll ? gain(mscale) / gain(mscaleAll) : gain(1));
  return { ropeFrequencies, ropeGain };
}

/** `parameters` is transformers 5's `rope_parameters`, with `rope_theta` inside. */
export function parseRope(parameters: unknown, headWidth: number, maxPositions: number, place: string): ParsedRope {
  const common = checked(commonSchema, parameters, place);
  const turned = Math.floor(headWidth * (common.partial_rotary_factor ?? 1));
  if (turned % 4 !== 0 || turned <= 0 || turned > headWidth) {
    throw new InputError(
      `${place}: partial_rotary_factor ${common.partial_rotary_factor} must leave a multiple of 4 of a head's ${headWidth}`,
    );
  }
  const theta = common.rope_theta;
  const powers = Array.from({ length: turned / 2 }, (_, pair) => f32(f32(theta) ** f32((2 * pair) / turned)));
  const scaled = (scale: (frequency: number) => number): Rope => ({
    ropeFrequencies: powers.map((power) => scale(f32(1 / power))),
    ropeGain: 1,
  });

  const type = common.rope_type ?? common.type ?? 'default';
  switch (type) {
    case 'default':
      return scaled((frequency) => frequency);
    case 'linear': {
      const { factor } = checked(linearSchema, parameters, place);
      return scaled((frequency) => f32(frequency / f32(factor)));
    }
    case 'llama3': {
      const scaling = checked(llama3Schema, parameters, place);
      return scaled((frequency) => llama3Frequency(frequency, scaling));
    }
    case 'yarn':
      return yarn(powers, theta, maxPositions, checked(yarnSchema, parameters, place));
    case 'longrope': {
      const schema = longSchema.extend({ short_factor: z.array(positive).length(powers.length) });
      return longRope(powers, maxPositions, checked(schema, parameters, place));
    }
    default:
      throw new InputError(
        `${place}: RoPE type "${type}" is not supported; default, linear, llama3, yarn and longrope are`,
      );
  }
}
