/** Apart from the forecasts, which a first visit needs before it needs any kernel. */
import { usingGpu, type DeviceChoice } from '../../gpu/device.ts';
import { measureSpeed, type Speed } from '../../runs/estimate/speed.ts';
import { browserGpu } from '../browser-gpu.ts';

/** On a device of its own, which it gives back. */
export function probeSpeed(device: DeviceChoice): Promise<Speed> {
  return usingGpu(browserGpu(device), measureSpeed);
}
