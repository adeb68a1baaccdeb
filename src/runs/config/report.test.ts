import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { reportKeys } from './report.ts';
import { editKeys } from '../../config/yaml-edits.ts';
import { parseConfigYaml } from './yaml.ts';

const report = (text: string): ReturnType<typeof reportKeys> => reportKeys(parseConfigYaml(text, 'f'));

describe('a report', () => {
  it('puts each key in one of three kinds', () => {
    const text =
      'seed: 3\nuse_vllm: true\nlerning_rate: 1\ndeepspeed: z.json\nuse_dora: true\nvllm_mode: server\nbeta: x';
    const { applied, ignored, faults } = report(text);
    expect(applied).toEqual([{ key: 'seed', line: 1, value: '3' }]);
    expect(ignored.map(({ keys }) => keys)).toEqual([['use_vllm', 'vllm_mode'], ['deepspeed']]);
    expect(faults.map(({ key, line, rename }) => [key, line, rename])).toEqual([
      ['lerning_rate', 3, 'learning_rate'],
      ['use_dora', 5, undefined],
      ['beta', 7, undefined],
    ]);
  });

  it('offers no new name that is far off, or that is already set', () => {
    const { faults } = report('cluster_queue: a\nsed: 1\nseed: 2\nlr: 1');
    expect(faults.map(({ rename }) => rename)).toEqual([undefined, undefined, 'learning_rate']);
  });

  it('lists a key that the method does not read among the faults', () => {
    expect(report('method: verifiable-rl\nbeta: 0.1\nseed: 1').faults).toMatchObject([{ key: 'beta', line: 2 }]);
  });

  it('shows no token from among the arguments for loading', () => {
    const reports = ['revision: v3', 'rope_theta: 1'].map((more) =>
      report(`model_init_kwargs: {token: secret, ${more}}`),
    );
    expect(reports).toMatchObject([{ applied: [{ value: '{revision: v3}' }] }, { faults: [{ line: 1 }] }]);
    expect(JSON.stringify(reports)).not.toContain('secret');
  });

  it('holds no value of a key that does not apply', () => {
    expect(JSON.stringify(report('hub_token: secret\nwandb_api_key: secret'))).not.toContain('secret');
  });
});

describe('editing keys', () => {
  const entries = { a: '1 # why', b: '\n  - x\n  - y', c: '|\n  one\n\n  two', d: '', e: '[1,\n  2]', f: '\n  g: 1' };
  const flow = '{\n"a": 1,\n"b": [1,\n2], "c": "x",\n"d": null, "e": {"a": 1}, "f": 2\n}';
  const block = Object.entries(entries).map(([key, value]) => `${key}: ${value}`);

  it.each([block.join('\n'), `---\n${block.join('\n\n')}\n`, flow])('moves no other key or line of %j', (text) => {
    const before = parseConfigYaml(text, 'f');
    fc.assert(
      fc.property(fc.subarray(Object.keys(entries)), (dropped) => {
        const after = parseConfigYaml(
          editKeys(text, { e: 'z', ...Object.fromEntries(dropped.map((key) => [key, null])) }),
          'f',
        );
        const expected = <Value>(all: [string, Value][]): [string, Value][] =>
          all.filter(([key]) => !dropped.includes(key)).map(([key, value]) => [key === 'e' ? 'z' : key, value]);
        expect(Object.entries(after.values as object)).toEqual(expected(Object.entries(before.values as object)));
        expect([...(after.lines ?? [])]).toEqual(expected([...before.lines!]));
      }),
      { seed: 1, numRuns: 60 },
    );
  });
});
