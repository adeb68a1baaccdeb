import { describe, expect, test } from 'vitest';
import type { TrainConfig } from '../methods/registry.ts';
import { starterRun, starterSteps } from '../runs/diagnosis/testing.ts';
import type { Metrics } from '../tasks/task.ts';
import { diagnosisReporter, eventReport } from './step-report.ts';

const TRUNCATED = { 'completions/clipped_ratio': 1 };

test('a trouble is explained once, with the flags to try, and then only named as it goes and comes', () => {
  const steps = [...starterSteps(TRUNCATED, [5, 15]).slice(0, 40), ...starterSteps(TRUNCATED).slice(40)];
  expect(steps.flatMap(diagnosisReporter(starterRun()))).toEqual([
    expect.stringMatching(/^Warning: Completions are truncated\. In steps 1 to 7, 43% /),
    expect.stringContaining('max_completion_length from 32 to 64'),
    '  Try: --set max_completion_length=64',
    'Cleared: Completions are truncated.',
    'Warning: Completions are truncated, again.',
  ]);
});

test('a resumed run is judged with its earlier steps', () => {
  const steps = starterSteps({ entropy: 0.02 }, [20, 60]);
  expect(diagnosisReporter(starterRun(), steps.slice(0, 60))(steps[60])[0]).toContain('down from 0.34');
});

describe("a plain run's lines", () => {
  const linesOf = (changes: Partial<TrainConfig>, metrics: Metrics): string[] =>
    eventReport(
      { type: 'step', step: 5, metrics, groups: [], seconds: 2, tokensPerSecond: 9 },
      starterRun(changes, 'starter-grpo'),
    );

  test('name each reward as the config does, and leave out what was not measured', () => {
    const rewards = {
      reward_funcs: ['length', 'my_reward'],
      reward_weights: [1, 1],
      custom_rewards: { my_reward: 'const reward = () => 1;' },
    };
    const training = { reward: 1.5, 'rewards/len_reward/mean': 0.5, 'rewards/my_reward/mean': 1 };
    const heldOut = { eval_reward: 0.2, 'eval_rewards/len_reward/mean': 0.2, 'eval_rewards/my_reward/mean': NaN };
    expect(linesOf(rewards, { ...training, ...heldOut, eval_accuracy: NaN, eval_mean_length: 7 })).toEqual([
      'step  5/60  reward 1.5 (length 0.5, my_reward 1)  2 s  9 tokens/s',
      'step  5/60  held out:  reward 0.2 (length 0.2, my_reward -)  mean_length 7',
    ]);
  });

  test('give a lone reward once', () => {
    expect(linesOf({}, { reward: 0.5, 'rewards/accuracy_reward/mean': 0.5 })).toEqual([
      'step  5/60  reward 0.5 (accuracy)  2 s  9 tokens/s',
    ]);
  });

  test('tell once, and with no warning, that a task has been learned', () => {
    const steps = starterSteps(
      { frac_reward_zero_std: 1, 'rewards/accuracy_reward/mean': 1 },
      [30, 45],
      'starter-grpo',
    );
    expect(steps.flatMap(diagnosisReporter(starterRun({}, 'starter-grpo')))).toEqual([
      expect.stringMatching(/^Note: Little is left to learn/),
      expect.stringContaining('harder prompts'),
    ]);
  });
});
