/** The package on Node. scripts/check-install.ts uses it as it is installed, in a browser too. */
import { existsSync } from 'node:fs';
import { afterEach, expect, it, vi } from 'vitest';
import { Workspace } from './cli/testing.ts';
import { exportModel, InputError, train } from './index.ts';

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
  for (const own of notices) expect(own.filter((text) => text.startsWith('Adapter: '))).toHaveLength(1);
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
