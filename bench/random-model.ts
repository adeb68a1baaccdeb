/** A model with a well-known one's shape and random bf16 weights, so that the benchmark needs no download. */
import { Random } from '../src/base/random.ts';
import { elementCount } from '../src/model/dtypes.ts';
import { tensorNamed } from '../src/model/safetensors.ts';
import { expectedTensors } from '../src/model/tensor-names.ts';
import type { Architecture, PretrainedModel, PromptMessage, TensorInfo, Tokenizer } from '../src/model/types.ts';
import { withText } from '../src/model/vision/messages.ts';
import { randomBf16 } from './random-values.ts';

const NAME = 'a random model';
const BF16_ONE = 0x3f80;
/** A uniform distribution with the usual initial deviation, 0.02. */
const WEIGHT_BOUND = 0.035;
/** A prime, so that no two rows of a matrix are alike. */
const CYCLE = 1_000_003;

/** Its text is the ids, written out. It has no stop id, so every rollout runs to length. */
function numberTokenizer(size: number): Tokenizer {
  const encode = (text: string): number[] => text.match(/\d+/g)?.map(Number) ?? [];
  const textOf = (message: PromptMessage): string => withText(message, 'The random model').content;
  return {
    size,
    stopIds: [],
    specialIds: new Set(),
    encode,
    decode: (ids) => ids.join(' '),
    chatText: (messages) => messages.map(textOf).join(''),
    encodeChat: (messages) => messages.map(textOf).flatMap(encode),
  };
}

export function randomModel(architecture: Architecture): PretrainedModel {
  const cycle = randomBf16(new Random(0), CYCLE, WEIGHT_BOUND);
  const tensors = new Map<string, TensorInfo>(
    [...expectedTensors(architecture)].map(([name, shape]) => [name, { dtype: 'bf16', shape }]),
  );
  const names = [...tensors.keys()];
  const read = (name: string, start = 0, end?: number): Promise<Uint8Array> => {
    const { shape } = tensorNamed(tensors, name);
    const count = (end ?? elementCount(shape)) - start;
    const isNormGain = shape.length === 1;
    const values = new Uint16Array(count);
    if (isNormGain) values.fill(BF16_ONE);
    // Each tensor is a stretch of one long cycle of values, so any part of it can be read alone, and quickly.
    const origin = new Random(names.indexOf(name)).integer(CYCLE);
    for (let done = 0; !isNormGain && done < count;) {
      const at = (origin + start + done) % CYCLE;
      values.set(cycle.subarray(at, at + count - done), done);
      done += CYCLE - at;
    }
    return Promise.resolve(new Uint8Array(values.buffer));
  };
  return {
    files: { name: NAME, open: () => Promise.resolve(undefined) },
    architecture,
    weights: { tensors, read },
    tokenizer: numberTokenizer(architecture.vocabSize),
  };
}
