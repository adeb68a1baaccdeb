import { describe, expect, it } from 'vitest';
import { mean } from '../../base/statistics.ts';
import type { VerifiableRLConfig } from './config.ts';
import { VerifiableRL } from './model.ts';
import { OPTIONS, signTask, SMALL } from './testing.ts';
import type { QueryResult } from './types.ts';

const { names, X, y: signs } = signTask(3, 60);
/** Either of the first two slots tells the label. */
const FEATURES = [X[0], X[0], X[2]];
const CONFIG = {
  ...SMALL,
  ...OPTIONS,
  ...{ reward_tp: 0, reward_fp: -8, reward_fn: -8, clf_threshold: 0.5, predict_threshold: 0.5, step_penalty: 0 },
  ...{
    min_queries: 0,
    predict_min_queries: 0,
    tau_info: 0.5,
    eps: 0.3,
    policy_hidden: 16,
    policy_lr: 0.02,
    n_iterations: 8,
  },
};

async function pathsAt(
  costs: readonly number[],
  changes: Partial<VerifiableRLConfig>,
  y = signs,
): Promise<QueryResult[]> {
  const slots = names.map((name, slot) => ({ name, cost: costs[slot] }));
  const model = new VerifiableRL(slots, { config: { ...CONFIG, ...changes }, randomState: 1 });
  const pretraining = { epochs: 60, lr: 0.03, batchSize: 30, curriculum: [{ min_k: 1, max_k: 3, frac: 1 }] };
  const pretrainedClassifier = await model.pretrainClassifier(FEATURES, y, pretraining);
  return (await model.fit(FEATURES, y, { pretrainedClassifier })).predictPaths(FEATURES);
}

const use = (results: QueryResult[], slot: string): number =>
  mean(results.map(({ slotsUsed }) => Number(slotsUsed.includes(slot))));
const length = (results: QueryResult[]): number => mean(results.map(({ slotsUsed }) => slotsUsed.length));

describe.each([false, true])('slot costs, with expected_return %s', (expected_return) => {
  it('a slot is used less as its cost rises', async () => {
    const changes = { expected_return, min_queries: 1, predict_min_queries: 1 };
    const [first, second] = [await pathsAt([1, 3, 1], changes), await pathsAt([3, 1, 1], changes)];
    expect(use(first, 's0') - use(second, 's0')).toBeGreaterThan(0.8);
    expect(use(second, 's1') - use(first, 's1')).toBeGreaterThan(0.8);
  });

  it('paths shorten as all costs rise', async () => {
    expect(length(await pathsAt([0.01, 0.01, 0.01], { expected_return }))).toBeGreaterThanOrEqual(1);
    expect(length(await pathsAt([30, 30, 30], { expected_return }))).toBe(0);
  });
});

it('only expected_return buys a test that pays on average but matters to few cases', async () => {
  const rare = X[0].map(([value]) => Number(value > 1));
  const lengthWith = async (expected_return: boolean): Promise<number> =>
    length(await pathsAt([1, 1, 1], { expected_return, reward_fn: -40, reward_fp: -40 }, rare));
  expect([await lengthWith(false), await lengthWith(true)]).toEqual([0, expect.closeTo(1, 0)]);
});
