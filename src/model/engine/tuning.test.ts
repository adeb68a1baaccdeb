/** The tuner, as an engine starts on a simulated card. */
import { afterEach, beforeAll, describe, expect, it, vi } from 'vitest';
import { openDawn } from '../../cli/dawn.ts';
import { UNNAMED_ADAPTER, type TuningCache } from '../../gpu/device.ts';
import type { MatmulChoices } from '../../gpu/kernels/matmul/choices.ts';
import * as kernels from '../../gpu/kernels/matmul.ts';
import { simulatedCard, type Simulation } from '../../gpu/simulated-card.ts';
import { enableTuning } from '../../gpu/tuning.ts';
import { pinVariants } from '../../gpu/variants.ts';
import { parseArchitecture } from '../architecture.ts';
import { expectedTensors } from '../tensor-names.ts';
import { PROJECTIONS, type PretrainedModel } from '../types.ts';
import { Engine } from './engine.ts';

beforeAll(() => openDawn());
afterEach(() => vi.restoreAllMocks());

const LAYERS = 3;

function modelOf(width: number): Pick<PretrainedModel, 'architecture' | 'weights'> {
  const sizes = { hidden_size: width, intermediate_size: 512, num_attention_heads: 6, vocab_size: 512 };
  const config = { model_type: 'llama', num_hidden_layers: LAYERS, max_position_embeddings: 512, ...sizes };
  const architecture = parseArchitecture(config, 'a model');
  const tensors = new Map(
    [...expectedTensors(architecture)].map(([name, shape]) => [name, { dtype: 'bf16', shape } as const]),
  );
  const read = async (name: string, start = 0, end = tensors.get(name)!.shape.reduce((a, b) => a * b)) =>
    new Uint8Array(2 * (end - start));
  return { architecture, weights: { tensors, read } };
}

function cacheOf(stored = new Map<string, string>()): TuningCache & { stored: Map<string, string> } {
  return { stored, get: async (key) => stored.get(key), set: async (key, to) => stored.set(key, to) };
}

/** `subgroup16x32` takes a fifth less than the rest, `tile128x64` a third, `wideSplit1x4` 2%, and `half64x64` next to nothing. */
function milliseconds(kernel: string): number {
  if (/"rowBlocks":4.*"shuffles"/.test(kernel)) return 0.08;
  if (kernel.includes('"down":16')) return 0.067;
  return kernel.includes('"half"') ? 0.01 : /"oneRow":true,"lanes":64/.test(kernel) ? 0.098 : 0.1;
}

async function start(simulation: Simulation, cache: TuningCache = cacheOf(), { width = 384, pinned = 'auto' } = {}) {
  const { gpu, now, shaders } = simulatedCard({ milliseconds, ...simulation });
  vi.spyOn(performance, 'now').mockImplementation(now);
  enableTuning(gpu, cache);
  pinVariants(gpu, pinned);
  const lora = { rank: 8, alpha: 8, rankStabilised: false, targets: PROJECTIONS };
  const workload = { sequenceLength: 64, rollouts: 64, trainingTokens: 256 };
  await Engine.create(gpu, modelOf(width), { lora, seed: 0, workload });
  return {
    choices: gpu.matmulChoices,
    ms: now(),
    wasTimed: [...shaders.keys()].some((name) => name.startsWith('matmul')),
  };
}

const FASTEST: MatmulChoices = {
  some: 'subgroup16x32',
  several: 'subgroup16x32',
  few: 'staged8x32',
  one: 'split1x4',
  many: 'tile128x64',
  backward: 'tile128x64',
};

describe('takes the fastest exact variant of each kind, but not over a default that is nearly as fast', () => {
  it.each([0.5, 16, 100])('by timestamps, where a wait takes %d ms', async (tickMs) => {
    const { choices, ms } = await start({ tickMs, recordingMs: 0.2 * Number(tickMs < 1) });
    expect(choices).toMatchObject(FASTEST);
    expect(ms).toBeLessThan(10_000);
  });

  it.each([0.5, 16, 100])('without them, over as many starts as a wait of %d ms needs', async (tickMs) => {
    const [cache, simulation] = [cacheOf(), { tickMs, features: ['subgroups'] }];
    let last = await start(simulation, cache);
    expect(last.choices.some).toBe('subgroup16x32');
    for (let starts = 1; last.wasTimed && starts < 12; starts++) last = await start(simulation, cache);
    expect(last).toMatchObject({ choices: FASTEST, wasTimed: false });
  });
});

it("times every layer's own weights, with what the engine fuses into them", async () => {
  const spy = vi.spyOn(kernels, 'matmul');
  await start({});
  const decoding = spy.mock.calls.map(([, job]) => job).filter(({ rows, second }) => rows === 64 && second);
  expect(new Set(decoding.map(({ b }) => b.buffer)).size).toBe(4 * LAYERS);
  const kinds = decoding.map(({ b, depth, columns, adapter, hidden }) =>
    [b.dtype, depth, columns, !!adapter, !!hidden].join(),
  );
  expect([...new Set(kinds)]).toEqual([
    'bf16,384,1152,false,false',
    'bf16,384,384,true,false',
    'bf16,384,1024,false,true',
    'bf16,512,384,true,false',
  ]);
});

it('charges a variant for the dispatch that it cannot fuse', async () => {
  const quickTiles = (kernel: string): number => (kernel.startsWith('matmul.tiled') ? 0.08 : 0.1);
  expect((await start({ milliseconds: quickTiles })).choices.some).toBe('staged16x32');
});

it('offers subgroups only where the adapter has them', async () => {
  expect((await start({ features: ['timestamp-query'] })).choices).toMatchObject({
    some: 'staged16x32',
    many: 'tile128x64',
  });
});

it('times an adapter once for each shape of model, and one with no name every time', async () => {
  const cache = cacheOf();
  await start({}, cache);
  expect(await start({}, cache)).toMatchObject({ choices: FASTEST, wasTimed: false });
  expect((await start({}, cache, { width: 480 })).wasTimed).toBe(true);
  expect((await start({ name: 'another card' }, cache)).wasTimed).toBe(true);

  await start({ name: UNNAMED_ADAPTER }, cache);
  expect((await start({ name: UNNAMED_ADAPTER, milliseconds: () => 0.1 }, cache)).choices.many).toBe('tile64x64');
});

it('times nothing where the variants are pinned', async () => {
  const { choices, wasTimed } = await start({}, cacheOf(), { pinned: 'few=split4x4' });
  expect([choices, wasTimed]).toEqual([{ few: 'split4x4' }, false]);
});

it('goes on if the cache fails', async () => {
  const fail = (): Promise<never> => Promise.reject(new Error('full'));
  expect((await start({}, { get: fail, set: fail })).choices).toMatchObject(FASTEST);
});

it.each<[string, Simulation]>([
  ['the timestamps stand still', { stampMs: 1e9 }],
  ['the CPU is slower than the card', { features: [], recordingMs: 0.2 }],
])('keeps the defaults, and caches nothing, where %s', async (_, simulation) => {
  const cache = cacheOf();
  expect([(await start(simulation, cache)).choices, cache.stored.size]).toEqual([{}, 0]);
});

it('keeps the default of a kind one of whose variants the driver rejects', async () => {
  const rejecting = (kernel: string): number => {
    if (kernel.includes('shuffles')) throw new Error('rejected');
    return milliseconds(kernel);
  };
  const { choices } = await start({ milliseconds: rejecting });
  expect([choices.some, choices.many]).toEqual([undefined, 'tile128x64']);
});
