import { build } from 'esbuild';
import { describe, expect, it, vi } from 'vitest';
import { packagePath } from '../../cli/paths.ts';
import { filesOf, withKeys } from '../../model/testing/folders.ts';
import { ConfigError, DataError, NotFittedError, settingKeys, VerifiableRL, type ModelOptions } from './index.ts';
import { EXPECTED, FIXTURE, OPTIONS, signTask, SMALL } from './testing.ts';

const { names, X, y } = signTask(3, 40);
const small = (options: ModelOptions = {}): VerifiableRL =>
  new VerifiableRL(names, { randomState: 1, ...options, config: { ...SMALL, ...options.config } });

describe('checks', () => {
  it.each([
    [[], {}, 'at least one slot'],
    [['a', 'b', 'a'], {}, '"a" is there twice'],
    [{ a: 1, b: 0, c: 1 }, {}, 'width of slot "b"'],
    [['a', 'b', 'stop'], {}, '"stop" could not be told'],
    [['a', 'b', { name: 'c', cost: -1 }], {}, 'cost of slot "c"'],
    [['a', 'b'], {}, 'min_queries (3) is more than the 2 slots'],
    [names, { n_rollouts: 0 }, 'n_rollouts must be a whole number of at least 1, not 0'],
    [names, { eps: 1.5 }, 'eps must be a number from 0 to 1'],
    [names, { tau_stop: 0 }, 'tau_stop must be a number above 0'],
    [names, { freeze_clf_updates: -1 }, 'freeze_clf_updates must be'],
    [names, { grad_clip: 'off' }, 'grad_clip must be a number'],
    [names, { tau: 1 }, 'no setting tau'],
  ])('the constructor refuses %j with %j', (slots, config, message) => {
    const construct = (): unknown => new VerifiableRL(slots, { config: config as object });
    expect(construct).toThrow(ConfigError);
    expect(construct).toThrow(message);
  });

  const [a, b] = [
    [[1], [2]],
    [
      [1, 2],
      [3, 4],
    ],
  ];
  it.each([
    ['text', [0, 1], 'X must be a mapping'],
    [{ s0: a, s1: a }, [0, 1], 'no slot "s2"'],
    [[a, a], [0, 1], 'list of 2 arrays'],
    [[a, a, [1, 2]], [0, 1], '"s2" must be 2-D'],
    [[a, a, [[1], [1, 2]]], [0, 1], '"s2" must be 2-D'],
    [[a, a, [[1]]], [0, 1], '"s2" has 1 rows'],
    [[a, a, a], [[0], [1]], 'y must be 1-D'],
    [[a, a, a], [0, 1, 1], 'y has 3 labels'],
    [[[], [], []], [], 'empty'],
    [[a, a, a], [0.7, 1], 'Label 0 is 0.7'],
    [[a, a, a], [1, 1], 'Both classes'],
    [[a, a, b], [0, 1], 'width of 2, not 1'],
    [[a, a, [[1], [NaN]]], [0, 1], 'row 1, feature 0: NaN'],
    [[a, a, [[1e39], [1]]], [0, 1], 'not a finite 32-bit number'],
  ])('training refuses %j with %j', async (features, labels, message) => {
    const model = new VerifiableRL({ s0: 1, s1: 1, s2: 1 });
    for (const train of [model.fit, model.pretrainClassifier]) {
      const error = await Reflect.apply(train, model, [features, labels]).catch((thrown: unknown) => thrown);
      expect(error).toBeInstanceOf(DataError);
      expect(error.message).toContain(message);
    }
  });

  it('wants a fitted model first, and then rows and profiles that fit it', async () => {
    await expect(small().predict([])).rejects.toThrow(NotFittedError);
    expect(() => small().save()).toThrow(NotFittedError);
    await expect(small().fit(X, y, { profiles: ['one'] })).rejects.toThrow('1 profiles for 40 rows');
    await expect(
      small({ config: { revealed_text_only: true } }).fit(X, y, { profiles: y.map(String) }),
    ).rejects.toThrow('one for each slot');
    const model = await small().fit(X, y);
    await expect(model.predict([[], [], []])).rejects.toThrow('no rows');
    await expect(model.predict([a, a, b])).rejects.toThrow('width of 2, not 1');
    await expect(model.predict([a, a, a], [])).rejects.toThrow('0 profiles for 2 rows');
  });

  it('says so when training diverges, and stays unfitted', async () => {
    const model = small({ config: { ...OPTIONS, clf_lr: 1e30, grad_clip: null } });
    await expect(model.fit(X, y)).rejects.toThrow('not finite');
    expect(model.isFitted).toBe(false);
  });
});

