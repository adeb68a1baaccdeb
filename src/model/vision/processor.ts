/** The settings of transformers' Idefics3 processor. `do_image_splitting` is not read: an image is never split. */
import { z } from 'zod';
import { InputError } from '../../base/errors.ts';
import { checked, readJson, readOptionalJson } from '../file-contents.ts';
import type { ImageProcessor, ModelFiles, VisionArchitecture } from '../types.ts';

const PROCESSOR_FILE = 'processor_config.json';
const PREPROCESSOR_FILE = 'preprocessor_config.json';

/** By Pillow's numbers for them. */
const FILTERS = { 1: 'lanczos', 2: 'bilinear', 3: 'bicubic' } as const;

const anyObject = z.looseObject({});
const processorSchema = z.looseObject({ image_seq_len: z.int().optional(), image_processor: anyObject.optional() });

const edge = z.object({ longest_edge: z.int().positive() });
const perChannel = (value: z.ZodNumber): z.ZodType<number[]> =>
  z.union([value.transform((same) => [same, same, same]), z.array(value).length(3)]).default([0.5, 0.5, 0.5]);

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
    return {
      processor,
      settings: processor.image_processor,
      place: `${files.name}/${PROCESSOR_FILE}: image_processor`,
    };
  }
  const source = await files.open(PREPROCESSOR_FILE);
  if (!source) throw new InputError(`${files.name}: there is no ${PREPROCESSOR_FILE}, which a vision model needs`);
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
