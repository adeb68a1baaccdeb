/** The vision side of an Idefics3 config.json, with transformers' defaults. */
import { z } from 'zod';
import { InputError } from '../../base/errors.ts';
import { checked, readOptionalJson } from '../file-contents.ts';
import type { ModelFiles, VisionArchitecture } from '../types.ts';

export const VISION_TYPE = 'idefics3';
export const VISION_CLASS = 'Idefics3ForConditionalGeneration';

const size = z.int().positive();

const encoderSchema = z.object({
  hidden_size: size.max(2 ** 16).default(1152),
  intermediate_size: size.default(3072),
  num_hidden_layers: size.max(2 ** 10).default(12),
  num_attention_heads: size.default(16),
  num_channels: z.literal(3, 'only RGB images, with 3 channels, are supported').default(3),
  image_size: size.max(2 ** 12).default(224),
  patch_size: size.default(32),
  hidden_act: z.literal('gelu_pytorch_tanh', 'only gelu_pytorch_tanh is supported').optional(),
  layer_norm_eps: z.number().positive().default(1e-6),
});

const configSchema = z.object({
  image_token_id: z.int().nonnegative().default(128_257),
  scale_factor: size.default(2),
  tie_word_embeddings: z.boolean().default(false),
  vision_config: encoderSchema.prefault({}),
  text_config: z.looseObject({ model_type: z.literal('llama', 'only a Llama decoder is supported').optional() }),
});

export function parseVisionConfig(json: unknown, fileName: string): { vision: VisionArchitecture; textConfig: object } {
  const config = checked(configSchema, json, fileName);
  const { scale_factor: scaleFactor, vision_config: encoder } = config;
  const { hidden_size: width, num_attention_heads: heads, image_size: imageSize, patch_size: patchSize } = encoder;
  if (width % (4 * heads) !== 0) {
    throw new InputError(
      `${fileName}: vision_config.hidden_size: ${width} is not supported; each of its ${heads} heads must be a multiple of 4 wide`,
    );
  }
  const tokensAcross = Math.floor(imageSize / patchSize) / scaleFactor;
  if (tokensAcross < 1 || !Number.isInteger(tokensAcross)) {
    throw new InputError(
      `${fileName}: scale_factor: ${scaleFactor} does not divide the ${Math.floor(imageSize / patchSize)} patches across an image`,
    );
  }
  const vision = {
    imageSize,
    patchSize,
    scaleFactor,
    width,
    mlpWidth: encoder.intermediate_size,
    layers: encoder.num_hidden_layers,
    heads,
    normEpsilon: encoder.layer_norm_eps,
    imageTokenId: config.image_token_id,
    imageTokens: tokensAcross ** 2,
  };
  // The head belongs to the whole model, not to its decoder.
  return { vision, textConfig: { ...config.text_config, tie_word_embeddings: config.tie_word_embeddings } };
}

/** Undefined for a text model, and for a folder that holds only a tokenizer. */
export async function readVisionArchitecture(files: ModelFiles): Promise<VisionArchitecture | undefined> {
  const config = await readOptionalJson(files, 'config.json', z.looseObject({}));
  return config.model_type === VISION_TYPE ? parseVisionConfig(config, `${files.name}/config.json`).vision : undefined;
}
