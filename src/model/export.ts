/** Writes trained weights as PEFT and transformers read them. It holds one piece of a tensor at a time. */
import { z } from 'zod';
import { jsonFile, type ByteSource, type OutputFile } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import type { Gpu } from '../gpu/device.ts';
import { quantise } from '../gpu/kernels/quantise.ts';
import { bytesPerElement, Q4_GROUP, Q4_GROUP_WORDS } from '../gpu/view.ts';
import {
  adaptedModule,
  ADAPTER_CONFIG_FILE,
  ADAPTER_WEIGHTS_FILE,
  adapterConfig,
  adapterMetadata,
  checkFit,
} from './adapter.ts';
import { PROCESSOR_TEMPLATE_FILE } from './chat-template.ts';
import { elementCount, toFloat32 } from './dtypes.ts';
import { readJson, readOptionalJson, requireFile } from './file-contents.ts';
import {
  piecesOfTensor,
  readPieces,
  safetensorsFile,
  shapesOf,
  streamedSafetensorsFile,
  tensorNamed,
} from './safetensors.ts';
import { adaptedProjections } from './tensor-names.ts';
import { TOKENIZER_FILES } from './tokenizer.ts';
import {
  loraAt,
  loraScale,
  loraTensorName,
  ALL_PROJECTIONS,
  type Dtype,
  type HostTensor,
  type ModelFiles,
  type PretrainedModel,
  type TensorSource,
  type TrainedWeights,
} from './types.ts';
import { exportedProcessorConfigs } from './vision/config.ts';
import { isVisionTensor } from './vision/tensor-names.ts';
import { WEIGHTS_FILE } from './weight-files.ts';

/** Merging this many weights takes some milliseconds, so a worker still hears its messages. */
const MERGED_PIECE_ELEMENTS = 2 ** 18;

const anyObject = z.looseObject({});

function copiedFile(path: string, source: ByteSource): OutputFile {
  async function* chunks(): AsyncGenerator<Uint8Array> {
    yield await source.read(0, source.size);
  }
  return { path, chunks };
}

async function copiedFiles(files: ModelFiles, paths: readonly string[]): Promise<OutputFile[]> {
  const output: OutputFile[] = [];
  for (const path of paths) {
    const source = await files.open(path);
    if (source) output.push(copiedFile(path, source));
  }
  return output;
}

export async function adapterFiles(model: PretrainedModel, trained: TrainedWeights): Promise<OutputFile[]> {
  if (!trained.lora) {
    throw new InputError('This run trained every weight, so it has no adapter. Export the merged model instead.');
  }
  checkFit(model, trained, 'The trained weights');
  const targets = adaptedProjections(model.architecture, trained.lora.targets);
  const config = adapterConfig(model.files.name, { ...trained.lora, targets }, !!model.architecture.vision);
  return [
    jsonFile(ADAPTER_CONFIG_FILE, { ...config, revision: model.commit }),
    safetensorsFile(ADAPTER_WEIGHTS_FILE, trained.tensors, await adapterMetadata(model)),
    ...(model.hasOwnTokenizer ? await copiedFiles(model.files, TOKENIZER_FILES) : []),
  ];
}

/** rows [n, inputs] += scale * b[firstRow .. firstRow + n, rank] @ a [rank, inputs], rounded to f32 once. */
function addLowRank(rows: Float32Array, firstRow: number, a: HostTensor, b: HostTensor, scale: number): void {
  const [rank, inputs] = a.shape;
  const down = a.data;
  const sums = new Float64Array(inputs);
  for (let row = 0; row * inputs < rows.length; row++) {
    sums.set(rows.subarray(row * inputs, (row + 1) * inputs));
    for (let k = 0; k < rank; k++) {
      const factor = scale * b.data[(firstRow + row) * rank + k];
      for (let i = 0, at = k * inputs; i < inputs; i++, at++) sums[i] += factor * down[at];
    }
    rows.set(sums, row * inputs);
  }
}

function isHeldInFourBits(name: string, shape: readonly number[]): boolean {
  const isProjection = ALL_PROJECTIONS.some((projection) => name.endsWith(`.${projection}.weight`));
  return isProjection && !isVisionTensor(name) && shape[1] % Q4_GROUP === 0;
}

/**
 * Whole rows of a weight, as the engine holds them under `load_in_4bit`. The loader's own kernel rounds them, since
 * GPUs break ties differently.
 */
