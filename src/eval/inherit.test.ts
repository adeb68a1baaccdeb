import { expect, it } from 'vitest';
import { resolveConfig } from '../runs/config/resolve.ts';
import { evalConfigFor } from './checkpoint-config.ts';
import { parseEvalConfig } from './config.ts';
import { dataNeedsOf, settingsOf } from './inherit.ts';

const ROW = { problem: 'Why?', answers: ['so'] };

function settingsFor(values, entry = {}) {
  const { config } = resolveConfig([{ source: 'test', values: { method: 'rlpr', ...values } }]);
  const { models } = parseEvalConfig([{ hash_key: 'problem' }, { name: 'm', model: 'run', ...entry }], 'test');
  return settingsOf(models[0], { config });
}

it('asks an RLPR checkpoint as it was trained, and reads one answer', () => {
  const settings = settingsFor({ system_prompt: 'Think.', rlpr_template: 'Q: {problem}' });
  expect(settings.task.messages(ROW).map(({ content }) => content)).toEqual(['Think.', 'Q: Why?']);
  expect([settings.pattern, settings.config.num_candidates, settings.notices]).toEqual(['ta', 1, []]);
});

it('says when it is asked otherwise, or cannot be read', () => {
  expect(settingsFor({}, { system_prompt: 'Other.' }).notices).toEqual([expect.stringContaining('not the one')]);
  expect(settingsFor({ rlpr_format_mode: 'R1_nothink' }).notices).toEqual([expect.stringContaining('no think tags')]);
});

it('asks the base just as it asks the checkpoint', () => {
  const values = {
    method: 'rlpr',
    model_name_or_path: 'small',
    dataset_name: 'starter:sums',
    rlpr_template: 'Q: {problem}',
  };
  const { config } = resolveConfig([{ source: 'test', values }]);
  const [base, trained] = parseEvalConfig(evalConfigFor('run/final', config), 'test').models;
  expect(settingsOf(base, undefined, [{ config }]).task.messages(ROW)).toEqual(
    settingsOf(trained, { config }).task.messages(ROW),
  );
});

it.each([true, false])('scores strictly unless the entry or the run says otherwise (the run: %s)', (strict_scoring) => {
  const { config } = resolveConfig([
    { source: 'test', values: { method: 'multi-answer', model_name_or_path: 'small', strict_scoring } },
  ]);
  const [unsaid] = parseEvalConfig([{}, { name: 'm', model: 'run' }], 'test').models;
  const [base] = parseEvalConfig(evalConfigFor('run/final', config), 'test').models;
  const settings = [settingsOf(unsaid), settingsOf(unsaid, { config }), settingsOf(base)];
  expect(settings.map((each) => each.config.strict_scoring)).toEqual([true, strict_scoring, strict_scoring]);
});

const PLAIN = {
  config: resolveConfig([
    { source: 'test', values: { reward_funcs: ['length', 'format'], reward_weights: [2, 3], stop: ['.'] } },
  ]).config,
};

function entryOf(entry: object, shared = {}) {
  return parseEvalConfig([shared, { name: 'm', model: 'm', ...entry }], 'test').models[0];
}

it.each([
  ['names nothing', {}, undefined, 'tabc'],
  ['names a method with tags', { method: 'multi-answer', reward_funcs: ['length'] }, undefined, 'tabc'],
  ['names grpo', { method: 'grpo' }, undefined, undefined],
  ['names rewards', { reward_funcs: ['length'] }, undefined, undefined],
  [
    'names rewards and a pattern',
    { reward_funcs: ['brier'], check_fn_args: { format_pattern: 'tac' } },
    undefined,
    'tac',
  ],
  ['is of a plain run', { check_fn: 'confidence_verifier' }, PLAIN, undefined],
  ['gives a plain run a pattern', { check_fn_args: { format_pattern: 'ta' } }, PLAIN, 'ta'],
])('chooses how to read an entry that %s', (_, entry, trainedWith, pattern) => {
  expect(settingsOf(entryOf(entry), trainedWith).pattern).toBe(pattern);
});

it("lends a plain run's settings to the model beside it, under the shared keys and then the entry's", () => {
  const configOf = (entry: object, shared?: object) => settingsOf(entryOf(entry, shared), undefined, [PLAIN]).config;
  expect(configOf({})).toMatchObject({ reward_funcs: ['length', 'format'], reward_weights: [2, 3], stop: ['.'] });
  const shared = { reward_funcs: ['accuracy', 'format'], reward_weights: [4, 5], stop: '!' };
  expect(configOf({}, shared)).toMatchObject({ reward_weights: [4, 5], stop: ['!'] });
  expect(configOf({ reward_funcs: ['format'], stop: null }, shared)).toMatchObject({ reward_weights: [1], stop: null });
});

it('refuses rewards as training does, and says which keys it has no use for', () => {
  expect(() => settingsOf(entryOf({ reward_funcs: ['regex'] }))).toThrow(/^m: The reward regex needs a pattern/);
  expect(() => settingsOf(entryOf({ reward_funcs: ['mine'] }))).toThrow('a name in custom_rewards, not "mine"');
  expect(() => settingsOf(entryOf({ reward_weights: [1] }), PLAIN)).toThrow('reward_weights has 1');
  expect(() => entryOf({}, { stop: 3 })).toThrow('shared settings: stop must be');
  expect(settingsOf(entryOf({ method: 'grpo', reward_regex: 'a', num_candidates: 3 })).notices).toEqual([
    expect.stringContaining('Ignoring num_candidates'),
    'reward_regex is ignored: reward_funcs has no regex.',
  ]);
});

it('says that a reward of its own is not scored unless it is listed', () => {
  const custom_rewards = { mine: 'export default () => 1' };
  expect(settingsOf(entryOf({ custom_rewards }), PLAIN).notices).toEqual([expect.stringMatching(/mine is not scored/)]);
  expect(settingsOf(entryOf({ custom_rewards, reward_funcs: ['mine'] }), PLAIN).notices).toEqual([]);
});

it('reads a file by the earlier rules only if every model was trained under them', () => {
  const entry = entryOf({});
  const [earlier, untrained] = [settingsOf(entry, PLAIN), settingsOf(entry)];
  expect(dataNeedsOf([entry], [earlier]).rules).toBe(2);
  expect(dataNeedsOf([entry, entry], [earlier, untrained]).rules).toBe(4);
});
