/** PEFT's layout for a LoRA adapter, and reading trained weights back from either layout. */
import { z } from 'zod';
import { InputError } from '../base/errors.ts';
import { readJson, requireFile } from './file-contents.ts';
import { openModelWeights } from './pretrained.ts';
import { haveSameValues, openSafetensors, readAll, shapesOf, type Safetensors } from './safetensors.ts';
import { TEXT_MODEL } from './tensor-names.ts';
import { loraTensorName, PROJECTIONS } from './types.ts';
import type { LoraConfig, ModelFiles, PretrainedModel, TensorSource, TrainedWeights } from './types.ts';
import { decoderOf, encoderOf, isVisionTensor } from './vision/tensor-names.ts';
import { checkShapes } from './weight-files.ts';
import { weightsHash } from './weights-hash.ts';

export const ADAPTER_CONFIG_FILE = 'adapter_config.json';
export const ADAPTER_WEIGHTS_FILE = 'adapter_model.safetensors';

/** Of what we add to PEFT's layout, in the weights' metadata. PEFT warns about keys that it does not know in a config. */
const FORMAT_VERSION = '1';

const UNSUPPORTED = 'this PEFT option is not supported';
const off = z.literal(false, UNSUPPORTED).nullish();
const empty = z.union([z.strictObject({}), z.tuple([])], UNSUPPORTED).nullish();

const configSchema = z.object({
  peft_type: z.literal('LORA', 'only LORA adapters are supported'),
  base_model_name_or_path: z.string().nullish(),
  revision: z.string().nullish(),
  r: z.int().positive(),
  lora_alpha: z.number().positive(),
  use_rslora: z.boolean().default(false),
  // Each of these changes what the same tensors mean.
  use_dora: off,
  fan_in_fan_out: off,
  rank_pattern: empty,
  alpha_pattern: empty,
  alora_invocation_tokens: empty,
  layer_replication: empty,
});

export function adapterConfig(baseName: string, lora: LoraConfig, hasVision = false): Record<string, unknown> {
  // The encoder has a q_proj too, which a list of names would match.
  const inDecoder = `${TEXT_MODEL.replaceAll('.', '\\.')}\\..*\\.(${lora.targets.join('|')})`;
  return {
    peft_type: 'LORA',
    task_type: 'CAUSAL_LM',
    base_model_name_or_path: baseName,
    r: lora.rank,
    lora_alpha: lora.alpha,
    use_rslora: lora.rankStabilised,
    target_modules: hasVision ? inDecoder : lora.targets,
    lora_dropout: 0,
    bias: 'none',
    inference_mode: true,
  };
}

export async function adapterMetadata(base: PretrainedModel): Promise<Record<string, string>> {
  return {
    rollout_format_version: FORMAT_VERSION,
    base_model_name_or_path: base.files.name,
    base_model_hash: await weightsHash(base.weights),
  };
}

/** The module that a base tensor such as `model.layers.0.mlp.up_proj.weight` belongs to, if `lora` adapts it. */
export function adaptedModule(name: string, lora: LoraConfig): string | undefined {
  if (isVisionTensor(name)) return undefined;
  return lora.targets.some((target) => name.endsWith(`.${target}.weight`)) ? name.replace(/\.weight$/, '') : undefined;
}

export function adapterShapes(base: TensorSource, lora: LoraConfig): Map<string, readonly number[]> {
  const shapes = new Map<string, readonly number[]>();
  for (const [name, { shape }] of base.tensors) {
    const module = adaptedModule(name, lora);
    if (!module) continue;
    shapes.set(loraTensorName(module, 'A'), [lora.rank, shape[1]]);
    shapes.set(loraTensorName(module, 'B'), [shape[0], lora.rank]);
  }
  return shapes;
}

/** Throws unless `trained` has just the tensors that training `base` would give. */
export function checkFit(base: PretrainedModel, { lora, tensors }: TrainedWeights, place: string): void {
  const expected = lora ? adapterShapes(base.weights, lora) : shapesOf(decoderOf(base.weights).tensors);
  checkShapes(tensors, expected, place, `the model ${base.files.name}`);
}

