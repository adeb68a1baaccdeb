/**
 * Checks what a contender sampled and the gradient that it took, by scoring the same tokens with our training kernels.
 * Our sampler shares few dispatches with those, and the peers share none, so every agreement vouches for both sides.
 */
import { sum } from '../src/base/statistics.ts';
import type { Gpu } from '../src/gpu/device.ts';
import { Engine } from '../src/model/engine/engine.ts';
import {
  logprobGradientsOf,
  LORA,
  rolloutPrompts,
  type StepContender,
  type StepOutcome,
  type StepProblem,
} from './step-problem.ts';

/** In nats, and as a share of the gradient's norm. */
const TOLERANCE = { f32: 2e-3, half: 0.1 };

/** With the problem's weights. */
export async function policyFor(gpu: Gpu, problem: StepProblem): Promise<Engine> {
  const { base, adapter, prompts, rolloutsPerPrompt, promptTokens, completionTokens } = problem;
  const [sequenceLength, rollouts] = [promptTokens + completionTokens, prompts * rolloutsPerPrompt];
  const workload = { sequenceLength, rollouts, trainingTokens: sequenceLength * rollouts };
  const policy = await Engine.create(gpu, base, { lora: LORA, seed: 0, workload });
  await policy.load(adapter);
  return policy;
}

export function checkLogprobs(
  name: string,
  given: readonly number[],
  expected: readonly number[],
  tolerance = TOLERANCE.f32,
): void {
  const wrong = expected.findIndex((value, i) => !(Math.abs(given[i] - value) <= tolerance));
  if (wrong >= 0) throw new Error(`${name} sampled token ${wrong} at ${given[wrong]} nats, and not ${expected[wrong]}`);
}

export async function checkStep(
  policy: Engine,
  problem: StepProblem,
  { name, isHalfPrecision }: Pick<StepContender, 'name' | 'isHalfPrecision'>,
  { completionIds, logprobs, gradNorm }: StepOutcome,
): Promise<void> {
  const tolerance = isHalfPrecision ? TOLERANCE.half : TOLERANCE.f32;
  const sequences = rolloutPrompts(problem).map((promptIds, i) => ({
    promptIds,
    completionIds: completionIds[i] ?? [],
  }));
  if (sequences.some((sequence) => sequence.completionIds.length !== problem.completionTokens)) {
    throw new Error(`${name} did not sample every token`);
  }
  const gradients = logprobGradientsOf(problem, completionIds);
  policy.optimizer.reset();
  const scores = await policy.accumulateGradients(sequences, {
    readsLogprobs: false,
    gradients: (rollout, own) => ({ logprobs: own.map(() => gradients[rollout]) }),
  });
  checkLogprobs(
    name,
    logprobs.flat(),
    scores.flatMap((each) => [...each.logprobs]),
    tolerance,
  );
  const squares = [...(await policy.gradients()).values()].map(({ data }) => data.reduce((all, x) => all + x * x, 0));
  const expected = Math.sqrt(sum(squares));
  if (!(Math.abs(gradNorm / expected - 1) <= tolerance)) {
    throw new Error(`${name} has a gradient of norm ${gradNorm}, and not ${expected}`);
  }
}
