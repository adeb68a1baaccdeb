/** Random weights of any size, with no gain at 1 and no bias or LoRA B at 0. */
import { z } from 'zod';
import { blobSource } from '../../base/bytes.ts';
import { Random } from '../../base/random.ts';
import { adapterShapes } from '../adapter.ts';
import { parseArchitecture } from '../architecture.ts';
import { elementCount } from '../dtypes.ts';
import { readJson, requireFile } from '../file-contents.ts';
import { tensorNamed } from '../safetensors.ts';
import { expectedTensors } from '../tensor-names.ts';
import { openTokenizer } from '../tokenizer.ts';
import type {
  Architecture,
  HostTensors,
  LoraConfig,
  ModelFiles,
  PretrainedModel,
  TensorSource,
  TrainedWeights,
} from '../types.ts';

export interface RandomModel {
  readonly architecture: Architecture;
  /** In bf16. */
  readonly weights: TensorSource;
  /** The same values, in f32. */
  readonly tensors: HostTensors;
}

function randomTensors(shapes: ReadonlyMap<string, readonly number[]>, random: Random): HostTensors {
  const entries = [...shapes].map(([name, shape]) => {
    const centre = name.includes('norm') ? 1 : 0;
    const reach = shape.length === 1 || name.includes('lora_B') ? 0.3 : 2 / Math.sqrt(elementCount(shape.slice(1)));
    const data = new Float32Array(elementCount(shape));
    for (let i = 0; i < data.length; i++) data[i] = centre + reach * (2 * random.next() - 1);
    return [name, { shape, data }] as const;
  });
  return new Map(entries);
}

/** `config` is a config.json. */
export function randomModel(config: object, random: Random): RandomModel {
  const architecture = parseArchitecture(config, 'config.json');
  const tensors = randomTensors(expectedTensors(architecture), random);
  const wordsOf = (name: string): Uint32Array => new Uint32Array(tensorNamed(tensors, name).data.buffer);
  for (const words of [...tensors.keys()].map(wordsOf)) for (let i = 0; i < words.length; i++) words[i] &= 0xffff0000;

  function read(name: string, start?: number, end?: number): Promise<Uint8Array> {
    const words = wordsOf(name).subarray(start, end);
    const halves = new Uint16Array(words.length);
    for (let i = 0; i < words.length; i++) halves[i] = words[i] >>> 16;
    return Promise.resolve(new Uint8Array(halves.buffer));
  }
  const infos = new Map([...tensors].map(([name, { shape }]) => [name, { dtype: 'bf16' as const, shape }]));
  return { architecture, tensors, weights: { tensors: infos, read } };
}

export function randomAdapter(base: TensorSource, lora: LoraConfig, random: Random): TrainedWeights {
  return { lora, tensors: randomTensors(adapterShapes(base, lora), random) };
}

/** The model in `files` with these keys in its config.json or, if `isWhole`, with no others. It needs no weights. */
export async function withRandomWeights(
  files: ModelFiles,
  keys: object = {},
  isWhole = false,
): Promise<PretrainedModel & RandomModel> {
  const config = {
    ...(!isWhole && (await readJson(await requireFile(files, 'config.json'), z.looseObject({})))),
    ...keys,
  };
  const source = blobSource('config.json', new Blob([JSON.stringify(config)]));
  const changed: ModelFiles = { ...files, open: async (path) => (path === source.name ? source : files.open(path)) };
  return { ...randomModel(config, new Random(1)), files: changed, tokenizer: await openTokenizer(changed) };
}
