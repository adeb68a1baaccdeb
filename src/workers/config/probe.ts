import { measureSpeed, type Speed } from '../../runs/estimate/speed.ts';
import { requestGpu } from '../../gpu/device.ts';

/** On a device of its own, which it gives back. */
export async function probeSpeed(): Promise<Speed> {
  const gpu = await requestGpu(navigator.gpu);
  try {
    return await measureSpeed(gpu);
  } finally {
    gpu.destroy();
  }
}
