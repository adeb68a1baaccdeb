/** Opens a folder in Hugging Face layout. Every fault in it is found here, before anything reaches the GPU. */
import { z } from 'zod';
import { blobSource, type ByteSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { parseArchitecture } from './architecture.ts';
import { readJson, readText, requireFile } from './file-contents.ts';
import { isSameTensor, tensorNamed } from './safetensors.ts';
import { decoderName, EMBEDDING, expectedTensors, HEAD } from './tensor-names.ts';
import { openTokenizer, TOKENIZER_FILES, tokenizerDefinition } from './tokenizer.ts';
import type { Architecture, ModelFiles, PretrainedModel, TensorSource, Tokenizer } from './types.ts';
import { readImageProcessor } from './vision/config.ts';
import { checkShapes, openWeights } from './weight-files.ts';

export async function readArchitecture(files: ModelFiles): Promise<Architecture> {
  if (!(await files.open('config.json')) && (await files.open('adapter_config.json'))) {
    throw new InputError(
      `${files.name}: this is a LoRA adapter, not a whole model. To train it further, set init_weights_from to it and ` +
        'model_name_or_path to its base. Or export it as a merged model.',
    );
  }
  const source = await requireFile(files, 'config.json');
  return parseArchitecture(await readJson(source, z.unknown()), source.name);
}

/** Some tied models store the embedding a second time, as the head. transformers unties them if the two differ. */
async function hasOwnHead(stored: TensorSource, embeddingName: string): Promise<boolean> {
  if (!stored.tensors.has(HEAD) || !stored.tensors.has(embeddingName)) return false;
  return !(await isSameTensor(stored, HEAD, stored, embeddingName));
}

type CheckedWeights = Pick<PretrainedModel, 'architecture' | 'weights'>;

async function checkedWeights(files: ModelFiles, configured: Architecture): Promise<CheckedWeights> {
  const stored = await openWeights(files);
  const tiedHead = configured.tiedHead && !(await hasOwnHead(stored, decoderName(configured, EMBEDDING)));
  const architecture = { ...configured, tiedHead };
  // Older checkpoints also store RoPE's frequencies, which come from the config.
  const isRedundant = (name: string): boolean =>
    name.endsWith('.rotary_emb.inv_freq') || (name === HEAD && architecture.tiedHead);
  const found = new Map([...stored.tensors].filter(([name]) => !isRedundant(name)));
  const expected = expectedTensors(architecture);
  checkShapes(found, expected, files.name, 'config.json');

  const tensors = new Map([...expected.keys()].map((name) => [name, tensorNamed(found, name)]));
  return { architecture, weights: { tensors, read: (name, start, end) => stored.read(name, start, end) } };
}

async function tokenizerFor(files: ModelFiles, { vocabSize }: Architecture, date?: string): Promise<Tokenizer> {
  const tokenizer = await openTokenizer(files, date);
  if (tokenizer.size <= vocabSize) return tokenizer;
  throw new InputError(
    `${files.name}: the tokenizer has ${tokenizer.size} ids, but vocab_size in config.json is ${vocabSize}`,
  );
}

/** For callers that need no tokenizer. */
export async function openModelWeights(files: ModelFiles): Promise<CheckedWeights> {
  return checkedWeights(files, await readArchitecture(files));
}

/**
 * The small files come first, so that a model that cannot be used is refused before its weights are downloaded.
 * `check` may throw to refuse it too.
 */
export async function openModel(
  files: ModelFiles,
  check?: (architecture: Architecture) => void | Promise<void>,
): Promise<PretrainedModel> {
  const configured = await readArchitecture(files);
  await check?.(configured);
  const tokenizer = await tokenizerFor(files, configured);
  const imageProcessor = configured.vision && (await readImageProcessor(files, configured.vision));
  const commit = await files.commit?.();
  return { files, tokenizer, imageProcessor, commit, ...(await checkedWeights(files, configured)) };
}

/** The model, with a chat template for which it is always `date`, a value of `localTime`. */
export async function withDate(model: PretrainedModel, date: string): Promise<PretrainedModel> {
  const { template } = await tokenizerDefinition(model.files);
  if (!template?.includes('strftime_now')) return { ...model, date };
  return { ...model, date, tokenizer: await tokenizerFor(model.files, model.architecture, date) };
}

/** Trainers save the tokenizer, or just the chat template, beside an adapter, since training may have changed it. */
export async function filesWithOwnTokenizer(base: ModelFiles, adapter: ModelFiles): Promise<ModelFiles> {
  if (!(await adapter.open('adapter_config.json'))) return base;
  const hasTokenizer = await adapter.open('tokenizer.json');
  if (!hasTokenizer && !(await adapter.open('chat_template.jinja'))) return base;
  const own: readonly string[] = hasTokenizer ? TOKENIZER_FILES : ['chat_template.jinja'];
  // They are held in memory: a checkpoint's folder may be deleted while its run goes on.
  const held = new Map<string, ByteSource | undefined>();
  for (const path of own) {
    const source = await adapter.open(path);
    held.set(path, source && blobSource(source.name, new Blob([await readText(source)])));
  }
  return { ...base, open: async (path) => (held.has(path) ? held.get(path) : base.open(path)) };
}

export async function withOwnTokenizer(base: PretrainedModel, adapter: ModelFiles): Promise<PretrainedModel> {
  const files = await filesWithOwnTokenizer(base.files, adapter);
  if (files === base.files) return base;
  const tokenizer = await tokenizerFor({ ...files, name: adapter.name }, base.architecture, base.date);
  return { ...base, files, tokenizer, hasOwnTokenizer: true };
}
