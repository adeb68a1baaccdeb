import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Random } from '../../base/random.ts';
import { PRESETS } from '../../methods/registry.ts';
import { knownModel } from '../../runs/estimate/known-models.ts';
import { modelSwitches } from '../../runs/estimate/switch.ts';
import { resolveDraft, reviewDraft } from './draft.ts';
import type { ConfigValues, Draft, Edit, Source } from './protocol.ts';
import { writeStop } from '../../config/stop-text.ts';

/** Its edits are made in this order. */
interface Form extends Partial<Source> {
  readonly values?: ConfigValues;
  readonly yaml?: string;
  readonly fields?: Readonly<Record<string, string>>;
}

const valued = (values: object): Edit[] =>
  Object.entries<unknown>({ ...values }).map(([key, value]) => ({ key, value }));

function draftOf({ values = {}, yaml = '', fields, ...source }: Form): Draft {
  const typed = Object.entries({ yaml, ...fields }).map(([key, text]) => ({ key, typed: text }));
  return { preset: 'smollm2', ...source, edits: [...valued(values), ...typed] };
}

const then = (draft: Draft, ...edits: Edit[]): Draft => ({ ...draft, edits: [...draft.edits, ...edits] });
const yamlOf = ({ edits }: Draft): string | undefined => edits.find(({ key }) => key === 'yaml')?.typed;

test.each(Object.keys(PRESETS))('the %s preset resolves untouched', (name) => {
  const { config, promptsPerStep } = resolveDraft(draftOf({ preset: name }));
  expect(config.model_name_or_path).toBe(PRESETS[name].values.model_name_or_path ?? '');
  expect(Number.isInteger(promptsPerStep)).toBe(true);
});

test('a field that overrides the YAML turns its line into a comment, and a blank goes back to the preset', () => {
  const { resolved, settled } = reviewDraft(
    draftOf({ yaml: 'seed: 1\nmax_steps: 7\nbeta: 0.5', fields: { seed: '2', beta: ' ' } }),
  );
  expect(resolved?.config).toMatchObject({ seed: 2, max_steps: 7, beta: 0 });
  expect(yamlOf(settled)).toBe('# seed: 1\nmax_steps: 7\n# beta: 0.5');
});

test('whichever control set a key last wins, and no other goes on showing its own value', () => {
  const keys = ['seed', 'max_steps', 'lora_r'] as const;
  const action = fc.tuple(fc.constantFrom('value', 'field', 'yaml'), fc.constantFrom(...keys), fc.integer({ min: 1 }));
  const holds = fc.property(fc.array(fc.tuple(action, fc.boolean()), { maxLength: 6 }), (actions) => {
    let draft = draftOf({ preset: 'starter-grpo' });
    const wanted: Record<string, number> = {};
    for (const [[how, key, value], isReviewed] of actions) {
      wanted[key] = value;
      if (isReviewed || how === 'yaml') draft = reviewDraft(draft).settled;
      const others = yamlOf(draft)?.replace(new RegExp(`^${key}:.*`, 'm'), '');
      const typed = how === 'yaml' ? { key: how, typed: `${others}\n${key}: ${value}` } : { key, typed: `${value}` };
      const edit = how === 'value' ? { key, value } : typed;
      draft = { ...draft, edits: [...draft.edits.filter((each) => each.key !== edit.key), edit] };
    }
    const { resolved, settled } = reviewDraft(draft);
    expect(resolved?.config).toMatchObject(wanted);
    for (const key of keys) {
      const lines = yamlOf(settled)?.match(new RegExp(`(?<=^${key}: ).*`, 'gm')) ?? [];
      const shown = settled.edits.filter((edit) => edit.key === key).map(({ typed, value }) => typed ?? value);
      expect([...lines, ...shown].map(Number)).toEqual(key in wanted ? [wanted[key]] : []);
    }
  });
  fc.assert(holds, { seed: 22, numRuns: 50 });
});

