/**
 * The CPU's part in decoding the reference step, with a card's kernels. The commands go through the real
 * WebGPU, but nothing is submitted or waited for, so any adapter will do. scripts/time-recording.ts times it in Chromium.
 */
import { requestWebGpu } from '../src/gpu/webgpu.ts';
import { policyFor } from './referee.ts';
import { REFERENCE_STEP, rolloutPrompts, stepProblem } from './step-problem.ts';

/** A pipeline costs the same to bind whatever it does, and a software adapter takes minutes to compile the real ones. */
const EMPTY_SHADER = '@compute @workgroup_size(1) fn main() {}';

/** Gives a function that rolls out once, and returns how many tokens it decoded for each rollout. */
export async function recorder(entry: GPU): Promise<() => Promise<number>> {
  const gpu = await requestWebGpu(entry, { tuning: 'card' });
  const { device } = gpu;
  const [module, write] = [
    device.createShaderModule({ code: EMPTY_SHADER }),
    device.queue.writeBuffer.bind(device.queue),
  ];
  Object.assign(device, { createShaderModule: () => module });
  const idle = (): Promise<void> => Promise.resolve();
  Object.assign(device.queue, { submit: idle, writeBuffer: idle, onSubmittedWorkDone: idle });
  const problem = stepProblem(REFERENCE_STEP);
  const policy = await policyFor(gpu, problem);
  // Only the weights are spared their journey.
  device.queue.writeBuffer = write;
  gpu.read = (buffer, offset = 0, bytes = buffer.size - offset) => Promise.resolve(new ArrayBuffer(bytes));

  const requests = rolloutPrompts(problem).map((promptIds, key) => ({ promptIds, key }));
  return async () => {
    await policy.rollOut(requests, { temperature: 1, maxTokens: problem.completionTokens, stopIds: [] });
    await gpu.finish();
    return problem.completionTokens;
  };
}
