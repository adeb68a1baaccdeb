/** The package on Node. scripts/check-install.ts uses it as it is installed, in a browser too. */
import { existsSync } from 'node:fs';
import { afterEach, expect, it, vi } from 'vitest';
import { Workspace } from './cli/testing.ts';
import { evaluate, exportModel, InputError, train } from './index.ts';

const workspace = new Workspace();
const config = { model_name_or_path: 'starter', use_peft: true, max_steps: 2, max_completion_length: 4 };
const dataset = [{ prompt: 'Describe the sea.', words: 12 }];
const run = { config, dataset, rewards: { tokens: ({ tokens }) => tokens }, onNotice: () => undefined };

afterEach(() => vi.restoreAllMocks());

it('names options, not flags, when it refuses a folder or cannot find the data', async () => {
  const output = workspace.path('used');
  await train({ ...run, output });
  const refusal = await train({ ...run, output }).catch((error) => error);
  expect(refusal).toBeInstanceOf(InputError);
  for (const text of [refusal.message, refusal.stack])
    expect(text).toContain('Add resume: true to go on with it, or choose another output.');

  const absent = { ...config, dataset_name: workspace.path('absent.jsonl') };
  await expect(train({ config: absent, output: workspace.path('absent') })).rejects.toThrow(
    "Give its path with config: { dataset_name: 'PATH' }.",
  );
  await expect(train({ ...run, resume: true })).rejects.toThrow('resume needs output');
  await expect(exportModel({ model: `${output}/final`, format: 'adapter' })).rejects.toThrow('needs output');
});

it('tells each of two calls its own notices, and the terminal nothing', async () => {
  const written = vi.spyOn(process.stderr, 'write');
  const notices: string[][] = [[], []];
  await Promise.all(
    notices.map((own, index) =>
      train({ ...run, output: workspace.path(`twice-${index}`), onNotice: (text) => own.push(text) }),
    ),
  );
  for (const own of notices) expect(own.filter((text) => /^(Adapter|Device): /.test(text))).toHaveLength(1);
  expect(written).not.toHaveBeenCalled();
});

it('stops with a checkpoint while a reward is still waiting, and goes on from it', async () => {
  const [output, stopping] = [workspace.path('waiting'), new AbortController()];
  let done = 0;
  const stuck = (): Promise<number> => new Promise(() => stopping.abort(new Error('Enough.')));
  await expect(
    train({
      ...{ ...run, output, signal: stopping.signal },
      rewards: { tokens: () => (done === 0 ? 1 : stuck()) },
      onStep: ({ step }) => void (done = step),
    }),
  ).rejects.toThrow('Enough.');
  expect(existsSync(`${output}/checkpoint-1`)).toBe(true);
  expect(await train({ ...run, output, resume: true })).toMatchObject({ step: 2, isFinished: true, output });
});

it('stops with a checkpoint when onStep throws', async () => {
  const [output, fault] = [workspace.path('listener'), new RangeError('No more.')];
  await expect(train({ ...run, output, onStep: () => Promise.reject(fault) })).rejects.toBe(fault);
  expect(existsSync(`${output}/checkpoint-1`)).toBe(true);
  expect(await train({ ...run, output, resume: true })).toMatchObject({ step: 2, isFinished: true });
});

it.each([
  [{ learning_rate: 1 }, 'train has no option learning_rate. Put it in config.'],
  [{ reward: () => 1 }, /train has no option reward\. It has .*rewards/],
  [{ rewards: () => 1 }, 'rewards must be an object of functions'],
  [{ dataset: 'starter' }, 'dataset must be a list'],
  [{ rewards: { silent: () => undefined } }, /Reward silent: .* not undefined/],
  [{ rewards: { slip: ({ row }) => row.word * 2 } }, /Reward slip: .* not NaN/],
  [{ preset: 'verifiable-rl', config: {}, rewards: undefined }, 'Verifiable RL takes no dataset'],
  [{ preset: 'starter-rosa', config: {} }, 'tokens would not be paid, because rosa_rewards is answers'],
])('refuses a slip that would train on something else (%#)', async (slip, message) => {
  const output = workspace.path(crypto.randomUUID());
  await expect(train({ ...run, output, ...slip })).rejects.toThrow(message);
  expect(existsSync(`${output}/final`)).toBe(false);
});

it('needs a format to export', async () => {
  await expect(exportModel({ model: 'starter', output: 'x' })).rejects.toThrow('exportModel needs format.');
});

it('says when a reward has no value for a whole batch, and takes a chat with its system message unremarked', async () => {
  const notices: string[] = [];
  const prompt = [
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: 'Hello.' },
  ];
  const onNotice = (text: string) => notices.push(text);
  await train({
    ...run,
    dataset: [{ prompt }],
    rewards: { shy: () => null },
    output: workspace.path('null'),
    onNotice,
  });
  expect(notices.filter((text) => /shy gave no value|system messages/.test(text))).toEqual([
    expect.stringContaining('shy'),
  ]);
});

it('resumes a run that has both a function and JavaScript from its config, after onProgress has thrown', async () => {
  const options = { ...run, allowRewards: true, output: workspace.path('both') };
  const own = { custom_rewards: { one: 'export default () => 1' }, reward_funcs: ['one', 'tokens'] };
  let done = 0;
  const onProgress = () => {
    if (done > 0) throw new Error('No more.');
  };
  const first = train({
    ...options,
    config: { ...config, ...own },
    onStep: ({ step }) => void (done = step),
    onProgress,
  });
  await expect(first).rejects.toThrow('No more.');
  expect(existsSync(`${options.output}/checkpoint-1`)).toBe(true);
  expect((await train({ ...options, resume: true })).metrics['rewards/one/mean']).toBe(1);
});

it("needs no answers under a preset's tagged task, when the functions are all its rewards", async () => {
  const rows = ['A child has a fever.', 'An adult has a cough.'].map((prompt) => ({ prompt }));
  const small = { max_steps: 1, per_device_train_batch_size: 8 };
  const { metrics, model } = await train({
    ...run,
    preset: 'starter',
    config: small,
    dataset: rows,
    evalDataset: rows,
    output: workspace.path('tagged'),
  });
  expect(metrics.eval_reward).toBeGreaterThan(0);
  expect(
    (await evaluate({ model, dataset: rows, rewards: run.rewards, onNotice: run.onNotice }))[1].metrics[
      'rewards/tokens/mean'
    ],
  ).toBeGreaterThan(0);
});
