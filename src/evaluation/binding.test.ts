import { expect, it } from 'vitest';
import { resolveConfig } from '../config/resolve.ts';
import { datasetOf, type Dataset } from '../data/dataset.ts';
import { splitsOf } from '../data/splits.ts';
import { openRows } from './binding.ts';
import { parseEvalConfig } from './config.ts';
import { evalConfigFor } from './write.ts';

const fileOf = (length: number): Dataset =>
  datasetOf(
    'ward.jsonl',
    Array.from({ length }, (_, row) => ({ problem: `case ${row}`, answers: ['a'] })),
  );

it('finds the rows that a run held out of its file, unless the file has grown', async () => {
  const { config } = resolveConfig([{ source: 'test', values: { dataset_name: 'ward.jsonl', eval_sample_size: 3 } }]);
  const { shared } = parseEvalConfig(evalConfigFor('run/final', config, 40), 'e.json');
  const found = await openRows(shared, () => Promise.resolve(fileOf(40)));
  expect(await found.rows([0, 1, 2])).toEqual(await (await splitsOf(config, fileOf(40))).heldOut.rows([0, 1, 2]));
  await expect(openRows(shared, () => Promise.resolve(fileOf(45)))).rejects.toThrow(/has 45 rows, and had 40/);
});
