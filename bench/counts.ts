/** The `counts` workload: what a step allocates and asks of the GPU. Nothing is computed, so any size takes seconds. */
import type { Tuning } from '../src/gpu/kernels/matmul/choices.ts';
import type { WebGpu } from '../src/gpu/webgpu.ts';
import { DryGpu, type Tally } from './dry-gpu.ts';
import { leastFlops } from './least-flops.ts';
import { ourStep } from './our-step.ts';
import type { Counts } from './report.ts';
import { REFERENCE_STEP, stepProblem, type StepSize } from './step-problem.ts';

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
];

export async function countStep(
  real: WebGpu,
  { size, gibibytes, inFourBits }: CountedStep,
  tuning: Tuning,
): Promise<Counts> {
  const gpu = new DryGpu(real, tuning);
  const problem = stepProblem(size);
  const { layers } = problem.base.architecture;
  /** The tally at each read-back of a rollout's tokens. */
  const bursts: Tally[] = [];
  const settings = { gpu_memory_gib: gibibytes, load_in_4bit: inFourBits };
  const ours = await ourStep(
    gpu,
    problem,
    ({ phase, done = 0 }) => phase === 'rolling out' && done > 0 && bursts.push({ ...gpu.tally }),
    settings,
  );
  try {
    await ours.step();
    const before = { ...gpu.tally };
    bursts.length = 0;
    await ours.step();
    const { tally } = gpu;
    const least = leastFlops(problem);
    const [first, second, last] = [bursts[0], bursts[1], bursts[bursts.length - 1]];
    return {
      shape: problem.shape + (inFourBits ? ', 4-bit' : ''),
      budgetBytes: gibibytes * 2 ** 30,
      plannedBytes: ours.plan.bytes,
      allocatedBytes: tally.bytes,
      recomputes: ours.plan.recompute,
      flopRatio: (tally.flops - before.flops) / (least.sampling + least.update),
      // The first burst also holds the prompts.
      dispatchesPerLayer: (second.dispatches - first.dispatches) / (second.passes - first.passes) / layers,
      tokensPerReadBack: (last.passes - before.passes) / (last.readBacks - before.readBacks),
      newBuffers: tally.buffers - before.buffers,
      newPipelines: tally.pipelines - before.pipelines,
      newBindGroups: tally.bindGroups - before.bindGroups,
    };
  } finally {
    ours.dispose();
  }
}
