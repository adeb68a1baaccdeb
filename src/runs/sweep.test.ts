import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { presetLayer } from './config/layers.ts';
import { parseSweptKey, planSweep, type SweepRun } from './sweep.ts';

const BASE = [presetLayer('starter'), { source: 'test', values: { seed: 7 } }];
const plan = (grid: Record<string, string>, seeds = 1): SweepRun[] =>
  planSweep(
    BASE,
    Object.entries(grid).map(([key, typed]) => parseSweptKey(key, typed)),
    seeds,
  );

describe('parseSweptKey', () => {
  it.each([
    ['learning_rate', '1e-4,3e-4', [1e-4, 3e-4]],
    ['use_peft', ' true , false, ', [true, false]],
    [
      'reward_weights',
      '[1, 0],[1, 1]',
      [
        [1, 0],
        [1, 1],
      ],
    ],
    ['system_prompt', '"Be brief, please", null, Answer: now', ['Be brief, please', null, 'Answer: now']],
    ['model_revision', '0012e45,main', ['0012e45', 'main']],
    ['dataset_name', 'C:\\rows\\a.csv,../b.csv', ['C:\\rows\\a.csv', '../b.csv']],
    ['chat_template_kwargs', '{a: 1, b: 2},{a: 2}', [{ a: 1, b: 2 }, { a: 2 }]],
  ])('reads %s=%s', (key, typed, values) => expect(parseSweptKey(key, typed)).toEqual({ key, values }));

  it.each(['1,,2', '[1,2', '1] [2', 'a #b, c'])('refuses %s', (typed) =>
    expect(() => parseSweptKey('beta', typed)).toThrow(/^beta: put one comma/),
  );
});

describe('planSweep', () => {
  it('runs every setting under one seed before the next', () => {
    const runs = plan({ learning_rate: '1e-4,0.01', beta: '0' }, 2);
    expect(runs.map(({ name }) => name)).toEqual([
      'beta=0,learning_rate=1e-4,seed=7',
      'beta=0,learning_rate=0.01,seed=7',
      'beta=0,learning_rate=1e-4,seed=8',
      'beta=0,learning_rate=0.01,seed=8',
    ]);
    expect(runs[3].config).toMatchObject({ learning_rate: 0.01, seed: 8, run_name: runs[3].title });
  });

  it('sweeps seeds alone, by number or by value', () => {
    expect(plan({}, 2).map(({ name }) => name)).toEqual(['seed=7', 'seed=8']);
    expect(plan({ seed: '3,1' }).map(({ name }) => name)).toEqual(['seed=3', 'seed=1']);
  });

  it.each([
    [{ lerning_rate: '1,2' }, 1, /unknown key "lerning_rate". The nearest is learning_rate/],
    [{ temperature: '1,-1' }, 1, /the setting temperature=-1: temperature must be a number above 0/],
    [{ beta: '0.1,1e-1' }, 1, /would train the same run/],
    [{ bf16: 'true,false' }, 1, /bf16=true and bf16=false would train the same run/],
    [{ rosa_weights: '[1,0],[0,1]' }, 1, /rosa_weights would have no effect/],
    [{ beta: '' }, 1, /beta has no values/],
    [{ seed: '1,2' }, 2, /not both/],
    [{ run_name: 'a,b' }, 1, /cannot be swept/],
    [{ beta: '0,1' }, 0, /at least 1/],
    [{ beta: '0,1' }, 1e9, /2,000,000,000 runs, and a sweep has at most 200/],
  ])('refuses %j under %d seeds', (grid, seeds, message) => expect(() => plan(grid, seeds)).toThrow(message));

  it('gives any texts folders of their own, on any disk', () => {
    const text = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.constantFrom('a', 'A', '../a', 'null', null, 'a'.repeat(300)),
    );
    fc.assert(
      fc.property(fc.uniqueArray(text, { minLength: 2, maxLength: 5 }), (values) => {
        const names = planSweep(BASE, [{ key: 'dataset_config', values }], 1).map(({ name }) => name);
        expect(new Set(names).size).toBe(values.length);
        for (const name of names) expect(name).toMatch(/^[a-z][a-z\d_.,=+-]{1,130}$/);
      }),
      { seed: 1, numRuns: 30 },
    );
  });
});
