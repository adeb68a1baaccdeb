import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { MissingSplitError, type Splits } from '../../data/dataset.ts';
import { serveDatasets, type DatasetHub } from '../../data/hub/testing.ts';
import type { DataRules } from '../../data/keys.ts';
import type { ColumnMapping } from '../../data/types.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { openSplits } from '../../runs/splits.ts';
import { listDatasets } from '../../storage/datasets.ts';
import { listEntries } from '../../storage/entries.ts';
import { installEmptyStorage } from '../../storage/testing.ts';
import { lazyDatabase } from '../database.ts';
import { Importer } from './importer.ts';
import { planOf } from './names.ts';
import type { DataAccess, ImportOutcome, MappingQuestion } from './protocol.ts';
import { openData, openSplit } from './sources.ts';

const lines = (count: number): string =>
  Array.from({ length: count }, (_, i) => `{"problem": "prompt ${i} of ${count}", "answers": ["a", "b"]}\n`).join('');
const configOf = (values: object): TrainConfig =>
  resolveConfig([{ source: 'test', values: { eval_sample_size: 100, ...values } }]).config;

let hub: DatasetHub;
let access: DataAccess;

beforeEach(async () => {
  installEmptyStorage();
  vi.stubGlobal('isSecureContext', true);
  hub = await serveDatasets({
    'owner/both': { files: { 'train.jsonl': `${lines(20)}{"problem": "no answer"}\n`, 'test.jsonl': lines(3) } },
    'owner/alone': { files: { 'train.jsonl': lines(20) } },
    'owner/subsets': {
      files: { 'en/train.jsonl': lines(9), 'en/test.jsonl': lines(4) },
      card: { configs: [{ config_name: 'en', data_dir: 'en' }] },
    },
    'owner/languages': {
      files: { 'en/test.jsonl': lines(5), 'all/test.jsonl': lines(6) },
      card: {
        configs: [
          { config_name: 'en', data_dir: 'en' },
          { config_name: 'default', data_dir: 'all' },
        ],
      },
    },
    'owner/open': { files: { 'train.jsonl': '{"prompt": "The sea", "words": 12}' } },
    'owner/odd': { files: { 'train.csv': 'Notes,Verdict\nA barking cough,Croup\n' } },
  });
  access = { database: lazyDatabase(), hub: { endpoint: hub.url, token: '' } };
});

afterEach(() => hub.close());

function add(rowsByName: Record<string, number>): Promise<ImportOutcome> {
  const files = Object.entries(rowsByName).map(([name, rows]) => new File([lines(rows)], name));
  const listener = { onActivity: vi.fn(), askMapping: () => Promise.reject(new Error('asked')) };
  return new Importer(listener, { asksAlways: false }).run({ files });
}

async function pairs(): Promise<string[]> {
  const datasets = await listDatasets(await access.database());
  return datasets.flatMap(({ title, testId }) =>
    datasets.filter(({ id }) => id === testId).map((other) => `${title} + ${other.title}`),
  );
}

function splitsOf(values: object, rules?: DataRules): Promise<Splits> {
  const host = { openData: (config, own) => openData(config, access, own), log: () => undefined };
  return openSplits(host, configOf(values), rules);
}

async function sizes(values: object): Promise<number[]> {
  const { train, heldOut } = await splitsOf(values);
  return [train.size, heldOut.size];
}

test.each([
  [['test.jsonl', 'train.jsonl'], ['train.jsonl + test.jsonl']],
  [['rows.jsonl', 'dev.jsonl'], ['rows.jsonl + dev.jsonl']],
  [['train.jsonl', 'validation.jsonl', 'test.jsonl'], ['train.jsonl + test.jsonl']],
  [
    ['a_train.jsonl', 'b_test.jsonl', 'b_train.jsonl', 'a_test.jsonl'],
    ['a_train.jsonl + a_test.jsonl', 'b_train.jsonl + b_test.jsonl'],
  ],
  [['pretrain.jsonl', 'contest.jsonl'], []],
])('files that come together are paired by name: %j', async (names, expected) => {
  await add(Object.fromEntries(names.map((name) => [name, 2])));
  expect(await pairs()).toEqual(expected);
});

test('a test file that comes later finds its training file, and no other', async () => {
  await add({ 'ward_train.jsonl': 5 });
  expect((await add({ 'other_test.jsonl': 2 })).train?.name).toBe('other_test.jsonl');
  expect((await add({ 'ward_test.jsonl': 2 })).train?.name).toBe('ward_train.jsonl');
  expect(await pairs()).toEqual(['ward_train.jsonl + ward_test.jsonl']);
});

