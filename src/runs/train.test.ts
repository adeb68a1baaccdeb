/** `train`, as a program calls it: with its own rows and its own functions. */
import { existsSync, readdirSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { mean } from '../base/statistics.ts';
import { modelFiles } from '../cli/models.ts';
import type { Gpu } from '../gpu/device.ts';
import { openModel } from '../model/pretrained.ts';
import type { ChatMessage } from '../model/types.ts';
import type { RewardInput } from '../rewards/sandbox/contract.ts';
import { RunWorkspace, SMALL_RUN, type RunOptions } from './testing.ts';
import type { TrainResult } from './train.ts';

const workspace = new RunWorkspace();
const { tokenizer } = await openModel(modelFiles('starter:sums'));

/** None has a reference answer. */
const rowOf = (count: number) => ({
  prompt: [
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: 'Hello.' },
    { role: 'assistant', content: 'Ask.' },
    { role: 'user', content: `A cook has ${count} figs. What is left?` },
  ] satisfies ChatMessage[],
  wanted: { characters: 10 * count },
});
const dataset = [2, 3, 4, 5].map(rowOf);
const evalDataset = [rowOf(6)];

async function length({ completion, row }: RewardInput): Promise<number> {
  await setImmediate();
  return 0 - Math.abs(completion.length - (row as ReturnType<typeof rowOf>).wanted.characters);
}

const config = {
  ...SMALL_RUN,
  model_name_or_path: 'starter:sums',
  use_peft: true,
  lora_r: 2,
  learning_rate: 0.01,
  temperature: 1.5,
  max_completion_length: 12,
  max_steps: 3,
};
const options = { config, dataset, evalDataset, rewards: { length } } satisfies RunOptions;
const checkpointsOf = (run: string): string[] =>
  readdirSync(workspace.path(run)).filter((name) => /^(checkpoint|final)/.test(name));

const given: RewardInput[] = [];
const heard: object[] = [];
let result: TrainResult;

beforeAll(async () => {
  result = await workspace.train('run', {
    ...options,
    rewards: { length: (input) => (given.push(input), length(input)) },
    onStep: (metrics) => void heard.push(metrics),
  });
});

describe("a program's rows and reward", () => {
  it('make a plain GRPO run, which reports each step and names its weights', () => {
    expect(parse(workspace.text('run/config.yaml'))).toMatchObject({ method: 'grpo', reward_funcs: ['length'] });
    const lines = workspace.jsonl('run/metrics.jsonl');
    expect(JSON.parse(JSON.stringify(heard))).toEqual(lines.slice(1));
    expect(lines.map(({ grad_norm: norm }) => norm > 0)).toEqual([false, true, true, true]);
    expect(result).toMatchObject({ model: workspace.path('run/final'), step: 3, isFinished: true });
    expect(result.metrics.reward).toBe(lines[3].reward);
  });

  it('meet in the reward, which gets the whole row, the conversation and the group', async () => {
    // The held-out row's two replies come first and last.
    const inputs = given.slice(2, -2);
    const groups = workspace.groups('run');
    expect(inputs).toHaveLength(24);
    for (const [i, input] of inputs.entries()) {
      const group = groups[Math.floor(i / 4)];
      const { text, rewards, prompt_ids: promptIds } = group[i % 4];
      const row = dataset.find(({ prompt }) => String(tokenizer.encodeChat(prompt)) === String(promptIds));
      expect(row, 'the prompt is a row with all its turns, and nothing added').toBeDefined();
      expect(input).toMatchObject({ completion: text, answers: [], group: group.map((each) => each.text) });
      expect([input.row, input.messages]).toEqual([row, [...row!.prompt, { role: 'assistant', content: text }]]);
      expect(rewards).toEqual({ length: await length(input) });
    }
  });

  it('are scored on the held-out rows too', async () => {
    const inputs = given.slice(-2);
    expect(inputs.map(({ row }) => row)).toEqual([evalDataset[0], evalDataset[0]]);
    const expected = mean(await Promise.all(inputs.map(length)));
    expect(result.metrics).toMatchObject({ eval_reward: expected, 'eval_rewards/length/mean': expected });
  });

  it.each<[string, RunOptions, string | RegExp]>([
    [
      'a reward that needs reference answers',
      { config: { ...config, method: 'multi-answer', reward_funcs: ['accuracy', 'length'] } },
      'right answers',
    ],
    ['a reward that is not listed', { config: { ...config, reward_funcs: ['judge'] } }, 'rewards has length, which'],
    ['no rows', { dataset: [] }, 'dataset: the list has no rows.'],
  ])('are refused with %s, and nothing is written', async (_, changes, message) => {
    await expect(workspace.train('refused', { ...options, ...changes })).rejects.toThrow(message);
    expect(existsSync(workspace.path('refused'))).toBe(false);
  });
});

