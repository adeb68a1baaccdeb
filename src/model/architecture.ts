/** Reads a model's config.json, with transformers' defaults, and refuses by name what the engine would get wrong. */
import { z } from 'zod';
import { InputError } from '../base/errors.ts';
import { FAMILIES, type Reader } from './families.ts';
import { checked } from './file-contents.ts';
import { modelConfigSchema, type ModelConfig } from './model-config.ts';
import { parseRope } from './rope.ts';
import type { Architecture, Mixer } from './types.ts';
import { parseVisionConfig, VISION_CLASS, VISION_TYPE } from './vision/config.ts';

type Family = Architecture['family'];

const TITLES = Object.values(FAMILIES).map(({ title }) => title);
const SUPPORTED = `The supported layouts are ${TITLES.join(', ')} and Idefics3 (SmolVLM).`;
const ACTIVATIONS = new Map<string, Architecture['activation']>([
  ['silu', undefined],
  ['swish', undefined],
  ['gelu_pytorch_tanh', 'gelu'],
]);

const identitySchema = z.object({
  model_type: z.string(),
  architectures: z.array(z.string()).nullish(),
  quantization_config: z.object({ quant_method: z.string().optional() }).nullish(),
});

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

/** Before transformers 5, `rope_theta` stood beside `rope_scaling`. Now both are in `rope_parameters`. */
export function ropeParameters(config: ModelConfig): object {
  const parameters = {
    rope_theta: config.rope_theta,
    partial_rotary_factor: config.partial_rotary_factor,
    original_max_position_embeddings: config.max_position_embeddings,
    ...(config.rope_scaling ?? config.rope_parameters),
  };
  const original = config.original_max_position_embeddings ?? parameters.original_max_position_embeddings;
  return { ...parameters, original_max_position_embeddings: original };
}

function ropeOf(config: ModelConfig, headWidth: number, fileName: string): ReturnType<typeof parseRope> {
  const key = config.rope_scaling ? 'rope_scaling' : 'rope_parameters';
  return parseRope(
    ropeParameters(config),
    headWidth,
    config.max_position_embeddings,
    config[key] ? `${fileName}: ${key}` : fileName,
  );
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

function readerOf(config: ModelConfig, headWidth: number, fileName: string): Reader {
  const refuse = (what: string): never => {
    throw new InputError(`${fileName}: ${what} is not supported`);
  };
  return {
    refuse,
    rope: (parameters) =>
      parseRope(parameters, headWidth, config.max_position_embeddings, `${fileName}: rope_parameters`),
    layers(typeOf, mixers) {
      const { num_hidden_layers: length, layer_types: given } = config;
      const types = given ?? Array.from({ length }, (_, layer) => typeOf(layer));
      const found = types.map((type, layer) =>
        Object.hasOwn(mixers, type) ? mixers[type](layer) : refuse(`layer_types: "${type}"`),
      );
      if (types.length === length) return found;
      throw new InputError(`${fileName}: layer_types has ${types.length} entries, and num_hidden_layers is ${length}`);
    },
  };
}

function isPlain(mixer: Mixer): boolean {
  return mixer.kind === 'attention' && mixer.window === undefined && !mixer.rope;
}

/** With the family's defaults, and under Llama's keys. */
export function decoderConfig(json: unknown, family: Family, fileName: string): ModelConfig {
  const { defaults, translate } = FAMILIES[family];
  const stated = Object.entries(json as object).filter(([, value]) => value !== undefined);
  const given = checked(modelConfigSchema, { ...defaults, ...Object.fromEntries(stated) }, fileName);
  return { ...given, ...translate?.(given) };
}

function parseDecoder(json: unknown, family: Family, fileName: string): Architecture {
  const { defaults, names, describe } = FAMILIES[family];
  const config = decoderConfig(json, family, fileName);
  const { hidden_size: width, num_attention_heads: heads, intermediate_size: mlpWidth } = config;
  const kvHeads = config.num_key_value_heads ?? heads;
  const headWidth = config.head_dim ?? (defaults.head_dim as number | undefined) ?? Math.floor(width / heads);
  if (heads % kvHeads !== 0) {
    throw new InputError(`${fileName}: num_key_value_heads: ${kvHeads} does not divide num_attention_heads, ${heads}`);
  }
  // A gate and what it gates must each start on a quad, and one tensor for both leaves no room for padding.
  const isFused = names.linears.gateUp.length === 2;
  const sizes = { hidden_size: width, head_dim: headWidth, ...(isFused && { intermediate_size: mlpWidth }) };
  for (const [key, value] of Object.entries(sizes)) {
    if (value === 0 || value % 4 !== 0) {
      throw new InputError(`${fileName}: ${key}: ${value} is not supported; it must be a positive multiple of 4`);
    }
  }

  const reader = readerOf(config, headWidth, fileName);
  if (!ACTIVATIONS.has(config.hidden_act)) reader.refuse(`hidden_act: the activation "${config.hidden_act}"`);
  if (config.rope_interleaved) reader.refuse('rope_interleaved: interleaved RoPE');
  const rope = ropeOf(config, headWidth, fileName);
  // Only Phi's attention turns part of a head.
  if (family !== 'phi3' && 2 * rope.ropeFrequencies.length < headWidth) {
    reader.refuse(`partial_rotary_factor ${(2 * rope.ropeFrequencies.length) / headWidth}, in a ${family} model,`);
  }
  const { mixers, ...described } = describe(config, reader);
  if (mixers?.some((mixer) => mixer.kind === 'attention' && mixer.window === 0)) reader.refuse('sliding_window: 0');
  return {
    family,
    vocabSize: config.vocab_size,
    width,
    mlpWidth,
    layers: config.num_hidden_layers,
    heads,
    kvHeads,
    headWidth,
    normEpsilon: config.rms_norm_eps,
    maxPositions: config.max_position_embeddings,
    ...rope,
    ...{ qkvBias: false, outputBias: false, mlpBias: false, qkNorm: false },
    tiedHead: config.tie_word_embeddings,
    activation: ACTIVATIONS.get(config.hidden_act),
    mixers: mixers?.every(isPlain) ? undefined : mixers,
    ...described,
  };
}
