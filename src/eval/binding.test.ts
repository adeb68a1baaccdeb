import { expect, it } from 'vitest';
import { datasetOf, type Dataset } from '../data/dataset.ts';
import { holdOut } from '../data/splits.ts';
import { resolveConfig } from '../runs/config/resolve.ts';
import { dataRecord } from '../runs/folder/data-digest.ts';
import { openRows, trainingRowsNotice } from './binding.ts';
import { evalConfigFor } from './checkpoint-config.ts';
import { parseEvalConfig } from './config.ts';

const fileOf = (length: number): Dataset =>
  datasetOf(
    'ward.jsonl',
    Array.from({ length }, (_, row) => ({ problem: `case ${row}`, answers: ['a'] })),
  );

it('finds the rows that a run held out of its file, unless the file has grown', async () => {
  const { config } = resolveConfig([{ source: 'test', values: { dataset_name: 'ward.jsonl', eval_sample_size: 3 } }]);
  const { shared } = parseEvalConfig(evalConfigFor('run/final', config, 40), 'e.json');
  const found = await openRows(shared, () => Promise.resolve(fileOf(40)));
  expect(await found.rows([0, 1, 2])).toEqual(
    await (await holdOut(fileOf(40), 3, config.seed)).heldOut.rows([0, 1, 2]),
  );
  await expect(openRows(shared, () => Promise.resolve(fileOf(45)))).rejects.toThrow(/has 45 rows, and had 40/);
});

const { config } = resolveConfig([{ source: 'test', values: { dataset_name: 'ward.jsonl', eval_sample_size: 6 } }]);
const named = (name: string, problems: readonly string[]): Dataset =>
  datasetOf(
    name,
    problems.map((problem) => ({ problem, answers: ['a'] })),
  );

it.each([1, 2] as const)('sets copies aside as a run with the data rules %i did', async (rules) => {
  const file = named(
    'ward.jsonl',
    Array.from({ length: 40 }, (_, row) => `case ${row >> 1}`),
  );
  const splits = { ...(await holdOut(file, 6, config.seed, rules)), rules };
  const trainedWith = { config, data: rules === 1 ? undefined : await dataRecord(splits) };
  const { shared } = parseEvalConfig(evalConfigFor('run/final', config, 40), 'e.json');
  const found = await openRows(shared, () => Promise.resolve(file), [{}, { trainedWith }]);
  const all = [0, 1, 2, 3, 4, 5];
  expect(await found.rows(all)).toEqual(await splits.heldOut.rows(all));
});

it("knows training rows by their content, whatever the file's name", async () => {
  const trainedWith = { config, data: await dataRecord({ train: fileOf(40), heldOut: fileOf(0) }) };
  const copy = named('other.csv', ['Case 3.', 'case  39', 'case 40', 'case -3']);
  expect(await trainingRowsNotice(trainedWith, copy)).toMatch(/^2 of these 4 rows/);
  expect(await trainingRowsNotice(trainedWith, named('ward.jsonl', ['case 41']))).toBeUndefined();
  expect(await trainingRowsNotice({ config }, fileOf(1))).toContain('a file called ward.jsonl');
});