test('a lone test file whose name says no more is paired with nothing', async () => {
  await add({ 'train.jsonl': 5 });
  await add({ 'test.jsonl': 2 });
  expect(await pairs()).toEqual([]);
});

test('an import names the labels that are scored as one', async () => {
  const file = new File(['question,answer\nq,Gout\nr,gout.\ns,Rash'], 'ward.csv');
  const { train } = await new Importer({ onActivity: vi.fn(), askMapping: vi.fn() }, { asksAlways: false }).run({
    files: [file],
  });
  const report = await (await access.database()).get('datasetReports', train!.id);
  expect(report?.notices).toEqual([expect.stringContaining('"Gout" = "gout."')]);
});

test('shards are joined in order, and a file that fails does not stop the others', async () => {
  const { errors } = await add({ 'train-00001-of-00002.jsonl': 3, 'empty.jsonl': 0, 'train-00000-of-00002.jsonl': 2 });
  expect(errors).toEqual([expect.stringContaining('empty.jsonl')]);
  const rows = await (await openSplit('train.jsonl', 'train', access)).rows([1, 2]);
  expect(rows.map(({ problem }) => problem)).toEqual(['prompt 1 of 2', 'prompt 0 of 3']);
});

test("a pairing gives an evaluation its test rows, and never changes a run's", async () => {
  await add({ 'train.jsonl': 20, 'test.jsonl': 3 });
  expect(await sizes({ dataset_name: 'data/train.jsonl' })).toEqual([16, 4]);
  expect(await sizes({ dataset_name: 'train.jsonl' })).toEqual([16, 4]);
  expect(await sizes({ dataset_name: 'train.jsonl', eval_dataset_name: 'test.jsonl' })).toEqual([20, 3]);
  expect((await openSplit('train.jsonl', 'test', access)).size).toBe(3);
  expect(hub.requests).toEqual([]);
});

test('a config says what lists mean, but cannot read stored rows by other columns', async () => {
  await add({ 'rows.jsonl': 5 });
  const { train } = await splitsOf({
    dataset_name: 'rows.jsonl',
    dataset_answers_are: 'aliases',
    dataset_answers_column: 'Answers',
  });
  expect(await train.rows([0])).toMatchObject([{ aliases: true }]);
  await expect(sizes({ dataset_name: 'rows.jsonl', dataset_answers_column: 'label' })).rejects.toThrow(
    'dataset_answers_column is ["label"], but rows.jsonl was read with ["answers"]',
  );
});

test('a Hub data set is fetched once, with its bad rows counted, and its files are not kept', async () => {
  expect(await sizes({ dataset_name: 'owner/both' })).toEqual([20, 3]);
  expect(await sizes({ dataset_name: 'owner/alone' })).toEqual([16, 4]);
  hub.requests.length = 0;
  const config = configOf({ dataset_name: 'owner/both' });
  expect(await sizes({ dataset_name: 'owner/both' })).toEqual([20, 3]);
  await expect(openSplit('owner/alone', 'test', access)).rejects.toThrow(MissingSplitError);
  expect(hub.requests).toEqual([]);
  const database = await access.database();
  expect(await listEntries(database, 'file')).toEqual([]);
  expect(planOf(await listDatasets(database), config)).toMatchObject({
    train: { rows: 20, badRowCount: 1 },
    test: { rows: 3 },
    missing: undefined,
  });
});

test('eval_dataset_name does not take the config of dataset_name, unless it is the same data set', async () => {
  const english = { dataset_name: 'owner/subsets', dataset_config: 'en' };
  expect(await sizes({ ...english, eval_dataset_name: 'owner/both' })).toEqual([9, 3]);
  expect(await sizes({ ...english, eval_dataset_name: 'owner/subsets', eval_sample_size: 2 })).toEqual([9, 2]);
  const plan = planOf(
    await listDatasets(await access.database()),
    configOf({ ...english, eval_dataset_name: 'owner/both' }),
  );
  expect(plan).toMatchObject({ test: { rows: 3 }, missing: undefined });
});

test('a run that began under the first rules keeps the held-out data that it had', async () => {
  const values = { dataset_name: 'owner/subsets', dataset_config: 'en', eval_dataset_name: 'owner/languages' };
  expect((await splitsOf(values, 1)).heldOut.size).toBe(5);
  expect(await sizes(values)).toEqual([9, 6]);
});

