import { describe, expect, it } from 'vitest';
import { openDawn } from '../cli/dawn.ts';
import { defineKernel } from './kernel.ts';
import { testWebGpu } from './testing.ts';
import { requestWebGpu } from './webgpu.ts';

const kernelOf = defineKernel('test', (body: string) => ({
  threads: 1,
  reads: {},
  writes: { out: 'u32' },
  integers: ['n'],
  body,
}));

describe('the device', () => {
  it('keeps writes and dispatches in order, past the size of one submit', async () => {
    const gpu = await testWebGpu();
    const out = gpu.buffer('out', 4);
    const add = (n: number) =>
      gpu.dispatch(kernelOf('out[0] += p.n;'), { buffers: { out }, parameters: { n }, groups: 1, work: 1 });
    add(5);
    gpu.write(out, Uint32Array.of(100));
    for (let n = 1; n <= 3000; n++) add(n);
    expect(new Uint32Array(await gpu.read(out))[0]).toBe(100 + 1500 * 3001);
  });

  it('repeats work from its first call, with firstToken moved either way', async () => {
    const gpu = await testWebGpu();
    const out = gpu.buffer('out', 32);
    const kernel = { ...kernelOf('out[p.firstToken] += p.n;'), integers: ['n', 'firstToken'] };
    let calls = 0;
    const repeat = gpu.repeatable((firstToken) => {
      const parameters = { n: 10 * ++calls, firstToken: firstToken + 1 };
      gpu.dispatch(kernel, { buffers: { out }, parameters, groups: 1, work: 1 });
    });
    for (const firstToken of [2, 5, 0, 5]) repeat(firstToken);
    expect([...new Uint32Array(await gpu.read(out))]).toEqual([0, 10, 0, 10, 0, 0, 20, 0]);
  });

  it('turns a shader error into an exception that shows the line', async () => {
    const gpu = await testWebGpu();
    const out = gpu.buffer('out', 4);
    gpu.dispatch(kernelOf('out[0] = missing;'), { buffers: { out }, parameters: { n: 0 }, groups: 1, work: 1 });
    await expect(gpu.read(out)).rejects.toThrow(/refused a command.*out\[0\] = missing/s);
    await expect(gpu.read(out)).resolves.toBeInstanceOf(ArrayBuffer);
  });

  it('refuses a buffer that it could not bind', async () => {
    const gpu = await testWebGpu();
    expect(() => gpu.buffer('embedding', 2 ** 27 + 16)).toThrow(/"embedding" needs 134217744 bytes.*134217728/);
  });

  it('reports a lost device instead of returning zeros', async () => {
    const gpu = await requestWebGpu(await openDawn());
    const out = gpu.buffer('out', 4);
    gpu.destroy();
    await expect(gpu.read(out)).rejects.toThrow(/device was lost/);
  });
});
