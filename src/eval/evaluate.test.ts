import { cpSync, readdirSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import { mean } from '../base/statistics.ts';
import { nodeHost } from '../cli/host.ts';
import { packagePath } from '../cli/paths.ts';
import { Workspace } from '../cli/testing.ts';
import { generate } from '../runs/generate.ts';
import { train } from '../runs/train.ts';
import { evaluate } from './evaluate.ts';

const workspace = new Workspace();
const host = { ...nodeHost(), log: () => undefined };
const rows = ['a cough', 'a fever', 'a rash', 'a headache'].map((sign, index) => ({
  prompt: `An adult has ${sign}.`,
  letters: 10 + index,
}));
const rewards = { length: async ({ completion, row }) => -Math.abs(completion.length - row.letters) };
/** The starter's weights, under a name that says nothing of how they were trained. */
const untrained = workspace.path('untrained');
let model: string;

beforeAll(async () => {
  cpSync(packagePath('public/starter'), untrained, { recursive: true });
  const config = {
    ...{ model_name_or_path: 'starter', use_peft: true, max_steps: 1, max_completion_length: 4, eval_sample_size: 0 },
    ...{ num_generations: 2, per_device_train_batch_size: 2, gradient_accumulation_steps: 1 },
  };
  ({ model } = await train(host, { config, dataset: rows, rewards, output: workspace.path('run') }));
});

it("pays a program's rewards on rows without answers, for a run's base and its weights alike", async () => {
  const output = workspace.path('scores');
  const results = await evaluate(host, { model, dataset: rows, rewards, output });
  expect(results.map(({ name }) => name)).toEqual(['base', 'run/final']);
  for (const { metrics, rows: evaluated } of results) {
    const paid = evaluated.flatMap(({ index, outputs }) =>
      outputs.map(({ text }) => -Math.abs(text.length - rows[index].letters)),
    );
    expect(evaluated.flatMap(({ outputs }) => outputs.map((each) => each.rewards?.length))).toEqual(paid);
    expect(metrics).toMatchObject({ reward: mean(paid), 'rewards/length/mean': mean(paid), rows_scored: 4 });
    expect(metrics).not.toHaveProperty('format_rate');
    expect(evaluated[0].prompt).not.toContain('PROBLEM');
  }
  expect(JSON.parse(workspace.text('scores/metrics.json'))['run/final']).toEqual(results[1].metrics);
  expect(readdirSync(output).sort()).toEqual(['eval-cache', 'metrics.json', 'rows.csv', 'rows.jsonl', 'summary.json']);

  const [again] = await evaluate(host, { model, dataset: rows, rewards: { one: () => 1 }, output });
  expect(again.metrics['rewards/one/mean']).toBe(1);
  expect(again.metrics).not.toHaveProperty('reward');
  expect(again.notices).toContainEqual(expect.stringMatching(/reward length was a function.*Pass it to evaluate/));

  // The rows are those in the folder, and the function is not the one that they were paid by.
  const [changed] = await evaluate(host, { model, dataset: rows, rewards: { length: () => 2, one: () => 1 }, output });
  expect(changed.metrics).toMatchObject({ reward: 2, 'rewards/length/mean': 2, 'rewards/one/mean': 1 });
});

it('takes the functions as all the rewards of a model that no run chose any for', async () => {
  const overrides = [{ source: 'test', values: { max_tokens: 2 } }];
  const [{ metrics }] = await evaluate(host, {
    model: untrained,
    dataset: rows,
    rewards: { one: () => 1, two: () => 2 },
    overrides,
  });
  expect(metrics.reward).toBe(3);
});

it('asks a starter as its preset does, and scores its tags', async () => {
  const dataset = [{ problem: 'An adult has a cough.', answers: ['bronchitis'] }];
  const [{ metrics, rows: evaluated }, ...others] = await evaluate(host, { model: 'starter', dataset });
  expect(others).toEqual([]);
  expect(evaluated[0].prompt).toContain('Give your top 3');
  expect(metrics.format_rate).toBe(1);
});

it('stops at a signal, and says what a call lacks', async () => {
  const controller = new AbortController();
  const onProgress = (): void => controller.abort(new Error('enough'));
  await expect(evaluate(host, { model, dataset: rows, signal: controller.signal, onProgress })).rejects.toThrow(
    'enough',
  );
  await expect(evaluate(host, { model })).rejects.toThrow('Give a dataset');
  await expect(evaluate(host, {})).rejects.toThrow('Give a model');
});

it("generates with a run's own task, and with the plain one for a model that brings none", async () => {
  const prompt = [{ role: 'user', content: rows[0].prompt }] as const;
  const pieces = ['', ''];
  const onText = (piece: string, sample: number): void => void (pieces[sample] += piece);
  const replies = await generate(host, { model, prompt, samples: 2, onText });
  expect(replies.map(({ text }) => text)).toEqual(pieces);
  expect(replies[0]).toMatchObject({ valid: true, answers: [], truncated: true });

  const config = { max_completion_length: 2 };
  const [plain] = await generate(host, { model: untrained, prompt: rows[0].prompt, config });
  expect(plain.promptIds).toEqual(replies[0].promptIds);
  const [begun] = await generate(host, { model, prompt: [...prompt, { role: 'assistant', content: '<think>' }] });
  expect(begun.promptIds.slice(0, -1)).toEqual(plain.promptIds);
  await expect(generate(host, { model, prompt: [] })).rejects.toThrow('ends with a message');
});
