/** What a run on a table is lent on the command line: files, the embedding model, and WebGPU for TensorFlow.js. */
import { join } from 'node:path';
import { InputError } from '../base/errors.ts';
import type { TrainConfig } from '../config/keys.ts';
import { embedder } from '../methods/verifiable-rl/studio/embedder.ts';
import type { Embed } from '../methods/verifiable-rl/tables/encoding.ts';
import { readSlotsFile } from '../methods/verifiable-rl/tables/slots-file.ts';
import { userCacheFolder } from './cache-folder.ts';
import { provideNavigatorGpu } from './dawn.ts';
import { inputFile } from './input-file.ts';
import { modelFiles } from './models.ts';
import { showProgress } from './terminal.ts';

/** Puts the file's slots in the place of its path, so that a run's own config says what the run did. */
export async function withSlotsFile(config: TrainConfig): Promise<TrainConfig> {
  const { vrl_slots: path } = config;
  if (typeof path !== 'string') return config;
  const file = await inputFile(path).catch((error: unknown) => {
    throw error instanceof InputError ? new InputError(`vrl_slots: ${error.message}`) : error;
  });
  return { ...config, vrl_slots: await readSlotsFile(file) };
}

/** Its native ONNX runtime is large, so the package does not bring it along. */
async function transformers(): Promise<typeof import('@huggingface/transformers')> {
  const library = await import('@huggingface/transformers').catch(() => {
    throw new InputError(
      'A text column needs transformers.js. Run "npm install @huggingface/transformers", or leave the column out of the slots.',
    );
  });
  library.env.cacheDir = join(userCacheFolder(), 'rollout-studio', 'onnx');
  return library;
}

export function nodeEmbedder(model: string): Embed {
  const onProgress = (done: number, total: number): void => showProgress(`embedding text: ${done}/${total}`);
  // A trained table model knows its encoder only by name, so the cached one must stay.
  return embedder({ files: () => modelFiles(model, undefined, true), library: transformers, onProgress });
}

/** TensorFlow.js does without WebGPU where there is no adapter. */
export async function offerWebGpu({ vrl_device: device }: Pick<TrainConfig, 'vrl_device'>): Promise<void> {
  if (device === 'cpu') return;
  await provideNavigatorGpu().catch((error: unknown) => {
    if (device === 'webgpu' || !(error instanceof InputError)) throw error;
  });
}
