import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import { usingGpu, type Gpu } from '../gpu/device.ts';
import { tune, type TuningCache } from '../gpu/tuning.ts';
import { requestWebGpu, type GpuOptions } from '../gpu/webgpu.ts';
import { openDawn } from './dawn.ts';
import { cachePath } from './paths.ts';
import { say } from './terminal.ts';

function tuningFile(): TuningCache {
  const path = cachePath('tuning-v1.json');
  const read = async (): Promise<Record<string, string>> =>
    z.record(z.string(), z.string()).parse(JSON.parse(await readFile(path, 'utf8')));
  return {
    get: async (key) => (await read())[key],
    async set(key, choices) {
      const others = await read().catch(() => ({}));
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, JSON.stringify({ ...others, [key]: choices }));
    },
  };
}

/** Names the adapter, so that nobody lands on a software one unawares. */
export async function namedGpu(options?: GpuOptions): Promise<Gpu> {
  const gpu = await requestWebGpu(await openDawn(), options);
  const { name, software } = gpu.adapter;
  say(`Adapter: ${name}${software ? '. This is a software adapter: it runs on the CPU, far slower than a GPU' : ''}.`);
  await tune(gpu, tuningFile());
  return gpu;
}

export function withGpu<Result>(work: (gpu: Gpu) => Promise<Result>): Promise<Result> {
  return usingGpu(namedGpu(), work);
}
