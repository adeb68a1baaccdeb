import { beforeAll, describe, expect, it } from 'vitest';
import { provideNavigatorGpu } from '../src/cli/dawn.ts';
import { testWebGpu } from '../src/gpu/testing.ts';
import { PEERS } from './benchmark.ts';
import { checkContender, matmulProblem } from './matmul-problem.ts';
import { benchMatmul } from './matmul.ts';
import { ourStep } from './our-step.ts';
import type { Peer } from './peers/peer.ts';
import { peakOf } from './peak.ts';
import { checkStep, policyFor } from './referee.ts';
import { EMPTY_REPORT, type Finding, type Measurement, type Report } from './report.ts';
import { benchSampling } from './sampling.ts';
import { benchApart, benchStep } from './step.ts';
import { reportText } from './tables.ts';
import { tinyStep } from './testing.ts';
import { interleavedMedians } from './timing.ts';

async function resultsOf(findings: AsyncIterable<Finding>): Promise<string[]> {
  const lines: string[] = [];
  for await (const finding of findings) {
    if ('note' in finding && !finding.note.includes('timestamp')) lines.push(finding.note);
    if ('result' in finding && finding.result.ms > 0)
      lines.push(`${finding.result.workload} ${finding.result.contender}`);
  }
  return lines;
}

it('takes turns, repeats quick work, and is not moved by one slow sample', async () => {
  let clock = 0;
  let turns = '';
  const contender = (name: string, cost: number) => async (repeats: number) => {
    turns += name;
    clock += cost * repeats + (turns.length === 5 ? 500 : 0);
  };
  expect(await interleavedMedians([contender('a', 30), contender('b', 200)], { now: () => clock })).toEqual([
    { ms: 30, samples: 5 },
    { ms: 200, samples: 5 },
  ]);
  expect(turns).toBe(`aaab${'ab'.repeat(4)}`);
});

it.each([0.03, NaN])('gives no time to a matmul with one element off by %d', async (error) => {
  const problem = matmulProblem({ rows: 3, depth: 2, columns: 4, transposed: false });
  const { x, w } = problem;
  const values = Float32Array.from(
    { length: 12 },
    (_, i) => x[2 * (i >> 2)] * w[2 * (i % 4)] + x[2 * (i >> 2) + 1] * w[2 * (i % 4) + 1],
  );
  const contender = { name: 'sloppy', run: async () => {}, result: async () => values, dispose() {} };
  await checkContender(contender, problem);
  values[11] += error;
  await expect(checkContender(contender, problem)).rejects.toThrow("sloppy's matmul is wrong in row 2");
});

it('gives no time to a step that samples or differentiates wrongly', async () => {
  const [gpu, problem] = [await testWebGpu(), tinyStep()];
  const [ours, policy] = [await ourStep(gpu, problem, () => {}), await policyFor(gpu, problem)];
  const outcome = await ours.step();
  await checkStep(policy, problem, ours, outcome);
  await expect(checkStep(policy, problem, ours, { ...outcome, gradNorm: outcome.gradNorm * 1.01 })).rejects.toThrow(
    'gradient of norm',
  );
  const logprobs = outcome.logprobs.with(1, outcome.logprobs[1].with(2, 0));
  await expect(checkStep(policy, problem, ours, { ...outcome, logprobs })).rejects.toThrow('sampled token');
  for (const each of [ours, policy]) each.dispose();
});

describe('every contender passes its check, and is timed', () => {
  const peers: Peer[] = [];
  beforeAll(async () => {
    await provideNavigatorGpu();
    for (const start of Object.values(PEERS)) peers.push(await start());
  });

  it.each([false, true])('matmul, transposed: %s', async (transposed) => {
    const results = await resultsOf(
      benchMatmul(await testWebGpu(), peers, [{ rows: 20, depth: 64, columns: 48, transposed }]),
    );
    expect(results).toEqual(['matmul ours', 'matmul ours-bf16', 'matmul tfjs', 'matmul jax-js']);
  });

  it('but a peer with a wrong product gets a note instead', async () => {
    const wrong = { name: 'idle', run: async () => undefined, result: async () => new Float32Array(32), dispose() {} };
    const peer = { ...peers[0], name: 'idle', matmul: async () => wrong };
    const findings = [];
    for await (const each of benchMatmul(
      await testWebGpu(),
      [peer],
      [{ rows: 4, depth: 8, columns: 8, transposed: false }],
    ))
      findings.push('note' in each ? each.note : 'result' in each && each.result.contender);
    expect(findings.filter(Boolean)).toEqual([expect.stringContaining("idle's matmul is wrong"), 'ours', 'ours-bf16']);
  });

  it('step', async () => {
    const results = await resultsOf(benchStep(await testWebGpu(), peers, tinyStep()));
    expect(results).toEqual(['step ours', 'step tfjs', 'step jax-js', 'update ours']);
  });

  it('a Qwen3 step, one after another, without those that have only Llama or are wrong', async () => {
    const [gpu, problem] = [await testWebGpu(), tinyStep('Qwen/Qwen3-0.6B')];
    const ours: Peer = { name: 'ours', step: (given) => ourStep(gpu, given, () => {}) };
    const wrong: Peer = {
      name: 'wrong',
      step: (given) => ours.step({ ...given, promptIds: given.promptIds.toReversed() }),
    };
    expect(await resultsOf(benchApart(gpu, [ours, wrong, ...peers], problem))).toEqual([
      'step ours',
      expect.stringMatching(/^wrong has no time for the step: .* sampled token/),
    ]);
  });

  it.each(['prefill', 'decode'] as const)('%s', async (workload) => {
    const problem = { ...tinyStep(), completionTokens: 10 };
    expect(await resultsOf(benchSampling(await testWebGpu(), workload, problem))).toEqual([`${workload} ours`]);
  });
});

it('measures a peak, whose sums it has checked', async () => {
  expect(await peakOf(await testWebGpu())).toBeGreaterThan(0);
});

it('sums up the ratios to the better peer by their geometric mean', () => {
  const results = (shape: string, times: Record<string, number>): Measurement[] =>
    Object.entries(times).map(([contender, ms]) => ({ workload: 'matmul', shape, contender, ms, samples: 3 }));
  const report: Report = {
    ...EMPTY_REPORT,
    results: [
      ...results('s', { ours: 1, tfjs: 2, 'jax-js': 9 }),
      ...results('l', { ours: 10, tfjs: 99, 'jax-js': 80 }),
    ],
  };
  expect(reportText(report)).toContain(
    'Ours is 4 times as fast as the better peer, as the geometric mean; the lowest ratio is 2.',
  );
});