test('Hub data with unknown columns needs them named, and a download that is cut short stores nothing', async () => {
  await expect(sizes({ dataset_name: 'owner/odd' })).rejects.toThrow('To choose its columns');
  const named = { dataset_name: 'owner/odd', dataset_problem_column: 'Notes', dataset_answers_column: 'Verdict' };
  hub.truncates = true;
  await expect(sizes(named)).rejects.toThrow('cut short');
  expect(await (await access.database()).count('entries')).toBe(0);
  hub.truncates = false;
  expect(await sizes(named)).toEqual([1, 0]);
});

test('rows without answers keep their columns, and serve only what needs no answers', async () => {
  await expect(openSplit('owner/open', 'train', access)).rejects.toThrow('which column holds the right answers');
  const dataset = await openSplit('owner/open', 'train', access, { needsAnswers: false });
  expect(await dataset.rows([0])).toMatchObject([{ answers: [], columns: { prompt: 'The sea', words: 12 } }]);
  await expect(openSplit('owner/open', 'train', access)).rejects.toThrow('owner/open (train) has no right answers');
});

/** Gives the guess back, with any `changes`, if it is asked. */
async function importText(
  text: string,
  config?: TrainConfig,
  changes?: ColumnMapping,
): Promise<ImportOutcome & { guess?: ColumnMapping }> {
  let guess: ColumnMapping | undefined;
  const askMapping = ({ inspection }: MappingQuestion): Promise<ColumnMapping> =>
    Promise.resolve({ ...(guess = inspection.mapping), ...changes });
  const importer = new Importer({ onActivity: vi.fn(), askMapping }, { asksAlways: changes !== undefined, config });
  return { ...(await importer.run({ files: [new File([text], 'mine.csv')] })), guess };
}

test.each([
  ['prompt\nThe sea', undefined],
  ['prompt,words\nThe sea,12', undefined],
  ['question,answer\nThe sea,', undefined],
  ['text\nThe sea', { problem: ['text'], answers: [] }],
  ['question,verdict\nThe sea,Wet', { problem: ['question'], answers: [] }],
])('%j is stored with no answers, after the question %j', async (text, asked) => {
  const { train, guess, errors } = await importText(text, configOf({}));
  expect([errors, train?.rows, train?.unanswered]).toEqual([[], 1, 1]);
  expect(guess && { problem: guess.problem, answers: guess.answers }).toEqual(asked);
});

test('a column that may hold the answers is asked about, and one that does can be left out', async () => {
  const solved = await importText('prompt,gold\n1 + 1?,2', configOf({}));
  expect([solved.guess?.answers, solved.train?.unanswered]).toEqual([['gold'], undefined]);
  const forPaper = await importText('prompt,verdict\nA cough,Croup', configOf({ method: 'rlpr' }));
  expect(forPaper.guess?.answers).toEqual(['verdict']);
  const { train } = await importText('question,answer\n1 + 1?,2', configOf({}), { answers: [] });
  expect(train).toMatchObject({ unanswered: 1, mapping: { answers: [] } });
  const config = configOf({ dataset_name: train!.name, dataset_answers_column: 'none' });
  expect(planOf([train!], config).conflict).toBeUndefined();
});

test('a row without the answer that others have is bad, unless the config that names its file needs none', async () => {
  const text = 'question,answer\n1 + 1?,2\nThe sea,';
  const open = configOf({ dataset_name: 'mine.csv', reward_funcs: ['length'] });
  expect((await importText(text, open)).train).toMatchObject({ rows: 2, unanswered: 1, badRowCount: 0 });
  expect((await importText(text, configOf({}))).train).toMatchObject({ rows: 1, badRowCount: 1 });
});

test.each([
  [{ reward_funcs: ['length', 'accuracy'] }, 'which the reward accuracy needs. Replace that reward'],
  [{ reward_funcs: ['cosine', 'accuracy'] }, 'which the rewards cosine and accuracy need.'],
  [{ method: 'rlpr' }, 'which RLPR needs. Choose a method'],
])('under %j the form and the run both say what needs the missing answers', async (values, message) => {
  const { train } = await importText('prompt\nThe sea');
  const config = { dataset_name: 'mine.csv', ...values };
  expect(planOf([train!], configOf(config)).unanswered).toContain(`mine.csv has no right answers, ${message}`);
  await expect(splitsOf(config)).rejects.toThrow(message);
  expect(planOf([train!], configOf({ dataset_name: 'mine.csv', reward_funcs: ['length'] })).unanswered).toBeUndefined();
});