describe('an abort', () => {
  it('leaves a checkpoint, which resumes exactly, but only with the same rows and functions', async () => {
    await workspace.interrupt('aborted', 1, options);
    expect(checkpointsOf('aborted')).toEqual(['checkpoint-1']);

    const resume = (changes: RunOptions) =>
      workspace.train('aborted', { ...options, config: undefined, resume: true, ...changes });
    await expect(resume({ dataset: undefined })).rejects.toThrow(/^dataset_name: .*They were not stored/);
    await expect(resume({ evalDataset: undefined })).rejects.toThrow(/^eval_dataset_name: .*They were not stored/);
    const inOneColumn = dataset.map((row) => ({ ...row, wanted: { characters: 1 } }));
    const inOneTurn = dataset.map((row) => ({ ...row, prompt: row.prompt.slice(1) }));
    for (const changed of [dataset.slice(1), inOneColumn, inOneTurn])
      await expect(resume({ dataset: changed })).rejects.toThrow('rows have changed since this run began');
    await expect(resume({ rewards: undefined })).rejects.toThrow(/length was a function.*Pass it to train\(\) again/);
    await resume({});
    workspace.expectSameRun('aborted', 'run');
  });

  it('writes nothing if it comes while the model loads', async () => {
    const controller = new AbortController();
    const training = workspace.train('early', {
      ...options,
      signal: controller.signal,
      onProgress: () => controller.abort(),
    });
    await expect(training).rejects.toMatchObject({ name: 'AbortError' });
    expect(existsSync(workspace.path('early'))).toBe(false);
  });
});

it.each(['webgpu', 'cpu'] as const)(
  'outlives a lost device (%s), and ends as if it had never been lost',
  async (device) => {
    const gpus: Gpu[] = [];
    const requestGpu = async (): Promise<Gpu> => gpus[gpus.push(await workspace.host.requestGpu(device)) - 1];
    const onStep = ({ step }): void => void (step === 3 && gpus[0].destroy());
    const values = { ...config, device, save_steps: 2 };
    await workspace.train(`lost-${device}`, { ...options, config: values, onStep }, { requestGpu });
    await workspace.train(`kept-${device}`, { ...options, config: values });
    expect(gpus).toHaveLength(2);
    expect(JSON.parse(workspace.text(`lost-${device}/run.json`)).notices).toEqual([
      expect.stringMatching(/^The GPU device was lost.* The run went on from checkpoint-2\.$/),
    ]);
    workspace.expectSameRun(`lost-${device}`, `kept-${device}`);
  },
);

describe('a reward that throws', () => {
  it.each([
    ['in training', 2 + 2 * 8, 2],
    ['on the last held-out rows', 2 + 3 * 8, 3],
  ])('%s names itself, and the run keeps every step that it took', async (run, goodCalls, step) => {
    const cause = new RangeError('Too long to measure');
    let calls = 0;
    const failing = (input: RewardInput) => (calls++ < goodCalls ? length(input) : Promise.reject(cause));
    await expect(workspace.train(run, { ...options, rewards: { length: failing } })).rejects.toMatchObject({
      message: expect.stringMatching(/^Reward length: Too long to measure\nThe completion was "/),
      cause,
    });
    expect(checkpointsOf(run)).toEqual([`checkpoint-${step}`]);
    await workspace.train(run, { ...options, resume: true });
    workspace.expectSameRun(run, 'run');
  });
});

describe('loss_mask', () => {
  it("is 0 exactly at a grammar's forced tokens", async () => {
    const guided = {
      ...SMALL_RUN,
      max_steps: 1,
      eval_sample_size: 0,
      constrained_decoding: true,
      max_completion_length: 96,
    };
    await workspace.train('guided', {
      preset: 'starter',
      config: { ...guided, answer_slot: 'labels', think_text: 'So.' },
    });
    const rollouts = workspace.rollouts('guided');
    expect(rollouts).toHaveLength(8);
    for (const { loss_mask: mask, allowed_ids: allowed } of rollouts) {
      expect(mask).toEqual(allowed?.map((ids) => Number(ids?.length !== 1)));
      expect(new Set(mask)).toEqual(new Set([0, 1]));
    }
  });

  it.each([true, false])('is 0 throughout a truncated completion if those are masked: %s', async (isMasked) => {
    const values = { ...config, max_steps: 1, per_device_train_batch_size: 16, mask_truncated_completions: isMasked };
    await workspace.train(`${isMasked}`, { ...options, config: values });
    const rollouts = workspace.rollouts(`${isMasked}`);
    expect(new Set(rollouts.map(({ truncated }) => truncated))).toEqual(new Set([true, false]));
    for (const { loss_mask: mask, completion_ids: ids, truncated } of rollouts)
      expect(mask).toEqual(ids.map(() => Number(!(truncated && isMasked))));
  });
});