test('a batch key that is written after the batch fields wins, and the other number stays', () => {
  const typed = draftOf({ fields: { cases_per_step: '3', rollouts_per_prompt: '4' } });
  const { resolved, settled } = reviewDraft(then(typed, { key: 'yaml', typed: 'gradient_accumulation_steps: 5' }));
  expect([resolved?.promptsPerStep, resolved?.config.num_generations]).toEqual([5, 4]);
  expect(settled.edits.filter(({ key, typed }) => typed && key !== 'yaml')).toEqual([]);
});

test("a preset overrides the YAML's keys that it sets or cannot read, and keeps the rest", () => {
  const yaml = 'method: grpo\nmax_steps: 7\nanswer_extractor: boxed\nweight_decay: 0.1\nsystem_prompt: Hi.';
  const { edits, ...replaced } = draftOf({ preset: 'starter-grpo', yaml, fields: { seed: '1' } });
  const draft = { preset: 'starter', edits: [...edits, { key: 'preset', replaced }, { key: 'beta', typed: '0.5' }] };
  const kept = { weight_decay: 0.1, system_prompt: 'Hi.', beta: 0.5 };
  expect(resolveDraft(draft).config).toEqual(resolveDraft(draftOf({ preset: 'starter', values: kept })).config);
});

test('prompts and rollouts can each be changed without the other', () => {
  const yaml = 'num_generations: 4\nper_device_train_batch_size: 6\ngradient_accumulation_steps: 2';
  const shape = (fields: Form['fields']): number[] => {
    const { config, promptsPerStep } = resolveDraft(draftOf({ yaml, fields }));
    return [promptsPerStep, config.num_generations];
  };
  expect([shape({}), shape({ rollouts_per_prompt: '7' }), shape({ cases_per_step: '5' })]).toEqual([
    [3, 4],
    [3, 7],
    [5, 4],
  ]);
});

test('a list of numbers is typed with commas, and text keeps its own', () => {
  const { config } = resolveDraft(draftOf({ fields: { reward_weights: '[1, 2; 3]', run_name: '1, 2' } }));
  expect(config).toMatchObject({ reward_weights: [1, 2, 3], run_name: '1, 2' });
});

test.each<[Form, RegExp]>([
  [{ yaml: 'seed: 1\nlerning_rate: 1' }, /YAML settings, line 2: .*learning_rate/],
  [{ fields: { learning_rate: 'fast' } }, /Train panel: learning_rate must be a number.*"fast"/],
  [{ fields: { rollouts_per_prompt: '1' } }, /Train panel: "Rollouts a prompt" .* at least 2/],
  [{ fields: { max_steps: '-5' } }, /Train panel: "Steps" must be at least 0, or -1/],
  [{ fields: { cases_per_step: '1.5' } }, /Train panel: "Prompts a step" must be a whole number/],
])('%j is refused with its place and cause', (changes, message) => {
  expect(() => resolveDraft(draftOf(changes))).toThrow(message);
});

test("a file takes the preset's place, and the keys that it lacks take their defaults", () => {
  const base = { name: 'mine.yaml', text: 'seed: 7\nbeta: 0.1' };
  const { config, title, name } = resolveDraft(draftOf({ base, values: { beta: 0.2 } }));
  expect(config).toMatchObject({ seed: 7, beta: 0.2, use_peft: false, sft_steps: 0, model_name_or_path: '' });
  expect([title, name]).toEqual(['mine.yaml', 'mine']);
});

test('a file with faults cannot train, but the form still shows the rest of it', () => {
  const draft = draftOf({ base: { name: 'f', text: 'seed: 7\nlerning_rate: 1\nbeta: -1' } });
  expect(() => resolveDraft(draft)).toThrow(/line 2.*\n.*line 3/);
  const { resolved, error, report } = reviewDraft(draft);
  expect([resolved?.config.seed, report?.faults.length]).toEqual([7, 2]);
  expect(error).toContain('lerning_rate');
});

