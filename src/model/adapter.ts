/** PEFT's layout for a LoRA adapter, and reading trained weights back from either layout. */
import { z } from 'zod';
import { InputError } from '../base/errors.ts';
import { checked, parseJson, readJson, requireFile } from './file-contents.ts';
import { changedParts, fingerprintOf, fingerprintSchema } from './fingerprint.ts';
import { keyLeavingOut, peftConfigSchema, strayTensorError, type PeftConfig } from './peft-config.ts';
import { openModelWeights } from './pretrained.ts';
import { haveSameValues, openSafetensors, readAll, shapesOf, type Safetensors } from './safetensors.ts';
import { elementCount } from './dtypes.ts';
import { TEXT_MODEL } from './tensor-names.ts';
import { adapts, ALL_PROJECTIONS, loraAt, loraTensorName } from './types.ts';
import type { HostTensors, LoraConfig, ModelFiles, PretrainedModel, TensorSource, TrainedWeights } from './types.ts';
import { decoderOf, encoderOf, isVisionTensor } from './vision/tensor-names.ts';
import { checkShapes } from './weight-files.ts';

export const ADAPTER_CONFIG_FILE = 'adapter_config.json';
export const ADAPTER_WEIGHTS_FILE = 'adapter_model.safetensors';

/** Of what we add to PEFT's layout, in the weights' metadata. PEFT warns about keys that it does not know in a config. */
const FORMAT_VERSION = '1';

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
    rank_pattern: lora.rankPattern,
    alpha_pattern: lora.alphaPattern,
    target_modules: hasVision ? inDecoder : lora.targets,
    lora_dropout: 0,
    bias: 'none',
    inference_mode: true,
  };
}

export async function adapterMetadata(base: PretrainedModel): Promise<Record<string, string>> {
  const { weights, ...rest } = await fingerprintOf(base);
  // An adapter that carries its own tokenizer does not depend on the base's.
  const parts = base.hasOwnTokenizer ? { config: rest.config } : rest;
  return {
    rollout_format_version: FORMAT_VERSION,
    base_model_name_or_path: base.files.name,
    base_model_hash: weights,
    base_model_fingerprint: JSON.stringify(parts),
  };
}

/** The module that a base tensor such as `model.layers.0.mlp.up_proj.weight` belongs to, if `lora` adapts it. */
export function adaptedModule(name: string, lora: LoraConfig): string | undefined {
  if (isVisionTensor(name)) return undefined;
  const isAdapted = ALL_PROJECTIONS.some(
    (target) => name.endsWith(`.${target}.weight`) && adapts(lora.targets, target),
  );
  return isAdapted ? name.replace(/\.weight$/, '') : undefined;
}

export function adapterShapes(base: TensorSource, lora: LoraConfig): Map<string, readonly number[]> {
  const shapes = new Map<string, readonly number[]>();
  for (const [name, { shape }] of base.tensors) {
    const module = adaptedModule(name, lora);
    if (!module) continue;
    const { rank } = loraAt(lora, module);
    shapes.set(loraTensorName(module, 'A'), [rank, shape[1]]);
    shapes.set(loraTensorName(module, 'B'), [shape[0], rank]);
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
  const config = await readJson(source, peftConfigSchema);
  return { name: config.base_model_name_or_path?.trim() ?? '', revision: config.revision ?? undefined };
}

/** For an adapter of ours, which names its modules by a pattern only where there is an encoder to leave out. */
export async function adaptsVisionModel(files: ModelFiles): Promise<boolean> {
  const config = await readJson(await requireFile(files, ADAPTER_CONFIG_FILE), z.looseObject({}));
  return typeof config.target_modules === 'string';
}

/** Checks all that can be checked with no base, and reads no tensor. */
export async function openAdapter(
  files: ModelFiles,
): Promise<{ lora: LoraConfig; config: PeftConfig; stored: Safetensors }> {
  const config = await readJson(await requireFile(files, ADAPTER_CONFIG_FILE), peftConfigSchema);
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
  const stray = names.find((name) => !ALL_PROJECTIONS.some((target) => isHalfOf(name, target)));
  if (stray) throw strayTensorError(stray, config, source.name);
  const targets = ALL_PROJECTIONS.filter((target) => names.some((name) => isHalfOf(name, target)));
  if (targets.length === 0) throw new InputError(`${source.name}: there are no tensors in it`);

  const lora = { rank: config.r, alpha: config.lora_alpha, rankStabilised: config.use_rslora, targets };
  return { lora: { ...lora, rankPattern: config.rank_pattern, alphaPattern: config.alpha_pattern }, config, stored };
}

/**
 * The engine adapts a projection in every layer. Where the config leaves one out, both halves are zero: they add nothing,
 * and neither ever gets a gradient.
 */
function inEveryLayer(
  found: HostTensors,
  base: TensorSource,
  lora: LoraConfig,
  config: PeftConfig,
  place: string,
): HostTensors {
  const tensors = new Map(found);
  for (const [name, shape] of adapterShapes(base, lora)) {
    const key = keyLeavingOut(config, name.replace(/^base_model\.model\.|\.lora_[AB]\.weight$/g, ''));
    if (!key) continue;
    if (found.has(name)) throw new InputError(`${place}: ${key} leaves out tensor ${name}, which the adapter has`);
    tensors.set(name, { shape, data: new Float32Array(elementCount(shape)) });
  }
  return tensors;
}

async function checkBase({ metadata }: Safetensors, base: PretrainedModel, place: string): Promise<void> {
  const { base_model_hash: weights, base_model_fingerprint: rest = '{}', base_model_name_or_path: name } = metadata;
  const recorded = checked(fingerprintSchema.partial(), parseJson(rest, place), place);
  const changed = await changedParts({ ...recorded, weights }, base);
  if (!changed) return;
  throw new InputError(
    changed.startsWith('weights')
      ? `${place}: trained on other weights (${name}) than ${base.files.name} has now`
      : `${place}: the ${changed} of ${base.files.name} changed after this was trained. Use the base as it was.`,
  );
}

async function readAdapter(files: ModelFiles, base?: PretrainedModel): Promise<TrainedWeights> {
  const { lora, config, stored } = await openAdapter(files);
  if (!base) return { lora, tensors: await readAll(stored) };
  await checkBase(stored, base, `${files.name}/${ADAPTER_WEIGHTS_FILE}`);
  const place = `${files.name}/${ADAPTER_CONFIG_FILE}`;
  return { lora, tensors: inEveryLayer(await readAll(stored), base.weights, lora, config, place) };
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
