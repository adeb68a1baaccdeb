import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Random } from '../../base/random.ts';
import { toFloat32 } from '../dtypes.ts';
import { openModel } from '../pretrained.ts';
import {
  bytesOf,
  filesOf,
  fixtureFolder,
  fixtureModel,
  jsonIn,
  withKeys,
  withTensors,
  type Folder,
} from '../testing/folders.ts';
import { randomAdapter, randomModel } from '../testing/random-model.ts';
import { refusalOf } from '../testing/refusal.ts';
import { PROJECTIONS, type LoadedModel } from '../types.ts';
import { asGguf, type Rounding } from './export.ts';
import { ENCODINGS, type GgufDtype } from './rounding.ts';

const LLAMA = fixtureFolder('llama/model');
const { model } = await fixtureModel('llama');

async function roundingOf(loaded: Omit<LoadedModel, 'name'>, dtype: GgufDtype): Promise<Rounding> {
  let found: Rounding | undefined;
  await bytesOf((await asGguf(loaded)).file({ dtype, onRounded: (rounding) => (found = rounding) }));
  return found!;
}

describe('rounding', () => {
  const halves = toFloat32(new Uint8Array(Uint16Array.from({ length: 0x7c00 }, (_, bits) => bits).buffer), 'f16');
  const toF16 = (values: Float32Array): Float32Array => ENCODINGS.f16.round(values).values;

  test('to f16 takes the nearest of every value, and of two the even one', () => {
    const between = (share: number): Float32Array =>
      halves.subarray(1).map((next, bits) => halves[bits] + share * (next - halves[bits]));
    expect(toF16(between(0.499))).toEqual(halves.subarray(0, -1));
    expect(toF16(between(0.501).map((value) => -value))).toEqual(halves.subarray(1).map((value) => -value));
    expect(toF16(between(0.5))).toEqual(halves.subarray(1).map((_, bits) => halves[bits + (bits & 1)]));
    expect([...toF16(Float32Array.of(65_519, 65_520, -1e30, NaN))]).toEqual([65_504, Infinity, -Infinity, NaN]);
  });

  test('to Q8_0 writes what it says, within half a step and the error of the step', () => {
    const block = fc.float32Array({ minLength: 32, maxLength: 32, min: -1000, max: 1000, noNaN: true });
    const holds = (values: Float32Array): void => {
      const { bytes, values: rounded } = ENCODINGS.q8_0.round(values);
      const [step] = toFloat32(bytes.subarray(0, 2), 'f16');
      const limit = Math.max(...values.map(Math.abs)) * (1 / 254 + 2 ** -11) + 128 * 2 ** -25;
      for (const [index, level] of new Int8Array(bytes.buffer, 2).entries()) {
        expect(Math.abs(rounded[index] - Math.fround(level * step))).toBe(0);
        expect(Math.abs(rounded[index] - values[index])).toBeLessThanOrEqual(limit);
      }
    };
    fc.assert(fc.property(block, holds), { seed: 1 });
  });

  test('is reported, and shows an update that f16 is too coarse to hold', async () => {
    const lora = { rank: 2, alpha: 2, rankStabilised: false, targets: PROJECTIONS };
    const adapted = (alpha: number): Omit<LoadedModel, 'name'> => ({
      base: model,
      adapter: randomAdapter(model.weights, { ...lora, alpha }, new Random(1)),
    });
    expect(await roundingOf(adapted(2), 'f32')).toMatchObject({ error: 0, update: { error: 0, kept: 1 } });
    const { error, worst, update } = await roundingOf(adapted(2), 'f16');
    expect(error).toBeGreaterThan(0);
    expect(worst.error).toBeGreaterThan(error);
    expect(worst.error).toBeLessThan(2 ** -11);
    expect(update?.kept).toBeCloseTo(1, 3);
    expect((await roundingOf(adapted(1e-5), 'f16')).update?.kept).toBeLessThan(0.1);
  });
});

test('reads and gives a large tensor in small pieces', async () => {
  const { architecture, weights } = randomModel(
    { ...jsonIn(LLAMA, 'config.json'), hidden_size: 64, intermediate_size: 2 ** 14, num_hidden_layers: 1 },
    new Random(1),
  );
  let [held, most] = [0, 0];
  const read: typeof weights.read = (name, start = 0, end = Infinity) => (
    (most = Math.max(most, (held += end - start))),
    weights.read(name, start, end)
  );
  const { file } = await asGguf({ base: { ...model, architecture, weights: { ...weights, read } } });
  for await (const chunk of file({ dtype: 'q8_0' }).chunks()) if (chunk.length > 0) held = 0;
  expect(most).toBe(2 ** 18);
});

test('cuts the context to a long window that llama.cpp would ignore', async () => {
  const folder = withKeys(fixtureFolder('mistral/model'), 'config.json', {
    sliding_window: 4096,
    max_position_embeddings: 32_768,
  });
  expect(await asGguf({ base: await openModel(filesOf(folder)) })).toMatchObject({ context: 4096 });
});

describe('refuses by name', () => {
  const tokenizer = (keys: Record<string, unknown>): Folder => withKeys(LLAMA, 'tokenizer.json', keys);
  const yarn = { rope_type: 'yarn', rope_theta: 1000, factor: 4, beta_fast: 8 };

  test.each<[string, Folder]>([
    ['an Idefics3 model', fixtureFolder('idefics3/model')],
    [
      'a qwen3 model with this scaling of RoPE',
      withKeys(fixtureFolder('qwen3/model'), 'config.json', { rope_parameters: yarn }),
    ],
    ['a mistral model with a sliding_window of 4', fixtureFolder('mistral/model')],
    ['a phi3 model with a sliding_window of 6', fixtureFolder('phi3/model')],
    ['a smollm3 model with no_rope_layers other than every fourth', fixtureFolder('smollm3/model')],
    [
      'a llama model with the activation gelu_pytorch_tanh',
      withKeys(LLAMA, 'config.json', { hidden_act: 'gelu_pytorch_tanh' }),
    ],
    [
      'layer_types that do not repeat',
      withKeys(fixtureFolder('gemma3/model'), 'config.json', {
        layer_types: ['full_attention', 'sliding_attention', 'full_attention'],
      }),
    ],
    ['its normalizer, Lowercase', tokenizer({ normalizer: { type: 'Lowercase' } })],
    ['its pre_tokenizer', tokenizer({ pre_tokenizer: { type: 'ByteLevel', use_regex: false } })],
    ['neither byte_fallback nor', tokenizer({ pre_tokenizer: { type: 'Whitespace' } })],
  ])('%s', async (what, folder) => {
    const base = await openModel(filesOf(folder));
    expect(await refusalOf(() => asGguf({ base }))).toContain(what);
  });

  test.each([
    [1e5, 'too large for f16. Export it in f32'],
    [NaN, 'not finite'],
  ])('a weight of %d', async (value, fault) => {
    const name = 'model.layers.1.mlp.up_proj.weight';
    const base = await openModel(
      filesOf(await withTensors(LLAMA, 'model.safetensors', (tensors) => (tensors.get(name)!.data[7] = value))),
    );
    expect(await refusalOf(() => roundingOf({ base }, 'f16'))).toContain(`${name} has a value that is ${fault}`);
  });
});
