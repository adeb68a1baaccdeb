/** The `step` and `long-step` workloads: whole GRPO steps (roll out, score, update), ours against the peers'. */
import { messageOf } from '../src/base/errors.ts';
import type { Gpu } from '../src/gpu/device.ts';
import { leastFlops } from './least-flops.ts';
import type { Yardstick } from './matmul.ts';
import { ourStep } from './our-step.ts';
import type { Peer } from './peers/peer.ts';
import { canProfile, profiled } from './profile.ts';
import { checkStep, policyFor } from './referee.ts';
import { contenderOn, type Finding, type Measurement } from './report.ts';
import type { StepContender, StepOutcome, StepProblem } from './step-problem.ts';
import { median, ROUNDS, timingOf } from './timing.ts';

async function timeOf(contender: StepContender): Promise<number> {
  const start = performance.now();
  await contender.step();
  return performance.now() - start;
}

/** The first step of each is checked, and is the warm-up in which pipelines compile. A peer that fails is left out. */
async function* admit(
  gpu: Gpu,
  problem: StepProblem,
  peers: readonly Peer[],
  contenders: StepContender[],
): AsyncGenerator<Finding> {
  const [ours] = contenders;
  const policy = await policyFor(gpu, problem);
  try {
    await checkStep(policy, problem, ours, await ours.step());
    for (const peer of peers) {
      yield { doing: `checking the step of ${peer.name}` };
      let contender: StepContender | undefined;
      try {
        contender = await peer.step(problem);
        await checkStep(policy, problem, contender, await contender.step());
        contenders.push(contender);
      } catch (error) {
        contender?.dispose();
        yield { note: `${peer.name} has no time for the step: ${messageOf(error)}` };
      }
    }
  } finally {
    policy.dispose();
  }
}

/**
 * The contenders one after another, and the referee after each, for a step that leaves room for only one of them. One that is
 * not `ours` may fail, and gets a note.
 */
export async function* benchApart(
  gpu: Gpu,
  peers: readonly Peer[],
  problem: StepProblem,
  rounds = 1,
): AsyncGenerator<Finding> {
  const { sampling, update } = leastFlops(problem);
  async function timed(peer: Peer): Promise<Measurement> {
    const contender = await peer.step(problem);
    const times: number[] = [];
    let first: StepOutcome;
    try {
      first = await contender.step();
      while (times.length < rounds) times.push(await timeOf(contender));
    } finally {
      contender.dispose();
    }
    const policy = await policyFor(gpu, problem);
    await checkStep(policy, problem, contender, first).finally(() => policy.dispose());
    return {
      workload: 'step',
      shape: problem.shape,
      contender: contender.name,
      ...timingOf(times),
      flops: sampling + update,
    };
  }
  for (const peer of peers.filter(({ isLlamaOnly }) => !isLlamaOnly || problem.base.architecture.family === 'llama')) {
    yield { doing: `the step of ${peer.name}: ${problem.shape}` };
    yield await timed(peer).then(
      (result) => ({ result }),
      (error: unknown) => ({
        note: `${peer.name} has no time for the step: ${messageOf(error)}`,
        isFailure: peer.name === contenderOn(gpu),
      }),
    );
  }
}

/** The yardstick is timed straight after each of our updates, since a machine's speed drifts over minutes. */
export async function* benchStep(
  gpu: Gpu,
  peers: readonly Peer[],
  problem: StepProblem,
  yardstick?: Yardstick,
  rounds = ROUNDS.least,
): AsyncGenerator<Finding> {
  const { shape } = problem;
  const flops = leastFlops(problem);
  let sampledAt = 0;
  yield { doing: 'checking our step' };
  const ours = await ourStep(gpu, problem, ({ phase }) => phase === 'rolling out' && (sampledAt = performance.now()));
  const contenders: StepContender[] = [ours];
  try {
    yield* admit(gpu, problem, peers, contenders);
    const times = contenders.map((): number[] => []);
    const updates: number[] = [];
    const shares: number[] = [];
    for (let round = 1; round <= rounds; round++) {
      for (const [index, contender] of contenders.entries()) {
        yield { doing: `step ${round} of ${rounds}: ${contender.name}` };
        times[index].push(await timeOf(contender));
        if (contender !== ours) continue;
        const ms = performance.now() - sampledAt;
        updates.push(ms);
        if (yardstick) shares.push(flops.update / ms / (await yardstick()));
      }
    }
    for (const [index, { name }] of contenders.entries()) {
      const timing = timingOf(times[index]);
      yield { result: { workload: 'step', shape, contender: name, ...timing, flops: flops.sampling + flops.update } };
    }
    const update = { ...timingOf(updates), flops: flops.update, shareOfBestMatmul: yardstick && median(shares) };
    yield { result: { workload: 'update', shape, contender: ours.name, ...update } };
    if (canProfile(gpu)) yield { profile: await profiled(gpu, () => ours.step()) };
    else yield { note: 'This adapter has no timestamp queries, so there is no profile.' };
  } finally {
    for (const contender of contenders) contender.dispose();
  }
}
