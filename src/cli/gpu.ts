import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { totalmem } from 'node:os';
import { dirname } from 'node:path';
import { z } from 'zod';
import { InputError } from '../base/errors.ts';
import {
  chooseDevice,
  NoAdapterError,
  usingGpu,
  type DeviceChoice,
  type Gpu,
  type TuningCache,
} from '../gpu/device.ts';
import { enableTuning } from '../gpu/tuning.ts';
import { requestWebGpu, type GpuOptions, type WebGpu } from '../gpu/webgpu.ts';
import { nodeCpu } from './cpu.ts';
import { openDawn } from './dawn.ts';
import { cachePath } from './paths.ts';
import { say } from './terminal.ts';

function tuningFile(): TuningCache {
  const path = cachePath('tuning-v2.json');
  const read = async (): Promise<Record<string, string>> =>
    z.record(z.string(), z.string()).parse(JSON.parse(await readFile(path, 'utf8')));
  return {
    get: async (key) => (await read())[key],
    async set(key, choice) {
      const others = await read().catch(() => ({}));
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, JSON.stringify({ ...others, [key]: choice }));
    },
  };
}

export async function nodeWebGpu(options: GpuOptions = {}): Promise<WebGpu> {
  const gpu = await requestWebGpu(await openDawn(options.onlyCard), options);
  gpu.machineBytes = totalmem();
  const { name, software } = gpu.adapter;
  say(`Adapter: ${name}${software ? '. This is a software adapter: device: cpu is several times as fast' : ''}.`);
  enableTuning(gpu, tuningFile());
  return gpu;
}

/** Names the device, and says why it is no card, so that nobody lands on the CPU unawares. */
export function namedGpu(choice: DeviceChoice = 'auto'): Promise<Gpu> {
  let why = '';
  return chooseDevice(choice, {
    webGpu: (onlyCard) =>
      nodeWebGpu({ onlyCard }).catch((error: unknown) => {
        if (!onlyCard || !(error instanceof InputError || error instanceof NoAdapterError)) throw error;
        why = ` No graphics card was found. ${error.message.split('\n')[0]}`;
        throw new NoAdapterError(error.message);
      }),
    async cpu() {
      const cpu = await nodeCpu();
      say(
        `Device: the CPU, with ${cpu.adapter.name}, on ${cpu.threads} ${cpu.threads > 1 ? 'threads' : 'thread'}.${why}`,
      );
      return cpu;
    },
  });
}

export function withGpu<Result>(work: (gpu: Gpu) => Promise<Result>): Promise<Result> {
  return usingGpu(namedGpu(), work);
}
