/**
 * The CPU's time to record a decoded token of the reference step, with a card's kernels. The commands go through the real
 * WebGPU, but nothing is submitted or waited for, so any adapter will do. scripts/time-recording.ts runs it in Chromium.
 */
import { requestWebGpu } from '../src/gpu/webgpu.ts';
import { policyFor } from './referee.ts';
import { REFERENCE_STEP, rolloutPrompts, stepProblem } from './step-problem.ts';

/** A pipeline costs the same to bind whatever it does, and a software adapter takes minutes to compile the real ones. */
const EMPTY_SHADER = '@compute @workgroup_size(1) fn main() {}';

/** Gives a function that rolls out once, and returns the milliseconds a token of each burst. */
export async function recorder(entry: GPU): Promise<() => Promise<number[]>> {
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
    const marks: { done: number; at: number }[] = [];
    const sampling = { temperature: 1, maxTokens: problem.completionTokens, stopIds: [] };
    await policy.rollOut(requests, sampling, (done) => marks.push({ done, at: performance.now() }));
    await gpu.finish();
    // The first interval has the prompts, and the last records nothing where bursts are queued ahead.
    return marks.slice(1, -1).map(({ done, at }, i) => ((at - marks[i].at) * requests.length) / (done - marks[i].done));
  };
}
