/** The `counts` workload: what a step allocates and asks of a graphics card. Nothing is computed, so any size takes seconds. */
import { CountingGpu } from './counting-gpu.ts';
import { leastFlops } from './least-flops.ts';
import { ourStep } from './our-step.ts';
import type { Counts } from './report.ts';
import { LONG_STEP, REFERENCE_STEP, stepProblem, type StepSize } from './step-problem.ts';

export interface CountedStep {
  readonly size: StepSize;
  readonly gibibytes: number;
  readonly inFourBits?: boolean;
}

export const COUNTED_STEPS: readonly CountedStep[] = [
  { size: REFERENCE_STEP, gibibytes: 2 },
  { size: REFERENCE_STEP, gibibytes: 1 },
  { size: { ...REFERENCE_STEP, model: 'Qwen/Qwen2.5-0.5B-Instruct' }, gibibytes: 2 },
  { size: { ...REFERENCE_STEP, model: 'Qwen/Qwen3-1.7B' }, gibibytes: 3, inFourBits: true },
  { size: { ...REFERENCE_STEP, model: 'google/gemma-3-270m-it' }, gibibytes: 2 },
  { size: { ...REFERENCE_STEP, model: 'LiquidAI/LFM2-350M' }, gibibytes: 2 },
  { size: LONG_STEP, gibibytes: 2 },
  { size: LONG_STEP, gibibytes: 6 },
];

/** Of a run's second step. WebGPU's constants must be there, which on Node they are once Dawn is open. */
export async function countStep({ size, gibibytes, inFourBits }: CountedStep): Promise<Counts> {
  const gpu = new CountingGpu();
  const problem = stepProblem(size);
  const ours = await ourStep(gpu, problem, () => undefined, { gpu_memory_gib: gibibytes, load_in_4bit: inFourBits });
  try {
    await ours.step();
    gpu.counter.startAgain();
    await ours.step();
    const { flops, decodeDispatches, decodeReadBacks, buffers, pipelines, bindGroups, ...counts } = gpu.counter.tally;
    const least = leastFlops(problem);
    return {
      shape: problem.shape + (inFourBits ? ', 4-bit' : ''),
      budgetBytes: gibibytes * 2 ** 30,
      plannedBytes: ours.plan.bytes,
      allocatedBytes: gpu.counter.bytes,
      recomputes: ours.plan.recompute,
      flopRatio: flops / (least.sampling + least.update),
      dispatchesPerLayer: decodeDispatches / counts.decodePasses / problem.base.architecture.layers,
      tokensPerReadBack: counts.decodePasses / decodeReadBacks,
      ...counts,
      newBuffers: buffers,
      newPipelines: pipelines,
      newBindGroups: bindGroups,
    };
  } finally {
    ours.dispose();
  }
}
