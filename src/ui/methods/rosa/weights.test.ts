import { expect, it } from 'vitest';
import { EMPTY_LOG, withSteps } from '../../../base/metric-log.ts';
import { evaluateMarked } from '../../../methods/rosa/evaluate.ts';
import { resolveConfig } from '../../../runs/config/resolve.ts';
import { headlineOf } from '../../run/figures.ts';
import type { RunRecord } from '../../state/run-record.ts';
import type { Stage } from '../stages.ts';
import { weightsInForce } from './weights.ts';

function runWith(weights: number[], ...logged: number[][]): RunRecord {
  const values = { method: 'rosa', rosa_rewards: 'answers', rosa_weights: weights, num_generations: 2 };
  const steps = logged.map(([a, b], step) => ({ step, metrics: { 'rosa_weight/a': a, 'rosa_weight/b': b } }));
  const { config } = resolveConfig([{ source: 'test', values }]);
  return { info: { config }, metrics: withSteps(EMPTY_LOG, steps) } as RunRecord;
}

/** Of ten rollouts, `first` gave the first answer and the rest the second. */
function stageOf(weights: number[], first: number): Stage {
  const paid = Array.from({ length: 10 }, (_, i) => Number(i < first));
  const group = {
    names: ['a', 'b'],
    weights,
    values: [paid, paid.map((each) => 1 - each)],
    right: paid.map(() => true),
  };
  const { metrics, detail } = evaluateMarked(runWith(weights).info.config, [group], true);
  const named = Object.fromEntries(Object.entries(metrics).map(([name, value]) => [`eval_${name}`, value]));
  return { label: '', colour: '', step: 0, metrics: named, detail };
}

it('shows a move that no step has logged yet, in this tab or after a reload', () => {
  const shown = (run: RunRecord): number[] => weightsInForce(run, 2).map(({ weight }) => weight);
  const [even, moved] = [
    [0.5, 0.5],
    [0.25, 0.75],
  ];
  expect(shown(runWith([1, 3], even))).toEqual(moved);
  expect(shown({ ...runWith(even, even, moved), settings: { rosa_weights: even } })).toEqual(even);
  expect(shown(runWith(even, even, moved))).toEqual(moved);
});

it('measures the start and the present against one optimum', () => {
  // In groups of two, the optimum is the weights.
  const figures = (weights: number[]): unknown[] =>
    headlineOf({ run: runWith(weights), stages: [stageOf([0.9, 0.1], 3), stageOf(weights, 5)] })
      .readings.slice(0, 2)
      .map(({ start, now }) => [start, now]);
  expect(figures([0.9, 0.1])).toEqual([
    [expect.closeTo(0.44), expect.closeTo(0.6)],
    [expect.closeTo(0.6), expect.closeTo(0.4)],
  ]);
  expect(figures([0.2, 0.8])).toEqual([
    [NaN, expect.closeTo(0.6)],
    [expect.closeTo(0.1), expect.closeTo(0.3)],
  ]);
});
