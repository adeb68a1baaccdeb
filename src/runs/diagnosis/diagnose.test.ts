import { describe, expect, test } from 'vitest';
import { EMPTY_LOG, withSteps, type LoggedStep } from '../../base/metric-log.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import { diagnose } from './diagnose.ts';
import type { Finding } from './finding.ts';
import { starterRun, starterSteps } from './testing.ts';

function findingsAt(steps: readonly LoggedStep[], run = starterRun()): Finding[] {
  return diagnose({ ...run, metrics: withSteps(EMPTY_LOG, steps) });
}

/** The steps after which there is any finding. */
function alarms(steps: readonly LoggedStep[], run = starterRun()): number[] {
  let metrics = EMPTY_LOG;
  return steps.flatMap((logged) => {
    metrics = withSteps(metrics, [logged]);
    return diagnose({ ...run, metrics }).length > 0 ? [logged.step] : [];
  });
}

const NO_FORMAT = { 'rewards/format_reward/mean': 0, eval_format_rate: 0 };

const TROUBLES: [string, Record<string, number>, RegExp, Partial<TrainConfig>][] = [
  ['No valid formats', NO_FORMAT, /None of the completions in steps 53 to 60/, { learning_rate: 2e-4 }],
  ['Flat groups', { frac_reward_zero_std: 1 }, /100% of the prompts/, { temperature: 1 }],
  ['Completions are truncated', { 'completions/clipped_ratio': 0.6 }, /60%.* at 32/, { max_completion_length: 64 }],
  ['Entropy collapse', { entropy: 0.02 }, /0.02 .* down from 0.34/, { entropy_coef: 0.03, learning_rate: 3e-4 }],
  [
    'Constant confidences',
    { eval_candidate_confidence_std: 0.004 },
    /only 0.004/,
    { entropy_coef: 0.03, learning_rate: 3e-4 },
  ],
  ['Worse than the constant baseline', { eval_coverage: 0.3 }, /0.30 right.* 0.41/, { sft_steps: 60 }],
  [
    'Confidences are worse than the constant baseline',
    { eval_brier_skill: -0.5 },
    /-0.50/,
    { reward_funcs: ['format', 'accuracy', 'brier'], reward_weights: [1, 2, 6] },
  ],
];

test.each(['starter', 'starter-rlvr', 'starter-grpo'] as const)(
  'a real run of %s raises no alarm at any step',
  (preset) => {
    expect(alarms(starterSteps({}, undefined, preset), starterRun({}, preset))).toEqual([]);
  },
);

describe.each(TROUBLES)('%s', (title, trouble, evidence, changes) => {
  test('is found, alone, with its evidence and a change that leaves the config valid', () => {
    const findings = findingsAt(starterSteps(trouble, [20, 60]));
    expect(findings).toEqual([
      { title, evidence: expect.stringMatching(evidence), advice: expect.any(String), changes },
    ]);
    expect(findings[0].advice).toContain(Object.keys(changes).at(-1));
    expect(starterRun(changes).config).toMatchObject(changes);
  });

  test('shows within ten steps, and clears within ten of passing', () => {
    const steps = alarms(starterSteps(trouble, [20, 40]));
    expect(steps[0]).toBeGreaterThan(20);
    expect(steps[0]).toBeLessThanOrEqual(30);
    expect(steps.at(-1)).toBeGreaterThanOrEqual(40);
    expect(steps.at(-1)).toBeLessThan(50);
  });

  test('is not raised by any one step', () => {
    for (const step of [1, 2, 3, 4, 9, 10, 30, 59, 60]) {
      expect(alarms(starterSteps(trouble, [step, step])), `step ${step}`).toEqual([]);
    }
  });

  test('is not raised by values that were not measured', () => {
    const unmeasured = Object.fromEntries(Object.keys(trouble).map((name) => [name, NaN]));
    expect(alarms(starterSteps(unmeasured, [0, 60]))).toEqual([]);
  });
});

describe('the advice follows the config', () => {
  const changesFor = (trouble: Record<string, number>, config: Partial<TrainConfig>): Partial<TrainConfig> =>
    findingsAt(starterSteps(trouble, [0, 60]), starterRun(config)).at(-1)!.changes;

  test('a model that never had the format needs a warm-up and a grammar, or else the room to finish', () => {
    expect(changesFor(NO_FORMAT, {})).toEqual({ sft_steps: 60, constrained_decoding: true });
    expect(changesFor(NO_FORMAT, { constrained_decoding: true })).toEqual({ max_completion_length: 64 });
    expect(changesFor({ ...NO_FORMAT, 'completions/clipped_ratio': 1 }, {})).toEqual({ max_completion_length: 64 });
  });

  test('flat groups that follow from the format get its remedy', () => {
    expect(changesFor({ ...NO_FORMAT, frac_reward_zero_std: 1 }, {})).toHaveProperty('sft_steps');
  });

  test('confidences that are fixed for each rank are constant, and need a reward if they have none', () => {
    const ungraded = { reward_funcs: ['format', 'accuracy'], reward_weights: [1, 2] };
    expect(changesFor({ eval_candidate_confidence_rank_std: 0 }, ungraded)).toMatchObject({
      reward_funcs: ['format', 'accuracy', 'brier'],
      reward_weights: [1, 2, 1],
    });
  });

  test('confidences that break the sum rule need it off', () => {
    const trouble = { eval_brier_skill: -0.5, eval_candidate_confidence: 0.7 };
    expect(changesFor(trouble, { confidences_sum_to_less_than_1: true })).toEqual({
      confidences_sum_to_less_than_1: false,
    });
  });

  test('under batch scaling, flat groups show as no gradient', () => {
    expect(changesFor({ grad_norm: 0 }, { scale_rewards: 'batch' })).toEqual({ temperature: 1 });
  });
});

test("a paper's method that pays only the user's reward is not held to its tags or confidences", () => {
  const own = { reward_funcs: ['mine'], reward_weights: [1], custom_rewards: { mine: 'const reward = () => 1;' } };
  const troubles = { ...NO_FORMAT, eval_coverage: 0, eval_candidate_confidence_rank_std: 0 };
  expect(alarms(starterSteps(troubles, [0, 60]), starterRun(own))).toEqual([]);
});

test('a missing format is reported before the first step', () => {
  expect(findingsAt(starterSteps(NO_FORMAT, [0, 60]).slice(0, 1))).toMatchObject([{ title: 'No valid formats' }]);
});

test('with one group a step, a few flat steps in a row are chance', () => {
  const run = starterRun({ per_device_train_batch_size: 8 });
  expect(alarms(starterSteps({ frac_reward_zero_std: 1 }, [1, 12]), run)).toEqual([]);
  expect(alarms(starterSteps({ frac_reward_zero_std: 1 }), run)[0]).toBe(20);
});

test('a handful of held-out rows proves nothing', () => {
  expect(alarms(starterSteps({ eval_coverage: 0 }), { ...starterRun(), heldOutRows: 4 })).toEqual([]);
});

test('a run that is scored only at its start and end is judged by its end', () => {
  const ends = starterSteps({ eval_coverage: 0.1 }).filter(({ step }) => step % 10 !== 0 || step % 60 === 0);
  expect(alarms(ends)).toEqual([60]);
});

test('an imported run that does not say how many rows it held out is judged by its config', () => {
  expect(alarms(starterSteps({ eval_coverage: 0 }), { ...starterRun(), heldOutRows: NaN })).toContain(60);
});
