/** The devices of a browser. */
import type { Cpu } from '../cpu/device.ts';
import type { Helper, HelperSetUp } from '../cpu/helper.ts';
import { chooseDevice, NoAdapterError, type DeviceChoice, type Gpu } from '../gpu/device.ts';
import { enableTuning } from '../gpu/tuning.ts';
import { requestWebGpu, type GpuOptions, type WebGpu } from '../gpu/webgpu.ts';
import { cpuThreads } from './cpu-threads.ts';
import { withDatabase } from './database.ts';

export async function browserWebGpu(options?: GpuOptions): Promise<WebGpu> {
  if (!navigator.gpu) throw new NoAdapterError('This browser has no WebGPU. Set device to auto, to use the CPU.');
  const gpu = await requestWebGpu(navigator.gpu, options);
  const { deviceMemory } = navigator as { deviceMemory?: number };
  if (deviceMemory) gpu.machineBytes = deviceMemory * 2 ** 30;
  enableTuning(gpu, {
    get: (key) => withDatabase((database) => database.get('tunings', key)),
    set: (key, choice) => withDatabase((database) => database.put('tunings', choice, key)),
  });
  return gpu;
}

function startHelper(setUp: HelperSetUp): Helper {
  const worker = new Worker(new URL('./helper.worker.ts', import.meta.url), { type: 'module', name: 'helper' });
  worker.postMessage(setUp);
  const ready = new Promise((resolve, reject) => {
    worker.onmessage = resolve;
    worker.onerror = ({ message }) => reject(new Error(message || 'its script could not be loaded'));
  });
  return { ready, terminate: () => worker.terminate() };
}

export async function browserCpu(threads = cpuThreads()): Promise<Cpu> {
  return (await import('../cpu/device.ts')).openCpu({ threads, startHelper });
}

export function browserGpu(choice: DeviceChoice = 'auto'): Promise<Gpu> {
  return chooseDevice(choice, { webGpu: (onlyCard) => browserWebGpu({ onlyCard }), cpu: () => browserCpu() });
}
