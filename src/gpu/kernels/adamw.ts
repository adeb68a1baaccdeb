/** One AdamW step over a whole buffer of parameters, as torch.optim.AdamW takes it. */
import type { Gpu } from '../device.ts';
import { defineKernel, ELEMENT_THREADS, elementGrid } from '../kernel.ts';
import type { DeviceBuffer } from '../view.ts';

export interface AdamSettings {
  readonly learningRate: number;
  readonly beta1: number;
  readonly beta2: number;
  readonly epsilon: number;
  readonly weightDecay: number;
}

export interface AdamStep extends AdamSettings {
  /** From 1. */
  readonly step: number;
  /** Multiplies the gradient first; this is how it is clipped. */
  readonly gradientScale: number;
}

export type AdamBuffers = Readonly<Record<'values' | 'gradients' | 'firstMoments' | 'secondMoments', DeviceBuffer>>;

const kernel = defineKernel('adamw', () => ({
  threads: ELEMENT_THREADS,
  reads: { gradients: 'vec4f' },
  writes: { values: 'vec4f', firstMoments: 'vec4f', secondMoments: 'vec4f' },
  integers: ['quads'],
  floats: ['gradientScale', 'rate1', 'rate2', 'stepSize', 'secondCorrection', 'epsilon', 'kept'],
  body: `
    let i = group * ${ELEMENT_THREADS}u + thread;
    if (i >= p.quads) { return; }
    let gradient = gradients[i] * p.gradientScale;
    let first = firstMoments[i] + p.rate1 * (gradient - firstMoments[i]);
    let second = secondMoments[i] + p.rate2 * (gradient * gradient - secondMoments[i]);
    firstMoments[i] = first;
    secondMoments[i] = second;
    // WGSL's sqrt may go through 1 / sqrt, so it is kept away from 0.
    let size = sqrt(max(second, vec4f(1e-36))) * p.secondCorrection;
    values[i] = values[i] * p.kept - p.stepSize * first / (size + p.epsilon);`,
}));

export function adamw(gpu: Gpu, buffers: AdamBuffers, settings: AdamStep): void {
  const { step, learningRate, beta1, beta2, epsilon, weightDecay, gradientScale } = settings;
  const quads = buffers.values.size / 16;
  gpu.dispatch(kernel(), {
    buffers,
    parameters: {
      quads,
      gradientScale,
      rate1: 1 - beta1,
      rate2: 1 - beta2,
      stepSize: learningRate / (1 - beta1 ** step),
      secondCorrection: 1 / Math.sqrt(1 - beta2 ** step),
      epsilon,
      kept: 1 - learningRate * weightDecay,
    },
    ...elementGrid(quads, 1),
  });
}
