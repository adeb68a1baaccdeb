import { NoAdapterError, type Gpu } from '../gpu/device.ts';
import { tune } from '../gpu/tuning.ts';
import { requestWebGpu, type GpuOptions } from '../gpu/webgpu.ts';
import { withDatabase } from './database.ts';

/** With the kernel variants that are fastest on it. */
export async function browserGpu(options?: GpuOptions): Promise<Gpu> {
  if (!navigator.gpu) throw new NoAdapterError('This browser has no WebGPU.');
  const gpu = await requestWebGpu(navigator.gpu, options);
  await tune(gpu, {
    get: (key) => withDatabase((database) => database.get('tunings', key)),
    set: (key, choices) => withDatabase((database) => database.put('tunings', choices, key)),
  });
  return gpu;
}
