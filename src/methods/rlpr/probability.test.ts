import { describe, expect, it } from 'vitest';
import type { RewardInputs } from '../../rewards/reward.ts';
import { configOf, scored } from '../../runs/testing.ts';
import { groupOf } from '../../tasks/tagged/testing.ts';
import { isRepetitive, rlpr } from './method.ts';
import { debiased } from './probability.ts';
import { aggregate } from './probe.ts';

const GOOD = '<think> so </think> <answer> 7 </answer>';

/** What a reply is paid, if the reference answer scores `raw` after its reasoning and `baseline` without. */
async function rewardOf(text: string, raw?: number, baseline?: number, values = {}): Promise<number> {
  const config = configOf({ method: 'rlpr', ...values });
  const probability = { score: () => ({ values: [[debiased(raw, baseline)]] }) };
  const hooks = await rlpr.hooks!(config, {} as RewardInputs);
  const parts = { config, task: rlpr.task!(config), rewards: { probability }, hooks };
  return (await scored(parts, [groupOf({ answers: ['8'] }, [text])])).scores[0][0].reward;
}

it.each([
  ['mean', [0.01, 0.7, 0.9], 0.5367],
  ['geometric_mean', [0.01, 0.7, 0.9], 0.1847],
  ['mean', [0.05, 0.7, 0.9], 0.55],
  ['geometric_mean', [0.05, 0.7, 0.9], 0.3158],
  ['product', [0.05, 0.7, 0.9], 0.0315],
  ['mean_log', [0.05, 0.7, 0.9], -1.1526],
])('takes the %s of %j', (name, probabilities, expected) => {
  expect(aggregate(name, probabilities.map(Math.log))).toBeCloseTo(expected, 4);
});

describe('the reward', () => {
  const LOOPING = `<think>${' a b'.repeat(14)} </think> <answer> 7 </answer>`;

  it.each([
    ['is 0.9 of the gain over the baseline, and 0.1 for the format', GOOD, 0.5367, 0.2, {}, 0.403],
    ['is only the format below the baseline', GOOD, 0.1, 0.2, {}, 0.1],
    ['has no ceiling under mean_log', GOOD, -1, -8, { rlpr_aggregation: 'mean_log' }, 6.4],
    ['is the raw score without debiasing', GOOD, 0.5, undefined, {}, 0.55],
    ['pays a reply that can be scored but lacks the format', '<think> so </think> <answer> 7', 0.7, 0.2, {}, 0.45],
    ['is 0 for one that cannot be scored', '7', undefined, 0.2, {}, 0],
    ['is -1 for a bad format behind the gate', '7', undefined, 0.2, { rlpr_format_gate: true }, -1],
    ['loses 1 for repetition', LOOPING, 0.7, 0.2, {}, -0.45],
    ['can be spared that', LOOPING, 0.7, 0.2, { rlpr_repetition_penalty: false }, 0.55],
    ['stays 0 where it was 0', ' a'.repeat(40), undefined, 0.2, {}, 0],
  ])('%s', async (_, text, raw, baseline, values, expected) => {
    expect(await rewardOf(text, raw, baseline, values)).toBeCloseTo(expected, 3);
  });

  it("takes no notice of the reply's own answer", async () => {
    expect(await rewardOf(GOOD.replace('7', '8'), 0.5, 0.2)).toBe(await rewardOf(GOOD, 0.5, 0.2));
  });
});

it('finds a window of ten words that comes ten times, overlaps and underscores included', () => {
  expect([18, 19].map((words) => isRepetitive('a '.repeat(words)))).toEqual([false, true]);
  expect(isRepetitive(Array(19).fill('a').join('_'))).toBe(true);
});
