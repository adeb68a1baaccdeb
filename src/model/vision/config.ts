/** The vision side of an Idefics3 config.json, and the settings of its processor, with transformers' defaults. */
import { z } from 'zod';
import { InputError } from '../../base/errors.ts';
import { checked, neededFile, readJson, readOptionalJson } from '../file-contents.ts';
import type { ImageProcessor, ModelFiles, VisionArchitecture } from '../types.ts';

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

const PROCESSOR_FILE = 'processor_config.json';
const PREPROCESSOR_FILE = 'preprocessor_config.json';

/** By Pillow's numbers for them. */
const FILTERS = { 1: 'lanczos', 2: 'bilinear', 3: 'bicubic' } as const;

const anyObject = z.looseObject({});
const processorSchema = z.looseObject({ image_seq_len: z.int().optional(), image_processor: anyObject.optional() });

const edge = z.object({ longest_edge: z.int().positive() });
const perChannel = (value: z.ZodNumber): z.ZodType<number[]> =>
  z.union([value.transform((same) => [same, same, same]), z.array(value).length(3)]).default([0.5, 0.5, 0.5]);

/** `do_image_splitting` is not read: an image is never split. */
const settingsSchema = z.object({
  do_resize: z.boolean().default(true),
  size: edge.default({ longest_edge: 1456 }),
  max_image_size: edge.default({ longest_edge: 364 }),
  resample: z.literal([1, 2, 3], 'only 1 (Lanczos), 2 (bilinear) and 3 (bicubic) are supported').default(1),
  do_rescale: z.boolean().default(true),
  rescale_factor: z.number().default(1 / 255),
  do_normalize: z.boolean().default(true),
  image_mean: perChannel(z.number()),
  image_std: perChannel(z.number().positive()),
});

/** transformers 5 keeps the settings inside the processor's file. Before that they had a file of their own. */
async function findSettings(files: ModelFiles): Promise<{
  processor: z.infer<typeof processorSchema>;
  settings: object;
  place: string;
}> {
  const processor = await readOptionalJson(files, PROCESSOR_FILE, processorSchema);
  if (processor.image_processor) {
    const place = `${files.name}/${PROCESSOR_FILE}: image_processor`;
    return { processor, settings: processor.image_processor, place };
  }
  const source = await neededFile(files, PREPROCESSOR_FILE, ', which a vision model needs');
  return { processor, settings: await readJson(source, anyObject), place: source.name };
}

export async function readImageProcessor(files: ModelFiles, vision: VisionArchitecture): Promise<ImageProcessor> {
  const { processor, settings, place } = await findSettings(files);
  const { image_seq_len: tokens = vision.imageTokens } = processor;
  if (tokens !== vision.imageTokens) {
    throw new InputError(
      `${files.name}/${PROCESSOR_FILE}: image_seq_len: ${tokens}, but config.json makes ${vision.imageTokens} tokens of an image`,
    );
  }
  const config = checked(settingsSchema, settings, place);
  if (config.max_image_size.longest_edge !== vision.imageSize) {
    throw new InputError(
      `${place}: max_image_size: ${config.max_image_size.longest_edge} is not the encoder's image_size, ${vision.imageSize}`,
    );
  }
  return {
    longestEdge: config.do_resize ? config.size.longest_edge : undefined,
    filter: FILTERS[config.resample],
    scale: config.do_rescale ? config.rescale_factor : 1,
    mean: config.do_normalize ? config.image_mean : [0, 0, 0],
    deviation: config.do_normalize ? config.image_std : [1, 1, 1],
  };
}

/** The processor's files by name, set to show an exported model its images as it saw them in training. */
export async function exportedProcessorConfigs(
  files: ModelFiles,
  vision: VisionArchitecture,
): Promise<Map<string, object>> {
  const { processor, settings } = await findSettings(files);
  return new Map<string, object>([
    [PROCESSOR_FILE, { ...processor, image_processor: undefined, image_seq_len: vision.imageTokens }],
    [PREPROCESSOR_FILE, { ...settings, do_image_splitting: false }],
  ]);
}
