/** Reads a model's config.json, with transformers' defaults, and refuses by name what the engine would get wrong. */
import { z } from 'zod';
import { InputError } from '../base/errors.ts';
import { checked } from './file-contents.ts';
import { parseRope, type Rope } from './rope.ts';
import type { Architecture } from './types.ts';
import { parseVisionConfig, VISION_CLASS, VISION_TYPE } from './vision/config.ts';

type Family = Architecture['family'];

const FAMILIES: Record<Family, { className: string; maxPositions: number; kvHeads?: number; headWidth?: number }> = {
  llama: { className: 'LlamaForCausalLM', maxPositions: 2048 },
  qwen2: { className: 'Qwen2ForCausalLM', maxPositions: 32768, kvHeads: 32 },
  qwen3: { className: 'Qwen3ForCausalLM', maxPositions: 32768, kvHeads: 32, headWidth: 128 },
};

const SUPPORTED =
  'The supported layouts are Llama (SmolLM2, Llama 3.2), Qwen2 (Qwen2.5), Qwen3 and Idefics3 (SmolVLM).';

const identitySchema = z.object({
  model_type: z.string(),
  architectures: z.array(z.string()).nullish(),
  quantization_config: z.object({ quant_method: z.string().optional() }).nullish(),
});

const size = z.int().positive();
const settings = z.record(z.string(), z.unknown()).nullish();

// The upper bounds are far above any real model's. They keep a wrong number from costing minutes and gigabytes.
const configSchema = z.object({
  vocab_size: size,
  hidden_size: size.max(2 ** 16),
  intermediate_size: size,
  num_hidden_layers: size.max(2 ** 10),
  num_attention_heads: size,
  num_key_value_heads: size.nullish(),
  head_dim: size.max(2 ** 16).nullish(),
  hidden_act: z.string().default('silu'),
  rms_norm_eps: z.number().positive().default(1e-6),
  max_position_embeddings: size.optional(),
  tie_word_embeddings: z.boolean().default(false),
  attention_bias: z.boolean().default(false),
  mlp_bias: z.boolean().default(false),
  use_sliding_window: z.boolean().default(false),
  sliding_window: z.int().nullable().default(4096),
  max_window_layers: z.int().default(28),
  layer_types: z.array(z.string()).nullish(),
  rope_theta: z.number().default(10_000),
  rope_scaling: settings,
  rope_parameters: settings,
  rope_interleaved: z.boolean().default(false),
  partial_rotary_factor: z.number().nullish(),
  original_max_position_embeddings: size.nullish(),
});

type Config = z.infer<typeof configSchema>;

function isFamily(name: string): name is Family {
  return Object.hasOwn(FAMILIES, name);
}

function layoutOf(json: unknown, fileName: string): Family | typeof VISION_TYPE {
  const { model_type: type, architectures, quantization_config: quantised } = checked(identitySchema, json, fileName);
  const className = architectures?.[0];
  const isKnown = isFamily(type) || type === VISION_TYPE;
  const expected = isFamily(type) ? FAMILIES[type].className : VISION_CLASS;
  if (!isKnown || (className && className.toLowerCase() !== expected.toLowerCase())) {
    const name = className ? `${className} (model_type "${type}")` : `model_type "${type}"`;
    throw new InputError(`${fileName}: the architecture ${name} is not supported. ${SUPPORTED}`);
  }
  if (quantised) {
    const method = quantised.quant_method ?? 'unnamed';
    throw new InputError(
      `${fileName}: quantization_config: quantised weights (${method}) are not supported. Use the original model.`,
    );
  }
  return type;
}

/** The first thing in the config that the engine lacks, with its key. */
function unsupportedFeature(config: Config, family: Family): string | undefined {
  if (!['silu', 'swish'].includes(config.hidden_act)) return `hidden_act: the activation "${config.hidden_act}"`;
  if (config.rope_interleaved) return 'rope_interleaved: interleaved RoPE';
  const otherLayer = config.layer_types?.find((type) => type !== 'full_attention');
  if (otherLayer) return `layer_types: "${otherLayer}"`;
  // Qwen's configs name a window even when no layer uses it.
  const hasWindow = family !== 'llama' && config.use_sliding_window && config.sliding_window !== null;
  if (hasWindow && !config.layer_types && config.max_window_layers < config.num_hidden_layers) {
    return 'use_sliding_window: sliding-window attention';
  }
  return undefined;
}

/** Before transformers 5, `rope_theta` stood beside `rope_scaling`. Now both are in `rope_parameters`. */
function ropeOf(config: Config, headWidth: number, maxPositions: number, fileName: string): Rope {
  const key = config.rope_scaling ? 'rope_scaling' : 'rope_parameters';
  const parameters = {
    rope_theta: config.rope_theta,
    partial_rotary_factor: config.partial_rotary_factor,
    original_max_position_embeddings: maxPositions,
    ...config[key],
  };
  parameters.original_max_position_embeddings =
    config.original_max_position_embeddings ?? parameters.original_max_position_embeddings;
  return parseRope(parameters, headWidth, maxPositions, config[key] ? `${fileName}: ${key}` : fileName);
}

export function parseArchitecture(json: unknown, fileName: string): Architecture {
  const layout = layoutOf(json, fileName);
  if (layout !== VISION_TYPE) return parseDecoder(json, layout, fileName);
  const { vision, textConfig } = parseVisionConfig(json, fileName);
  const decoder = parseDecoder(textConfig, 'llama', `${fileName}: text_config`);
  if (vision.imageTokenId >= decoder.vocabSize) {
    throw new InputError(
      `${fileName}: image_token_id: ${vision.imageTokenId} is not among the model's ${decoder.vocabSize} ids`,
    );
  }
  return { ...decoder, vision };
}

function parseDecoder(json: unknown, family: Family, fileName: string): Architecture {
  const config = checked(configSchema, json, fileName);
  const feature = unsupportedFeature(config, family);
  if (feature) throw new InputError(`${fileName}: ${feature} is not supported`);

  const defaults = FAMILIES[family];
  const { hidden_size: width, num_attention_heads: heads } = config;
  const kvHeads = (config.num_key_value_heads === undefined ? defaults.kvHeads : config.num_key_value_heads) ?? heads;
  const headWidth = config.head_dim ?? defaults.headWidth ?? Math.floor(width / heads);
  const maxPositions = config.max_position_embeddings ?? defaults.maxPositions;
  if (heads % kvHeads !== 0) {
    throw new InputError(`${fileName}: num_key_value_heads: ${kvHeads} does not divide num_attention_heads, ${heads}`);
  }
  for (const [key, value] of Object.entries({ hidden_size: width, head_dim: headWidth })) {
    if (value === 0 || value % 4 !== 0) {
      throw new InputError(`${fileName}: ${key}: ${value} is not supported; it must be a positive multiple of 4`);
    }
  }

  return {
    family,
    vocabSize: config.vocab_size,
    width,
    mlpWidth: config.intermediate_size,
    layers: config.num_hidden_layers,
    heads,
    kvHeads,
    headWidth,
    normEpsilon: config.rms_norm_eps,
    maxPositions,
    ...ropeOf(config, headWidth, maxPositions, fileName),
    qkvBias: family === 'qwen2' || config.attention_bias,
    outputBias: family !== 'qwen2' && config.attention_bias,
    mlpBias: family === 'llama' && config.mlp_bias,
    qkNorm: family === 'qwen3',
    tiedHead: config.tie_word_embeddings,
  };
}
