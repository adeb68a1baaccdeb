import { until } from '../testing.ts';
import { beforeEach, describe, expect, it } from 'vitest';
import type { TrainConfig } from '../../methods/registry.ts';
import { importData, welcomeData } from '../data/importing.ts';
import { formPlan } from '../data/plans.ts';
import { chooseTest, trainWith } from '../data/train-data.ts';
import { chooseTable } from '../methods/verifiable-rl/receive.ts';
import { receiveReward, saveReward, unpaidOf } from '../rewards/editor.ts';
import { receiveTrainingYaml } from '../train/config-file.ts';
import { forecastFor, refreshForecast } from '../train/forecast.ts';
import { openLink } from '../train/link.ts';
import { beginAction, choosePreset, editOf, redo, setField, setValues, undo, useDraft, watchDraft } from './draft.ts';
import { useLibrary } from './library.ts';

const BRIEF = { name: 'brief', weight: 0.25, code: 'export default ({ tokens }) => -tokens;' };

watchDraft();
beforeEach(() => useDraft.setState({ draft: { preset: 'starter-grpo', edits: [] }, past: [], future: [] }));

/** Once the form has been reviewed. */
async function config(): Promise<TrainConfig> {
  await until(() => expect(useDraft.getState().reviewed).toBe(useDraft.getState().draft));
  expect(useDraft.getState().error).toBeUndefined();
  return useDraft.getState().resolved!.config;
}

async function follow(query: string): Promise<void> {
  location.hash = `#train?${query}`;
  await openLink();
}

async function drop(name: string, rows: readonly object[]): Promise<void> {
  const file = new File([rows.map((row) => JSON.stringify(row)).join('\n')], name);
  await new Promise((done) => importData({ files: [file] }, (added) => welcomeData(added).then(done)));
}

describe('after a link', () => {
  it("every control changes the link's keys", async () => {
    const slots = [{ name: 'all', columns: ['age'], cost: 3 }];
    await follow(`preset=verifiable-rl&dataset_name=a.csv&eval_dataset_name=b.csv&vrl_slots=${JSON.stringify(slots)}`);
    chooseTest(undefined);
    expect(await config()).toMatchObject({ dataset_name: 'a.csv', eval_dataset_name: null, vrl_slots: slots });
    chooseTable('mine.csv');
    setValues({ vrl_slots: [{ ...slots[0], cost: 9 }] });
    expect(await config()).toMatchObject({ dataset_name: 'mine.csv', vrl_slots: [{ cost: 9 }] });
    expect(editOf(useDraft.getState().draft, 'yaml')?.typed).not.toMatch(/^\w/m);
  });

  it('Undo brings back the form that it replaced, and Redo the link', async () => {
    setField('max_steps', '7');
    await follow('preset=starter-rlpr&seed=3');
    expect(await config()).toMatchObject({ method: 'rlpr', seed: 3 });
    undo();
    expect(await config()).toMatchObject({ method: 'grpo', seed: 42, max_steps: 7 });
    redo();
    expect(await config()).toMatchObject({ method: 'rlpr', seed: 3 });
  });
});

it('undoes all that one action set at once, and an edit after an undo ends what could be redone', async () => {
  const first = await config();
  beginAction();
  await drop('sums.jsonl', [{ prompt: '1 + 1?', answer: '2' }]);
  expect(await config()).toMatchObject({ dataset_name: 'sums.jsonl' });
  undo();
  expect(await config()).toEqual(first);
  setValues({ seed: 1 });
  redo();
  expect(await config()).toEqual({ ...first, seed: 1 });
});

describe('with a table in the form', () => {
  const table = { method: 'verifiable-rl', dataset_name: 'heart.csv', vrl_label: 'ill' };
  beforeEach(() => {
    choosePreset('verifiable-rl');
    setValues({ dataset_name: 'heart.csv', vrl_label: 'ill' });
  });

  it("questions are stored and leave it alone, until they are set up for a language model's training", async () => {
    await drop('quiz.jsonl', [{ prompt: '1 + 1?', answer: '2' }]);
    expect(await config()).toMatchObject(table);
    await trainWith(useLibrary.getState().datasets![0]);
    expect(await config()).toMatchObject({ method: 'grpo', dataset_name: 'quiz.jsonl' });
    expect(await formPlan()).toMatchObject({ train: { name: 'quiz.jsonl' }, missing: undefined });
  });

  it('a dropped reward leads to a form that can pay it', async () => {
    beginAction();
    await receiveReward(new File([BRIEF.code], 'brief.js'));
    expect((await config()).method).toBe('grpo');
    undo();
    expect(await config()).toMatchObject(table);
  });
});

describe("the user's own reward", () => {
  it('keeps its weight through any presets, even one that cannot pay it', async () => {
    await saveReward(await config(), BRIEF);
    for (const preset of ['starter', 'starter-rosa', 'verifiable-rl', 'starter-rlpr', 'starter-grpo']) {
      choosePreset(preset);
      const { reward_funcs: names, reward_weights: weights } = await config();
      expect([preset, weights[names.indexOf('brief')]]).toEqual([preset, 0.25]);
    }
    expect((await config()).reward_funcs).toEqual(['accuracy', 'brief']);
  });

  it('is paid once it is used, under a preset that had rewards of its own', async () => {
    choosePreset('starter-rosa');
    expect(unpaidOf(await config())?.why).toBe('rosa_rewards is answers');
    await saveReward(await config(), BRIEF);
    expect(unpaidOf(await config())).toBeUndefined();
    expect((await config()).reward_funcs).toContain('brief');
  });

  it('is the only one for prompts that have no answers', async () => {
    await saveReward(await config(), BRIEF);
    await drop('poems.jsonl', [{ prompt: 'Describe the sea.' }]);
    expect(await config()).toMatchObject({ reward_funcs: ['brief'], reward_weights: [0.25] });
  });
});

it("shows no earlier form's verdict for a dropped file, even one of the same name", async () => {
  for (const model of ['HuggingFaceTB/SmolLM2-135M-Instruct', 'starter']) {
    await config();
    await refreshForecast();
    expect(forecastFor().forecast?.verdict).toBeDefined();
    await receiveTrainingYaml(new File([`model_name_or_path: ${model}\nuse_peft: true`], 'mine.yaml'));
    expect(forecastFor()).toEqual({});
    await config();
    expect(forecastFor()).toEqual({});
    await refreshForecast();
    expect(forecastFor().forecast?.config.model_name_or_path).toBe(model);
  }
});

it('opens a form that the version before left in the tab', async () => {
  const fields = { num_generations: '4', seed: '5' };
  const draft = { preset: 'starter', values: { beta: 0.1, seed: 1 }, yaml: 'beta: 0.2\nseed: 2', fields };
  sessionStorage.setItem('rollout-studio:draft', JSON.stringify({ version: 1, state: { draft } }));
  await (useDraft as unknown as { persist: { rehydrate(): Promise<void> } }).persist.rehydrate();
  expect(await config()).toMatchObject({ beta: 0.2, seed: 5, num_generations: 4, per_device_train_batch_size: 4 });
});
