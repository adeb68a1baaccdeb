import { expect, it } from 'vitest';
import { resolveConfig } from '../runs/config/resolve.ts';
import { parseEvalConfig } from './config.ts';
import { evalConfigFor, settingsOf } from './inherit.ts';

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
  const { config } = resolveConfig([{ source: 'test', values: { model_name_or_path: 'small', strict_scoring } }]);
  const [unsaid] = parseEvalConfig([{}, { name: 'm', model: 'run' }], 'test').models;
  const [base] = parseEvalConfig(evalConfigFor('run/final', config), 'test').models;
  const settings = [settingsOf(unsaid), settingsOf(unsaid, { config }), settingsOf(base)];
  expect(settings.map((each) => each.config.strict_scoring)).toEqual([true, strict_scoring, strict_scoring]);
});
