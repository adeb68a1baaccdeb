/** The `prefill` and `decode` workloads: the two halves of rolling out, at the step's size. */
import type { Gpu } from '../src/gpu/device.ts';
import type { Engine } from '../src/model/engine/engine.ts';
import type { Completion, OnProgress } from '../src/model/policy.ts';
import { checkLogprobs, policyFor } from './referee.ts';
import { contenderOn, type Finding } from './report.ts';
import { rolloutPrompts, type StepProblem } from './step-problem.ts';
import { interleavedMedians, ROUNDS, timingOf, type Timing } from './timing.ts';

type Prompts = StepProblem['promptIds'];

function rollOut(policy: Engine, prompts: Prompts, maxTokens: number, onProgress?: OnProgress): Promise<Completion[]> {
  const requests = prompts.map((promptIds, key) => ({ promptIds, key }));
  return policy.rollOut(requests, { temperature: 1, maxTokens, stopIds: [] }, onProgress);
}

async function check(policy: Engine, prompts: Prompts, maxTokens: number): Promise<void> {
  const drawn = await rollOut(policy, prompts, maxTokens);
  const scores = await policy.logprobs(drawn.map((completion, i) => ({ ...completion, promptIds: prompts[i] })));
  checkLogprobs(
    'ours',
    drawn.flatMap(({ logprobs }) => logprobs),
    scores.flatMap(({ logprobs }) => [...logprobs]),
  );
}

/** Every prompt, up to its first token. */
async function prefill(policy: Engine, { promptIds }: StepProblem): Promise<Timing> {
  await check(policy, promptIds, 1);
  const work = async (repeats: number): Promise<void> => {
    for (let i = 0; i < repeats; i++) await rollOut(policy, promptIds, 1);
  };
  return (await interleavedMedians([work]))[0];
}

/** One more token for every rollout. It is timed from the first read-back, when the prompts are done. */
async function decode(policy: Engine, problem: StepProblem): Promise<Timing> {
  const prompts = rolloutPrompts(problem);
  await check(policy, prompts, problem.completionTokens);
  const samples: number[] = [];
  for (let round = 0; round < ROUNDS.least; round++) {
    const marks: { done: number; at: number }[] = [];
    await rollOut(policy, prompts, problem.completionTokens, (done) => marks.push({ done, at: performance.now() }));
    const [first, last] = [marks[0], marks[marks.length - 1]];
    samples.push(((last.at - first.at) * prompts.length) / (last.done - first.done));
  }
  return timingOf(samples);
}

export async function* benchSampling(
  gpu: Gpu,
  workload: 'prefill' | 'decode',
  problem: StepProblem,
): AsyncGenerator<Finding> {
  yield { doing: workload };
  const policy = await policyFor(gpu, problem);
  const timing = await { prefill, decode }[workload](policy, problem).finally(() => policy.dispose());
  yield { result: { workload, shape: problem.shape, contender: contenderOn(gpu), ...timing } };
}
