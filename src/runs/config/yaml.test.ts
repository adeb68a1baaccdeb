import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { InputError } from '../../base/errors.ts';
import { resolveConfig } from './resolve.ts';
import { BUILT_IN_KEYS } from '../../methods/registry.ts';
import { configToYaml, parseConfigYaml, parseOverride } from './yaml.ts';

describe('a config file', () => {
  it.each([
    ['a byte-order mark and CRLF', '\uFEFFseed: 1\r\nbeta: 0.5\r\n'],
    ['old Mac line ends', 'seed: 1\rbeta: 0.5\r'],
    ['comments, markers and trailing spaces', '---\n# note\nseed: 1  \nbeta: 0.5 # why\n...\n'],
    ['a closing marker', '---\nseed: 1\nbeta: 0.5\n---\n'],
    ['JSON', '{"seed": 1,\n"beta": 0.5}'],
    ['a merge key', '<<: {seed: 1, beta: 0}\nbeta: 0.5'],
  ])('may have %s', (_, text) => {
    expect(parseConfigYaml(text, 'f').values).toEqual({ seed: 1, beta: 0.5 });
  });

  it('keeps text that looks like a number as it was typed', () => {
    expect(parseConfigYaml('model_revision: 0012e45\nrun_name: 1.10\nseed: 0x10', 'f').values).toEqual({
      model_revision: '0012e45',
      run_name: '1.10',
      seed: 16,
    });
  });

  it.each([
    ['seed: 1\nbeta: 0\nseed: 2', 'f, line 3: seed is already set on line 1.'],
    ['seed: 1\n\tbeta: 0', 'f, line 2: this is not valid YAML.'],
    ['seed: 1\n---\nbeta: 0', 'f, line 2: a second YAML document'],
    ['\n- seed: 1', 'f, line 2: a config is a mapping'],
    ['```yaml\nseed: 1\n```', 'f, line 1: this is not valid YAML. Remove the Markdown fence'],
    ['beta: 0\nseed:\u00A01\ndelta: 1', 'f, line 2: this is not valid YAML. The line has a no-break space'],
    ['seed=1', 'f, line 1: a config is a mapping'],
    ['seed: *nowhere', 'f: an alias'],
    ['seed: &loop [*loop]', 'f: an alias'],
    ['s\0e\0e\0d\0', 'f: this is not UTF-8 text'],
  ])('is refused for %j', (text, message) => {
    expect(() => parseConfigYaml(text, 'f')).toThrow(message);
  });

  it('gives a config or an InputError, whatever it holds', () => {
    const pieces = [
      ...'\n\n[]{}:,-&*!|>"\'#?~ ',
      ': ',
      ': ',
      'seed',
      'reward_funcs',
      'run_name',
      '1',
      'a',
      '<<',
      '---',
    ];
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 12 }), (parts) => {
        try {
          expect(Object.keys(resolveConfig([parseConfigYaml(parts.join(''), 'f')]).config)).toEqual(BUILT_IN_KEYS);
        } catch (error) {
          expect(error).toBeInstanceOf(InputError);
        }
      }),
      { seed: 1, numRuns: 3000 },
    );
  });
});

describe('an override', () => {
  it.each([
    ['reward_weights=[1, 0.5]', { reward_weights: [1, 0.5] }],
    ['top_k=null', { top_k: null }],
    ['system_prompt={K} answers: rank #1 first, x=y', { system_prompt: '{K} answers: rank #1 first, x=y' }],
    ['system_prompt="two\\nlines"', { system_prompt: 'two\nlines' }],
    ['system_prompt=null', { system_prompt: null }],
    ['system_prompt=', { system_prompt: '' }],
    ['model_revision=007', { model_revision: '007' }],
  ])('reads %s', (text, values) => {
    expect(parseOverride(text).values).toEqual(values);
  });

  it.each([
    ['seed', '--set seed: write it as key=value.'],
    ['=1', 'write it as key=value.'],
    ['reward_funcs=[format', '--set reward_funcs: the value is not valid YAML.'],
  ])('refuses %s', (text, message) => {
    expect(() => parseOverride(text)).toThrow(message);
  });
});

describe('a saved config', () => {
  const awkward = fc.constantFrom(
    'no',
    'null',
    '1e3',
    '010',
    ' ',
    '\n',
    '\r',
    '\0',
    '\uFFFD',
    ': ',
    ' #',
    '"',
    '\\',
    'é',
  );
  const text = fc.oneof(fc.string({ unit: awkward, maxLength: 4 }), fc.string({ unit: 'binary' }));
  const number = fc.oneof(fc.constantFrom(1e-7, 5e-9, 1e21), fc.double({ min: 1e-30, max: 1e30, noNaN: true }));
  const values = fc.record({
    system_prompt: fc.option(text),
    run_name: text,
    learning_rate: number,
    method: fc.constantFrom('grpo', 'multi-answer'),
    reward_funcs: fc.constant(['accuracy', 'format']),
    reward_weights: fc.tuple(number, number),
    warmup_steps: fc.constantFrom(0, 0.25, 3),
    max_prompt_length: fc.option(fc.integer({ min: 1 })),
    eval_strategy: fc.constantFrom('no', 'steps'),
  });

  it('resolves to itself, with no notices', () => {
    fc.assert(
      fc.property(values, (given) => {
        const { config } = resolveConfig([{ source: 'test', values: given }]);
        expect(resolveConfig([parseConfigYaml(configToYaml(config), 'f')])).toEqual({ config, notices: [] });
      }),
      { seed: 2, numRuns: 150 },
    );
  });

  it('means the same to a YAML 1.1 reader', () => {
    const { config } = resolveConfig([{ source: 'test', values: { learning_rate: 1e-7, run_name: 'off' } }]);
    const saved = configToYaml(config);
    expect(parse(saved, { version: '1.1' })).toEqual(config);
    expect(saved).toContain('learning_rate: 1.0e-7\n');
  });
});

it('writes nothing that PyYAML would refuse or misread', () => {
  const values = {
    method: 'multi-answer',
    system_prompt: 'it\u0092s\u2028so',
    reward_weights: [1e-7, -2e-8],
    learning_rate: 1e-7,
  };
  const { config } = resolveConfig([{ source: 'test', values }]);
  const text = configToYaml(config);
  for (const line of [
    String.raw`system_prompt: "it\u0092s\u2028so"`,
    'reward_weights: [1.0e-7, -2.0e-8]',
    'learning_rate: 1.0e-7',
  ])
    expect(text).toContain(`\n${line}\n`);
  expect(resolveConfig([parseConfigYaml(text, 'config.yaml')]).config).toEqual(config);
});
