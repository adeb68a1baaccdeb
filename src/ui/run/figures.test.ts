import { expect, test } from 'vitest';
import { EMPTY_LOG, withSteps } from '../../base/metric-log.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import type { Metrics } from '../../tasks/task.ts';
import type { RunRecord } from '../state/run-record.ts';
import { headlineOf } from './figures.ts';

const MINE = { reward_funcs: ['mine'], reward_weights: [1], custom_rewards: { mine: 'const reward = () => 1;' } };

/** Each figure's label, start and latest value, after these steps from 0. */
function figures(values: Partial<TrainConfig>, ...logged: Metrics[]): unknown[] {
  const { config } = resolveConfig([{ source: 'test', values }]);
  const steps = logged.map((metrics, step) => ({ step, metrics, label: '', colour: '' }));
  const run = { info: { config }, metrics: withSteps(EMPTY_LOG, steps) } as RunRecord;
  const stages = steps.filter(({ metrics }) => 'eval_reward' in metrics);
  return headlineOf({ run, stages }).readings.map(({ figure, start, now }) => [figure[1], start, now]);
}

test('a plain run leads with its total and each reward, under its name in the config', () => {
  const at = (value: number): Metrics => ({
    eval_reward: 2 * value,
    'eval_rewards/len_reward/mean': value,
    'eval_rewards/mine/mean': value,
    eval_distinct_2: NaN,
    eval_mean_length: 9,
  });
  expect(figures({ ...MINE, reward_funcs: ['length', 'mine'], reward_weights: [1, 1] }, at(1), at(2))).toEqual([
    ['Total reward', 2, 4],
    ['Reward: length', 1, 2],
    ['Reward: mine', 1, 2],
    ['Length', 9, 9],
  ]);
});

test('with no held-out rows, the first training steps stand against the last', () => {
  const steps = [1, 3, 5, 7].map((value) => ({ 'rewards/mine/mean': value, 'completions/mean_length': 4 }));
  expect(figures(MINE, {}, ...steps)).toEqual([
    ['Reward: mine', 2, 6],
    ['Length', 4, 4],
  ]);
});

test("a paper's method shows the user's reward, and none of its own figures that were not measured", () => {
  const scores = { eval_reward: 1, 'eval_rewards/mine/mean': 1, eval_hit_rate: 0.5, eval_candidate_brier: NaN };
  expect(figures({ ...MINE, method: 'multi-answer' }, scores)).toEqual([
    ['Reward: mine', undefined, 1],
    ['Hit rate', undefined, 0.5],
  ]);
  expect(figures({ method: 'multi-answer' }, scores)).toEqual([['Hit rate', undefined, 0.5]]);
});

test("a reward of the user's keeps the whole of its name", () => {
  const own = { reward_funcs: ['my_reward'], custom_rewards: { my_reward: MINE.custom_rewards.mine } };
  expect(figures(own, {}, { 'rewards/my_reward/mean': 1 })).toEqual([['Reward: my_reward', undefined, 1]]);
});
