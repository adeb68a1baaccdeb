import { expect, it } from 'vitest';
import { scan, type Dataset } from '../data/dataset.ts';
import { rulesOf } from '../data/keys.ts';
import { resolveConfig } from '../runs/config/resolve.ts';
import { dataDigest } from '../runs/folder/data-digest.ts';
import { openSplits } from '../runs/splits.ts';
import { nodeHost } from './host.ts';
import { Workspace } from './testing.ts';

const workspace = new Workspace();
const host = nodeHost();
const write = (name: string, ...problems: string[]): string =>
  workspace.writeJsonl(
    name,
    problems.map((problem) => ({ problem, answer: 'a' })),
  );

async function problemsOf(dataset: Dataset): Promise<string> {
  let problems = '';
  for await (const row of scan(dataset)) problems += row.problem;
  return problems;
}

async function load(name: string, values: object = {}): Promise<string[]> {
  const { config } = resolveConfig([{ source: 'test', values: { dataset_name: workspace.path(name), ...values } }]);
  const { train, heldOut } = await openSplits(host, config);
  return [await problemsOf(train), await problemsOf(heldOut)];
}

write('flat/train.jsonl', 'a', 'b');
write('flat/test.jsonl', 'c', 'd', 'e');
write('flat/validation.jsonl', 'v');
write('flat/train-notes.jsonl', 'no');
write('hub/data/train-00001-of-00002.jsonl', 'b');
write('hub/data/train-00000-of-00002.jsonl', 'a');
write('subsets/main/train/0000.jsonl', 'm');

it('finds the splits of a folder, in each layout', async () => {
  expect(await load('flat', { eval_sample_size: 2 })).toEqual(['ab', 'cd']);
  expect(await load('flat', { dataset_test_split: 'validation' })).toEqual(['ab', 'v']);
  expect(await load('hub')).toEqual(['ab', '']);
  expect(await load('subsets', { dataset_config: 'main' })).toEqual(['m', '']);
});

it('does not take a sample that lies beside a whole split for a shard of it', async () => {
  write('sampled/train.jsonl', ...'abc');
  write('sampled/train_1.jsonl', 'a');
  expect(await load('sampled')).toEqual(['abc', '']);
});

it('holds rows out of a lone file, unless eval_dataset_name names others', async () => {
  write('five.jsonl', ...'vwxyz');
  expect((await load('five.jsonl')).map((part) => part.length)).toEqual([4, 1]);
  expect(await load('five.jsonl', { eval_sample_size: 0 })).toEqual(['vwxyz', '']);
  expect(await load('five.jsonl', { eval_dataset_name: workspace.path('flat') })).toEqual(['vwxyz', 'cde']);
});

it('gives a run that records no data rules the rows and the split that it began with', async () => {
  const rows = Array.from({ length: 24 }, (_, row) => ({
    question: `Limb ${row >> 1}`,
    choices: ['Arm', 'Leg'],
    answer: row % 2,
  }));
  workspace.writeJsonl('limbs.jsonl', rows);
  const values = { method: 'multi-answer', dataset_name: workspace.path('limbs.jsonl'), eval_sample_size: 4, seed: 7 };
  const { config } = resolveConfig([{ source: 'test', values }]);
  // As a run.json without data_rules has it. Never edit this.
  const stored = 'acbcc3393238158fbbe8baa582c2c8321a02dd0ec6b6233fefced91ae2512afe';
  expect(await dataDigest(await openSplits(host, config, rulesOf({})), config)).toBe(stored);
  expect(await dataDigest(await openSplits(host, config, rulesOf(undefined)), config)).not.toBe(stored);
});

it('takes no file that describes the data for a shard of it', async () => {
  write('described/train/rows.jsonl', 'a');
  write('described/train/metadata.jsonl', 'no');
  expect(await load('described')).toEqual(['a', '']);
});

it.each<[string, object, RegExp]>([
  ['flat', { dataset_train_split: 'other' }, /no split "other".*test\.jsonl/],
  ['flat', { dataset_test_split: 'other' }, /no split "other"/],
  ['flat', { dataset_config: 'other' }, /no folder "other"/],
  [
    'flat',
    { eval_dataset_name: 'data/absent.jsonl' },
    /eval_dataset_name: data\/absent\.jsonl: no such file or folder\./,
  ],
])('refuses %s with %j', async (name, values, message) => {
  await expect(load(name, values)).rejects.toThrow(message);
});

it('gives training rows their chat and their columns, and needs no answers unless told so', async () => {
  const record = { prompt: [{ role: 'user', content: 'Describe the sea.' }], words: 12 };
  const values = { dataset_name: workspace.writeJsonl('open.jsonl', [record]) };
  const { config } = resolveConfig([{ source: 'test', values }]);
  const { train } = await openSplits(host, { ...config, needsAnswers: false });
  expect(await train.rows([0])).toMatchObject([{ answers: [], messages: record.prompt, columns: record }]);
  await expect(openSplits(host, config)).rejects.toThrow('which column holds the right answers');
});

it('takes the question over a chat in a split that is opened under the earlier rules', async () => {
  const record = { prompt: [{ role: 'user', content: 'chat' }], question: 'question', answer: 'a' };
  const file = workspace.writeJsonl('both.jsonl', [record]);
  expect(await problemsOf(await host.openSplit(file, 'test', { rules: 2 }))).toBe('question');
  expect(await problemsOf(await host.openSplit(file, 'test', {}))).toBe('chat');
});
