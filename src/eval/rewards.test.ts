import { beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { InputError } from '../base/errors.ts';
import { nodeHost } from '../cli/host.ts';
import { Engine } from '../model/engine/engine.ts';
import { serveJudge } from '../rewards/judge/testing.ts';
import { parseOverride } from '../runs/config/yaml.ts';
import { RunWorkspace } from '../runs/testing.ts';
import { evaluate, type EvaluatedModel } from './evaluate.ts';

const workspace = new RunWorkspace();
const host = { ...nodeHost({ allowRewards: true }), ...workspace.host };
const SMALL = { use_peft: true, max_steps: 1, num_generations: 2, per_device_train_batch_size: 2, learning_rate: 0.01 };
const NEAR = 'export default ({ completion, row }) => -Math.abs(completion.length - row.wanted.letters)';
const CONFIG = {
  ...SMALL,
  ...{ model_name_or_path: 'starter', max_completion_length: 10, top_k: 20, seed: 7 },
  ...{ eval_strategy: 'steps', eval_steps: 1, eval_sample_size: 3, num_generations_eval: 3 },
  chat_template: '{% for m in messages %}{{ m.role }}{{ mark }} {{ m.content }}\n{% endfor %}',
  chat_template_kwargs: { mark: ':' },
  system_prompt: 'Diagnose the case.',
  stop: ['a'],
  reward_funcs: ['near', 'regex', 'length'],
  reward_weights: [0.5, 2, 1],
  reward_regex: '[A-Z]',
  custom_rewards: { near: NEAR },
};
const SIGNS = ['a cough', 'a fever', 'a rash'];
const chats = (who: string): object[] =>
  SIGNS.map((sign, index) => ({
    prompt: [
      { role: 'user', content: `${who} has ${sign}.` },
      { role: 'assistant', content: '<answer1>' },
    ],
    wanted: { letters: 5 + index },
  }));

/** The prompts that the engine is given while `work` runs. */
async function promptsOf<Result>(work: () => Promise<Result>): Promise<[Result, (readonly number[])[][]]> {
  const rollOut = vi.spyOn(Engine.prototype, 'rollOut');
  const result = await work();
  const calls = rollOut.mock.calls.map(([requests]) => requests.map(({ promptIds }) => promptIds));
  rollOut.mockRestore();
  return [result, calls];
}

function expectAsLogged({ metrics }: EvaluatedModel, logged: Readonly<Record<string, number>>): void {
  const heldOut = Object.entries(logged).filter(([key]) => key.startsWith('eval_'));
  const { rows_scored, rows_too_long, ...scores } = metrics;
  expect(Object.keys(scores).sort()).toEqual(
    heldOut.flatMap(([key, value]) => (value === null ? [] : key.slice(5))).sort(),
  );
  for (const [key, value] of Object.entries(scores)) expect(value, key).toBeCloseTo(logged[`eval_${key}`], 4);
}

let model: string;
let heldOutPrompts: (readonly number[])[];

beforeAll(async () => {
  workspace.writeJsonl('train.jsonl', chats('An adult'));
  workspace.writeJsonl('test.jsonl', chats('A child'));
  const files = { dataset_name: workspace.path('train.jsonl'), eval_dataset_name: workspace.path('test.jsonl') };
  [{ model }, [heldOutPrompts]] = await promptsOf(() => workspace.train('run', { config: { ...CONFIG, ...files } }));
});

it("gives a run's base and its weights the prompts and the scores of training's held-out rows", async () => {
  const [[base, trained], prompts] = await promptsOf(() => evaluate(host, { model, output: workspace.path('out') }));
  expect(prompts).toEqual([heldOutPrompts, heldOutPrompts]);
  expect(base.rows[0].prompt).toBe('system: Diagnose the case.\nuser: A child has a cough.\nassistant: <answer1>');
  expect(base.rows.some(({ outputs }) => outputs.some(({ text, truncated }) => text.includes('a') && !truncated))).toBe(
    true,
  );
  const [start, end] = workspace.jsonl<Record<string, number>>('run/metrics.jsonl');
  expectAsLogged(base, start);
  expectAsLogged(trained, end);
  expect(base.metrics).toHaveProperty(['rewards/len_reward/mean']);

  const { versusFirst } = JSON.parse(workspace.text('out/summary.json')).models[1].taskScores;
  expect(versusFirst.reward.value).toBeCloseTo(end.eval_reward - start.eval_reward, 4);
  expect(versusFirst.reward.low).toBeLessThanOrEqual(versusFirst.reward.value);
  const [row] = workspace.jsonl<object>('out/rows.jsonl');
  expect(Object.keys(row).filter((key) => !/^run|output_/.test(key))).toEqual([
    'id',
    'problem',
    'base-prompt',
    'base-reward',
    'base-rewards',
    'base-too_long',
  ]);
});

it('measures accuracy and calibration as training does, where there are answers', async () => {
  const config = {
    ...SMALL,
    gradient_accumulation_steps: 1,
    eval_sample_size: 3,
    num_generations_eval: 3,
    max_steps: 0,
  };
  const { model: sums } = await workspace.train('sums', { preset: 'starter-grpo', config });
  const overrides = [parseOverride('sample_size=3')];
  const [, trained] = await evaluate(host, { model: sums, overrides });
  expectAsLogged(trained, workspace.jsonl<Record<string, number>>('sums/metrics.jsonl')[0]);
  expect(Object.keys(trained.metrics)).toEqual(expect.arrayContaining(['accuracy', 'pass@3', 'answer_brier']));
});

it('reuses stored rewards only while they and the columns that they read are the same', async () => {
  const said: string[] = [];
  const scoreOf = async (letters: number, code = NEAR): Promise<number | null> => {
    const shared = { reward_funcs: ['near'], custom_rewards: { near: code } };
    const [{ metrics, rows }] = await evaluate(
      { ...host, log: (text) => said.push(text) },
      {
        config: [shared, { name: 'm', model: 'starter', max_tokens: 2 }],
        dataset: [{ prompt: 'A child has a cough.', wanted: { letters } }],
        output: workspace.path('kept'),
      },
    );
    return metrics.reward! - rows[0].outputs[0].text.length;
  };
  expect([await scoreOf(100), await scoreOf(200)]).toEqual([-100, -200]);
  expect(await scoreOf(200, `${NEAR} - 1`)).toBe(-201);
  expect(said.join()).not.toContain('already in the cache');
  expect(await scoreOf(200)).toBe(-200);
  expect(said.join()).toContain('already in the cache');
});

it("runs a run's JavaScript only with consent", async () => {
  const startReward = (): Promise<never> => Promise.reject(new InputError('Not allowed.'));
  await expect(evaluate({ ...host, startReward }, { model })).rejects.toThrow('Not allowed.');
});

it('asks a judge at an address only if the config names it, and says so first', async () => {
  const server = await serveJudge(() => 'Yes');
  onTestFinished(() => server.close());
  // The address under another key is no consent.
  const judged = { reward_funcs: ['judge'], judge_model: server.baseUrl, judge_url: server.baseUrl };
  const config = { ...SMALL, ...judged, model_name_or_path: 'starter', max_steps: 0, max_completion_length: 2 };
  const dataset = [{ prompt: 'A child has a cough.' }];
  const { model: weights } = await workspace.train('judged', { config, dataset });
  for (const asked of [{ config: [{}, { name: 'm', model: weights }] }, { model: weights }]) {
    await expect(evaluate(host, { ...asked, dataset })).rejects.toThrow(`sends text to ${server.baseUrl}`);
  }
  expect(server.requests).toEqual([]);

  const told: number[] = [];
  const log = (text: string): void => void (text.includes(server.baseUrl) && told.push(server.requests.length));
  const overrides = [parseOverride(`judge_url=${server.baseUrl}`)];
  const [, { metrics }] = await evaluate({ ...host, log }, { model: weights, dataset, judge: 'other', overrides });
  expect(told).toEqual([0, 0]);
  expect(metrics).toMatchObject({ reward: 1, 'rewards/judge_reward/mean': 1 });
  expect(server.requests.at(-1)?.body.model).toBe('other');
});

it("pays a local judge, on the config's device", async () => {
  const entry = { name: 'm', model: 'starter', max_tokens: 2, reward_funcs: ['judge'] };
  const dataset = [{ prompt: 'A child has a cough.' }];
  await expect(evaluate(host, { config: [{}, entry], dataset })).rejects.toThrow('needs judge_model');
  const requestGpu = vi.fn(host.requestGpu);
  const config = [{ judge_model: 'starter', device: 'cpu' }, entry];
  const [{ metrics }] = await evaluate({ ...host, requestGpu }, { config, dataset });
  expect(requestGpu.mock.calls).toEqual([['cpu'], ['cpu']]);
  expect(metrics.reward).toBeGreaterThan(0);
  expect(metrics.reward).toBeLessThan(1);
});

it("reports a tagged run's JavaScript and stock rewards beside its usual metrics, if it may", async () => {
  const config = {
    ...{ max_steps: 0, sft_steps: 0, eval_strategy: 'no', reward_weights: null, stop: ['<answer2>'] },
    ...{ reward_funcs: ['format', 'valid', 'tag_count'], custom_rewards: { valid: 'export default (x) => x.valid' } },
  };
  const { model: tagged } = await workspace.train('tagged', { preset: 'starter', config });
  const options = { model: tagged, overrides: ['sample_size=1', 'n=1'].map(parseOverride) };
  for (const { metrics, rows } of await evaluate(host, options)) {
    expect(rows[0].outputs[0].text).toMatch(/<answer2>$/);
    expect(metrics).toMatchObject({ format_rate: 0, 'rewards/valid/mean': 0, 'rewards/tag_count_reward/mean': 0 });
    expect(metrics).not.toHaveProperty('reward');
  }
  const startReward = (): Promise<never> => Promise.reject(new InputError('Not allowed.'));
  const [{ metrics, notices }] = await evaluate({ ...host, startReward }, options);
  expect(Object.keys(metrics).filter((key) => /^rewards|^hit_rate/.test(key))).toEqual(['hit_rate']);
  expect(notices).toContain("Its run's own rewards are not reported. Not allowed.");
});
