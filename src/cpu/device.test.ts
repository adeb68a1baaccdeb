import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { nodeCpu } from '../cli/cpu.ts';
import { attentionCheck } from '../gpu/checks/attention.ts';
import { KERNEL_CHECKS } from '../gpu/checks/index.ts';
import { chooseDevice, GpuError, NoAdapterError, OutOfMemoryError, usingGpu, type Gpu } from '../gpu/device.ts';
import { matmul } from '../gpu/kernels/matmul.ts';
import { swap } from '../gpu/kernels/swap.ts';
import { view } from '../gpu/view.ts';
import { Allocator } from '../model/engine/allocator.ts';
import { RunWorkspace, SMALL_RUN } from '../runs/testing.ts';

const GIB = 2 ** 30;
const workspace = new RunWorkspace();

it('passes every kernel check with plain SIMD too, on three threads', () =>
  usingGpu(nodeCpu({ mayFuse: false, threads: 3 }), async (cpu) => {
    expect(cpu.adapter.name).toBe('WebAssembly SIMD');
    for (const { name, run } of KERNEL_CHECKS) await expect(run(cpu), name).resolves.toBeUndefined();
  }));

it('multiplies across slabs and blocks, where the second product starts within a slab', () =>
  usingGpu(nodeCpu({ threads: 2 }), async (cpu) => {
    const [rows, columns, depth, depth2] = [401, 20, 620, 340];
    const whole = (count: number, seed: number) =>
      Float32Array.from({ length: count }, (_, i) => ((i * seed) % 11) - 5);
    const [a, b, a2, b2] = [
      whole(rows * depth, 3),
      whole(columns * depth, 5),
      whole(rows * depth2, 7),
      whole(columns * depth2, 2),
    ];
    const matrix = (data: Float32Array, width: number) => view(cpu.upload('operand', data), width);
    const c = matrix(new Float32Array(rows * columns).fill(1), columns);
    const second = { a: matrix(a2, depth2), b: matrix(b2, depth2), depth: depth2 };
    matmul(cpu, {
      layout: 'nt',
      rows,
      columns,
      depth,
      a: matrix(a, depth),
      b: matrix(b, depth),
      c,
      second,
      accumulate: true,
    });
    const dot = (x: Float32Array, y: Float32Array, length: number, at: number): number =>
      x
        .subarray(Math.floor(at / columns) * length)
        .subarray(0, length)
        .reduce((sum, value, k) => sum + value * y[(at % columns) * length + k], 0);
    const expected = Float32Array.from(
      { length: rows * columns },
      (_, at) => 1 + dot(a, b, depth, at) + dot(a2, b2, depth2, at),
    );
    expect(new Float32Array(await cpu.read(c.buffer))).toEqual(expected);
  }));

it("attends with the widest head that a thread's scratch holds, and refuses a wider one", () =>
  usingGpu(nodeCpu({ threads: 2 }), async (cpu) => {
    const attend = (headWidth: number) =>
      attentionCheck({ heads: 2, kvHeads: 1, headWidth }, [
        [30, -1],
        [9, 0],
      ]).run(cpu);
    await attend(1024);
    await expect(attend(1088)).rejects.toThrow('head_dim: 1088 is not supported on the CPU');
  }));

describe('a run', () => {
  const config = { ...SMALL_RUN, per_device_train_batch_size: 64, max_steps: 3, save_steps: 1 };

  it.each([
    ['starter', { beta: 0.1, top_p: 0.9 }],
    ['starter-evo-pi', { evo_judge_check: false }],
  ])('of %s is the same to the bit on any number of threads', async (preset, more) => {
    for (const threads of [1, 2, 5])
      await workspace.train(
        `${preset}-${threads}`,
        { preset, config: { ...config, ...more } },
        { requestGpu: () => nodeCpu({ threads }) },
      );
    workspace.expectSameRun(`${preset}-2`, `${preset}-1`);
    workspace.expectSameRun(`${preset}-5`, `${preset}-1`);
  });

  it('goes on on WebGPU, and back, with the same rollouts and nearly the same gradients', async () => {
    const small = { ...config, per_device_train_batch_size: 8 };
    await workspace.train('straight', { preset: 'starter', config: { ...small, device: 'cpu' } });
    await workspace.interrupt('moved', 1, { preset: 'starter', config: { ...small, device: 'cpu' } });
    await workspace.interrupt('moved', 2, { resume: true, config: { device: 'webgpu' } });
    await workspace.train('moved', { resume: true, config: { device: 'cpu' } });

    const [moved, straight] = ['moved', 'straight'].map((run) => workspace.jsonl(`${run}/metrics.jsonl`).slice(1));
    expect(moved.map(({ grad_norm }) => grad_norm)).toEqual(
      straight.map(({ grad_norm }) => expect.closeTo(grad_norm, 3)),
    );
    expect(workspace.rollouts('moved').map(({ text }) => text)).toEqual(
      workspace.rollouts('straight').map(({ text }) => text),
    );
    expect(workspace.text('moved/run.json')).toContain('The device, the kernels or the memory plan has changed');
  });
});