test("the form's batch numbers mend a file whose own do not divide", () => {
  const base = { name: 'f', text: 'num_generations: 32\nper_device_train_batch_size: 6' };
  expect(reviewDraft(draftOf({ base })).error).toContain('not a multiple of num_generations');
  expect(resolveDraft(draftOf({ base, fields: { cases_per_step: '2' } })).promptsPerStep).toBe(2);
});

test('the prompt in force is a named one written out, and an edit or a blank replaces it', () => {
  const named = resolveDraft(draftOf({ preset: 'as-shipped' })).prompt;
  expect(named).toMatch(/medical expert[^]*<answer3>/);
  for (const prompt of ['Be brief.', '']) {
    const { config } = resolveDraft(draftOf({ preset: 'as-shipped', fields: { system_prompt: prompt } }));
    expect(config).toMatchObject({ system_prompt: prompt, sys_prompt_name: null });
  }
});

test.each<Form>([
  {},
  { yaml: 'num_generations: 64\nseed: 5\nmodel_name_or_path: Qwen/Qwen3-4B', values: { learning_rate: 2e-6 } },
  { fields: { cases_per_step: '40', rollouts_per_prompt: '8', max_steps: '5000', dataset_name: 'mine.csv' } },
])('after a switch the form resolves to the config that the diff showed, over %j', (edits) => {
  const draft = draftOf({ preset: 'paper', ...edits });
  const { config } = resolveDraft(draft);
  const [offer] = modelSwitches(config, knownModel(config.model_name_or_path)!.architecture);
  expect(resolveDraft(then(draft, ...valued(offer.changes))).config).toEqual(offer.config);
});

test("the user's own task takes a preset's model and rates, and none of its data, prompt or rewards", () => {
  const { config, title } = resolveDraft(
    draftOf({ preset: 'qwen3-gsm8k', isOwnTask: true, fields: { dataset_name: 'mine.csv' } }),
  );
  const { model_name_or_path, learning_rate } = PRESETS['qwen3-gsm8k'].values;
  expect(config).toMatchObject({ model_name_or_path, learning_rate, use_peft: true, reward_funcs: ['accuracy'] });
  expect(config).toMatchObject({ dataset_config: null, system_prompt: null, chat_template_kwargs: null });
  expect(title).toBe('GRPO on mine.csv');
});

test('a form may be left with no rewards, unless its YAML lists some', () => {
  const emptied = { preset: 'starter-grpo', values: { reward_funcs: [], reward_weights: [] } };
  expect(resolveDraft(draftOf(emptied)).config).toMatchObject({ reward_funcs: [], reward_weights: [] });
  const { config } = resolveDraft(draftOf({ ...emptied, yaml: 'reward_funcs: [length, tag_count]' }));
  expect(config.reward_weights).toEqual([1, 1]);
});

test("mappings are typed as JSON or YAML, and a blank turns a preset's off", () => {
  const typed = (fields: Form['fields']): unknown => resolveDraft(draftOf({ preset: 'qwen3-gsm8k', fields })).config;
  expect(typed({ chat_template_kwargs: 'tone: dry', reward_json_schema: '{"type": "object"}' })).toMatchObject({
    chat_template_kwargs: { tone: 'dry' },
    reward_json_schema: { type: 'object' },
  });
  expect(typed({ chat_template_kwargs: ' ', stop: '' })).toMatchObject({ chat_template_kwargs: null, stop: null });
  expect(() => typed({ reward_json_schema: '{"type":' })).toThrow(/reward_json_schema, line 1: this is not valid YAML/);
});

test('any stop strings come back from the text that shows them', () => {
  const random = new Random(16);
  const letters = [...'\n\r\t\\n "é\u2028'];
  for (let trial = 0; trial < 100; trial++) {
    const stop = Array.from({ length: 1 + random.integer(3) }, () =>
      Array.from({ length: 1 + random.integer(4) }, () => random.pick(letters)).join(''),
    );
    const fields = { stop: stop.map(writeStop).join('\n') };
    expect(resolveDraft(draftOf({ preset: 'starter-grpo', fields })).config.stop).toEqual(stop);
  }
});