async function roundedToFourBits(gpu: Gpu, piece: Uint8Array, dtype: Dtype): Promise<Float32Array> {
  const values = new Float32Array(piece.length / bytesPerElement(dtype));
  const packedBytes = values.length * bytesPerElement('q4');
  const [source, packed] = [gpu.upload('weights', piece), gpu.buffer('4-bit weights', packedBytes)];
  quantise(gpu, source, dtype, values.length, packed, 0);
  const words = new Uint32Array(await gpu.read(packed, 0, packedBytes));
  for (const buffer of [source, packed]) gpu.free(buffer);

  const heads = Uint32Array.from({ length: values.length / Q4_GROUP }, (_, group) => words[group * Q4_GROUP_WORDS]);
  // A step and a base for each group.
  const fits = toFloat32(new Uint8Array(heads.buffer), 'f16');
  for (let group = 0; group < heads.length; group++) {
    for (let place = 0; place < Q4_GROUP; place++) {
      const level = (words[group * Q4_GROUP_WORDS + 1 + (place >> 3)] >>> (4 * (place & 7))) & 15;
      values[group * Q4_GROUP + place] = fits[2 * group + 1] + level * fits[2 * group];
    }
  }
  return values;
}

export interface MergedPiece {
  readonly values: Float32Array;
  /** The same weights without the adapter, if it is on them. */
  readonly frozen?: Float32Array;
}

/** One tensor with its adapter added, in pieces of a multiple of `rowMultiple` rows. `rounder` rounds it to 4 bits first. */
export async function* mergedPieces(
  base: TensorSource,
  name: string,
  { lora, tensors }: TrainedWeights,
  rounder?: Gpu,
  rowMultiple = 1,
): AsyncGenerator<MergedPiece> {
  const { dtype, shape } = tensorNamed(base.tensors, name);
  const module = lora && adaptedModule(name, lora);
  const isRounded = rounder && isHeldInFourBits(name, shape);
  const columns = elementCount(shape.slice(1));
  const rowsPerPiece = Math.ceil(MERGED_PIECE_ELEMENTS / columns / rowMultiple) * rowMultiple;
  let firstRow = 0;
  for await (const piece of readPieces(base, name, rowsPerPiece * columns)) {
    const rows = isRounded ? await roundedToFourBits(rounder, piece, dtype) : toFloat32(piece, dtype);
    const frozen = module ? rows.slice() : undefined;
    if (module) {
      const [a, b] = (['A', 'B'] as const).map((half) => tensorNamed(tensors, loraTensorName(module, half)));
      addLowRank(rows, firstRow, a, b, loraScale(loraAt(lora, module)));
    }
    firstRow += rowsPerPiece;
    yield { values: rows, frozen };
  }
}

function mergedWeightsFile(base: TensorSource, trained: TrainedWeights, fourBitGpu?: () => Promise<Gpu>): OutputFile {
  async function* chunks(): AsyncGenerator<Uint8Array> {
    const gpu = await fourBitGpu?.();
    async function* piecesOf(name: string): AsyncGenerator<Float32Array> {
      const replacement = trained.tensors.get(name);
      if (replacement) yield* piecesOfTensor(replacement);
      else for await (const { values } of mergedPieces(base, name, trained, gpu)) yield values;
    }
    try {
      yield* streamedSafetensorsFile(WEIGHTS_FILE, shapesOf(base.tensors), piecesOf).chunks();
    } finally {
      gpu?.destroy();
    }
  }
  return { path: WEIGHTS_FILE, chunks };
}

/**
 * In f32, because rounding to the base's 16 bits would erase most of a small update. With no update, it is the base.
 * For an adapter that was trained on 4-bit weights, `fourBitGpu` gives a new device, on which the base is rounded as it was then.
 */
export async function mergedFiles(
  model: PretrainedModel,
  trained?: TrainedWeights,
  fourBitGpu?: () => Promise<Gpu>,
): Promise<OutputFile[]> {
  if (trained) checkFit(model, trained, 'The trained weights');
  const { files, architecture, tokenizer } = model;
  const config = await readJson(await requireFile(files, 'config.json'), anyObject);
  const generation = await readOptionalJson(files, 'generation_config.json', anyObject);
  // transformers loads in the dtype that the config names, under one key up to version 4 and the other since.
  const inFloat32 = (part: unknown): object => ({
    ...anyObject.parse(part ?? {}),
    torch_dtype: 'float32',
    dtype: 'float32',
  });
  const output = [
    jsonFile('config.json', {
      ...inFloat32(config),
      tie_word_embeddings: architecture.tiedHead,
      // LFM2's older name for it, which would win.
      tie_embedding: undefined,
      ...(architecture.vision && {
        text_config: inFloat32(config.text_config),
        vision_config: inFloat32(config.vision_config),
      }),
    }),
    // `generate` then stops wherever a rollout stopped. With `_from_model_config`, it could go back to the config's ids.
    jsonFile('generation_config.json', {
      ...generation,
      _from_model_config: undefined,
      eos_token_id: tokenizer.stopIds,
    }),
    mergedWeightsFile(model.weights, trained ?? { tensors: new Map() }, fourBitGpu),
  ];
  const copied: string[] = [...TOKENIZER_FILES];
  if (architecture.vision) {
    for (const [path, value] of await exportedProcessorConfigs(files, architecture.vision))
      output.push(jsonFile(path, value));
    if (!(await files.open('chat_template.jinja'))) copied.push(PROCESSOR_TEMPLATE_FILE);
  }
  return [...output, ...(await copiedFiles(files, copied))];
}
