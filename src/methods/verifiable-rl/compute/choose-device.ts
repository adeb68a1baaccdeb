/** Finds the backend that trains networks of a given size faster. */
import * as tf from '@tensorflow/tfjs';
import type { VerifiableRLConfig } from '../config.ts';
import { ConfigError } from '../errors.ts';
import type { SlotLayout } from '../slots.ts';
import type { DeviceChoice } from '../types.ts';
import { parameterCount, widthsOf, type Widths } from '../weights.ts';
import { openDevice, type Device } from './device.ts';
import { Optimiser } from './optimiser.ts';

/**
 * Under this many weights times rows, the CPU ends a training step in a few milliseconds, which is what a GPU's
 * dispatches alone take. Nothing is timed there, so small runs repeat exactly.
 */
const LEAST_WORK_FOR_GPU = 2 ** 21;
const TIMED_STEPS = 3;

async function secondsToTrain(device: Device, widths: Widths, rows: number): Promise<number> {
  const optimiser = new Optimiser(device, widths, new Float32Array(parameterCount(widths)).fill(0.01));
  const states = new Float32Array(rows * widths[0]).fill(1);
  const train = async (steps: number): Promise<void> => {
    for (let step = 0; step < steps; step++)
      optimiser.step(states, (logits) => tf.sigmoid(logits), { rate: 0, clip: 1 });
    await device.read(() => [tf.slice(optimiser.network.weights, 0, 1)]);
  };
  try {
    // The first step compiles.
    await train(1);
    const began = performance.now();
    await train(TIMED_STEPS);
    return (performance.now() - began) / 1000;
  } finally {
    optimiser.dispose();
  }
}

export async function chooseDevice(
  choice: DeviceChoice,
  layout: SlotLayout,
  config: VerifiableRLConfig,
): Promise<Device> {
  const cpu = (await openDevice('cpu'))!;
  const { policy, classifier } = widthsOf(layout, config);
  const [{ widths, rows, work }] = [
    { widths: policy, rows: config.policy_batch },
    { widths: classifier, rows: config.clf_batch },
  ]
    .map((step) => ({ ...step, work: step.rows * parameterCount(step.widths) }))
    .sort((a, b) => b.work - a.work);
  if (choice === 'cpu' || (choice === 'auto' && work < LEAST_WORK_FOR_GPU)) return cpu;

  const gpu = await openDevice('webgpu');
  if (choice === 'webgpu' && !gpu) throw new ConfigError('device is webgpu, and there is no WebGPU adapter. Use auto.');
  if (!gpu || choice === 'webgpu') return gpu ?? cpu;
  return (await secondsToTrain(gpu, widths, rows)) < (await secondsToTrain(cpu, widths, rows)) ? gpu : cpu;
}