/** The base that an adapter's config names, which may be none. Undefined for a folder that is not an adapter. */
export async function declaredBase(files: ModelFiles): Promise<{ name: string; revision?: string } | undefined> {
  const source = await files.open(ADAPTER_CONFIG_FILE);
  if (!source) return undefined;
  const config = await readJson(source, configSchema);
  return { name: config.base_model_name_or_path?.trim() ?? '', revision: config.revision ?? undefined };
}

/** For an adapter of ours, which names its modules by a pattern only where there is an encoder to leave out. */
export async function adaptsVisionModel(files: ModelFiles): Promise<boolean> {
  const config = await readJson(await requireFile(files, ADAPTER_CONFIG_FILE), z.looseObject({}));
  return typeof config.target_modules === 'string';
}

/** Checks all that can be checked with no base, and reads no tensor. */
export async function openAdapter(files: ModelFiles): Promise<{ lora: LoraConfig; stored: Safetensors }> {
  const config = await readJson(await requireFile(files, ADAPTER_CONFIG_FILE), configSchema);
  const source = await files.open(ADAPTER_WEIGHTS_FILE);
  if (!source) throw new InputError(`${files.name}: there is an ${ADAPTER_CONFIG_FILE} but no ${ADAPTER_WEIGHTS_FILE}`);
  const stored = await openSafetensors(source);
  const { rollout_format_version: version = FORMAT_VERSION } = stored.metadata;
  if (version !== FORMAT_VERSION) {
    throw new InputError(`${source.name}: format version ${version} needs a newer Rollout Studio`);
  }

  // PEFT's `target_modules` may be a pattern or a shorthand. The tensors say what it matched.
  const names = [...stored.tensors.keys()];
  const isHalfOf = (name: string, target: string): boolean =>
    name.replace(/_[AB]\.weight$/, '').endsWith(`.${target}.lora`);
  const inEncoder = names.find(isVisionTensor);
  if (inEncoder) {
    throw new InputError(
      `${source.name}: tensor ${inEncoder}: only the decoder may be adapted, not the vision encoder`,
    );
  }
  const stray = names.find((name) => !PROJECTIONS.some((target) => isHalfOf(name, target)));
  if (stray) throw new InputError(`${source.name}: tensor ${stray}: only LoRA on the seven projections is supported`);
  const targets = PROJECTIONS.filter((target) => names.some((name) => isHalfOf(name, target)));
  if (targets.length === 0) throw new InputError(`${source.name}: there are no tensors in it`);

  const lora = { rank: config.r, alpha: config.lora_alpha, rankStabilised: config.use_rslora, targets };
  return { lora, stored };
}

async function readAdapter(files: ModelFiles, base?: PretrainedModel): Promise<TrainedWeights> {
  const { lora, stored } = await openAdapter(files);
  const { base_model_hash: hash, base_model_name_or_path: trainedOn } = stored.metadata;
  if (base && hash && hash !== (await weightsHash(base.weights))) {
    throw new InputError(
      `${files.name}/${ADAPTER_WEIGHTS_FILE}: trained on other weights (${trainedOn}) than ${base.files.name} has now`,
    );
  }
  return { lora, tensors: await readAll(stored) };
}

async function readDecoder(files: ModelFiles, base?: PretrainedModel): Promise<TrainedWeights> {
  const { architecture, weights } = await openModelWeights(files);
  if (base && architecture.vision && !(await haveSameValues(encoderOf(weights), encoderOf(base.weights)))) {
    throw new InputError(`${files.name}: its vision encoder is not that of ${base.files.name}`);
  }
  return { tensors: await readAll(decoderOf(weights)) };
}

/** Reads an adapter or a whole model. Given `base`, it also refuses weights that were not trained from that model. */
export async function readTrainedWeights(files: ModelFiles, base?: PretrainedModel): Promise<TrainedWeights> {
  const trained = (await files.open(ADAPTER_CONFIG_FILE))
    ? await readAdapter(files, base)
    : await readDecoder(files, base);
  if (base) checkFit(base, trained, files.name);
  return trained;
}