describe('memory', () => {
  it('gives zeros again where a buffer was freed, and keeps a write within its buffer', () =>
    usingGpu(nodeCpu(), async (cpu) => {
      cpu.free(cpu.upload('first', new Uint32Array(100).fill(7)));
      const buffer = cpu.buffer('second', 1000);
      expect(new Set(new Uint32Array(await cpu.read(buffer)))).toEqual(new Set([0]));
      expect(() => cpu.write(buffer, new Uint32Array(4), buffer.size - 8)).toThrow(GpuError);
    }));

  it('works above 2 GiB, on every thread, and runs out at 4', () =>
    usingGpu(nodeCpu({ threads: 2 }), async (cpu) => {
      for (let i = 0; i < 3; i++) cpu.buffer('untouched', GIB);
      const [ones, twos] = [1, 2].map((value) => cpu.upload('high', new Float32Array(512 * 512).fill(value)));
      const c = view(cpu.buffer('product', ones.size), 512);
      swap(cpu, ones, twos);
      matmul(cpu, { layout: 'nn', rows: 512, columns: 512, depth: 512, a: view(ones, 512), b: view(ones, 512), c });
      expect(new Set(new Float32Array(await cpu.read(c.buffer)))).toEqual(new Set([4 * 512]));
      expect(() => cpu.buffer('too much', GIB)).toThrow(OutOfMemoryError);
    }));

  it("that has no room for a roomier buffer leaves the old one its owner's", () =>
    usingGpu(nodeCpu(), async (cpu) => {
      const allocator = new Allocator(cpu);
      const kept = allocator.words('kept', 4);
      expect(() => allocator.atLeast(kept, GIB)).toThrow(OutOfMemoryError);
      const other = cpu.buffer('other', 16);
      cpu.write(kept, Uint32Array.of(1, 2, 3, 4));
      expect([...new Uint32Array(await cpu.read(other))]).toEqual([0, 0, 0, 0]);
    }));

  it('is given back by a destroyed device, to which something still refers', async () => {
    const cpu = await nodeCpu({ threads: 2 });
    cpu.clear(cpu.buffer('touched', GIB / 4));
    const held = process.memoryUsage.rss();
    cpu.destroy();
    await expect.poll(() => held - process.memoryUsage.rss(), { timeout: 10_000 }).toBeGreaterThan(GIB / 8);
    await expect(cpu.finish()).rejects.toThrow('it was destroyed');
  });

  it('is smaller on a machine that cannot reserve 4 GiB, and says so if it can reserve none', async () => {
    const { Memory } = WebAssembly;
    let mostPages = 2 ** 14;
    const limited = vi.spyOn(WebAssembly, 'Memory').mockImplementation(function (wanted) {
      if (wanted.maximum! > mostPages) throw new RangeError('Out of memory');
      return new Memory(wanted);
    });
    onTestFinished(() => limited.mockRestore());
    await usingGpu(nodeCpu({ threads: 2 }), async (cpu) => {
      expect(cpu.addressableBytes / GIB).toBeCloseTo(0.97);
      cpu.buffer('all of it', cpu.addressableBytes);
      expect(() => cpu.buffer('too much', GIB / 16)).toThrow(OutOfMemoryError);
      await KERNEL_CHECKS[0].run(cpu);
    });
    mostPages = 0;
    await expect(nodeCpu()).rejects.toThrow(/could not reserve memory .* Out of memory/);
  });

  it('is too small for a model: the refusal has the numbers, and comes before its weights are read', async () => {
    const shape = {
      model_type: 'llama',
      vocab_size: 32_000,
      hidden_size: 2560,
      intermediate_size: 8192,
      num_hidden_layers: 28,
      num_attention_heads: 20,
    };
    workspace.write('large/config.json', JSON.stringify(shape));
    const config = {
      model_name_or_path: workspace.path('large'),
      dataset_name: 'starter',
      use_peft: true,
      gpu_memory_gib: 16,
      device: 'cpu',
    };
    await expect(workspace.train('large-run', { config })).rejects.toThrow(
      /needs at least [5-9]\.\d+ GiB of memory .* WebAssembly has room for 3\.97 GiB.*load_in_4bit/,
    );
  });

  it.each([1, 2])('that a kernel overruns is a lost device, and no hang, with %i threads', (threads) =>
    usingGpu(nodeCpu({ threads }), async (cpu) => {
      const small = view(cpu.buffer('small', 16), 2 ** 20);
      matmul(cpu, { layout: 'nt', rows: 512, columns: 64, depth: 64, a: small, b: small, c: small });
      await expect(cpu.finish()).rejects.toThrow('matmul failed');
      expect((await cpu.lost).message).toContain('matmul failed');
    }),
  );
});

it.each([
  ['auto', 'card', 'card'],
  ['auto', 'software', 'cpu'],
  ['auto', 'none', 'cpu'],
  ['webgpu', 'software', 'software'],
  ['cpu', 'card', 'cpu'],
] as const)('device: %s, where the adapter is %s, takes %s', async (choice, adapter, taken) => {
  const named = (name: string) => Promise.resolve(name as unknown as Gpu);
  const webGpu = (onlyCard: boolean) =>
    adapter === 'none' || (onlyCard && adapter !== 'card') ? Promise.reject(new NoAdapterError()) : named(adapter);
  expect(await chooseDevice(choice, { webGpu, cpu: () => named('cpu') })).toBe(taken);
});