describe('fit', () => {
  it('learns the widths, makes an update more than each pass has blocks, and repeats from a seed', async () => {
    const [model, onUpdate] = [small({ config: { n_iterations: 2 } }), vi.fn()];
    expect([model.stateDim, model.actionDim, model.isFitted]).toEqual([null, 4, false]);
    const first = await (await model.fit(X, y, { onUpdate })).predictProba(X);
    expect([model.stateDim, model.isFitted, onUpdate.mock.calls.length]).toEqual([3, true, 10]);
    const byName = { extra: [], s2: X[2], s1: X[1], s0: X[0].map((row) => Float64Array.from(row)) };
    expect(await (await model.fit(byName, y)).predictProba(X)).toEqual(first);
    expect(await (await small({ config: { n_iterations: 2 }, randomState: 2 }).fit(X, y)).predictProba(X)).not.toEqual(
      first,
    );
  });
});

describe('prediction', () => {
  const withConfig = (config: object): Promise<VerifiableRL> =>
    VerifiableRL.load(
      filesOf(withKeys(FIXTURE, 'meta.json', { config: { policy_hidden: 12, clf_hidden: 10, ...config } })),
    );

  it('counts repeats towards predict_min_queries, and lists each slot used once', async () => {
    const results = await (await withConfig({ predict_min_queries: 4 })).predictPaths(EXPECTED.features);
    for (const { decisionPath, slotsUsed } of results) {
      expect([-1, 4]).toContain(decisionPath.indexOf('stop'));
      expect(slotsUsed).toEqual([...new Set(decisionPath)].filter((name) => name !== 'stop'));
    }
    expect(results.some(({ decisionPath, slotsUsed }) => decisionPath[4] === 'stop' && slotsUsed.length < 4)).toBe(
      true,
    );
  });

  it('repeats no slot under mask_revealed, and stops once all are revealed', async () => {
    const model = await withConfig({ mask_revealed: true, predict_min_queries: 9, max_steps: 9 });
    for (const { decisionPath } of await model.predictPaths(EXPECTED.features)) {
      expect(decisionPath.toSorted()).toEqual(['depth', 'edu', 'exec', 'role', 'stop']);
    }
  });

  it('samples anew on each call without greedy', async () => {
    const model = await withConfig({ greedy: false });
    const first = await model.predictPaths(EXPECTED.features);
    expect(await model.predictPaths(EXPECTED.features)).not.toEqual(first);
    expect(await (await withConfig({ greedy: false })).predictPaths(EXPECTED.features)).toEqual(first);
  });
});

it('describes every setting, and loads TensorFlow.js only lazily', async () => {
  expect(Object.entries(settingKeys).filter(([, kind]) => !kind.description)).toEqual([]);
  const entry = packagePath('src/methods/verifiable-rl/index.ts');
  const { metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    packages: 'external',
    write: false,
    metafile: true,
    format: 'esm',
  });
  const eager = new Set(Object.keys(metafile.inputs).filter((path) => path.endsWith('verifiable-rl/index.ts')));
  for (const file of eager) {
    for (const { path, kind } of metafile.inputs[file]?.imports ?? []) if (kind === 'import-statement') eager.add(path);
  }
  expect(eager).toContain('zod');
  expect([...eager].filter((path) => path.includes('tensorflow'))).toEqual([]);
});
