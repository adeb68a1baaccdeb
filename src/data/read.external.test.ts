import { expect, it } from 'vitest';
import { openFile } from '../cli/folder.ts';
import { packagePath } from '../cli/paths.ts';
import type { Row } from './dataset.ts';
import { allRows } from './testing.ts';

const read = async (path: string): Promise<Row[]> => allRows((await openFile(packagePath(`../shared/data/${path}`)))!);

it('reads the same DDXPlus rows from Parquet and from JSON Lines', async () => {
  const rows = await read('ddxplus/test.parquet');
  expect(rows).toHaveLength(286);
  expect(rows[0].source).toBe('medDataset');
  expect(rows).toEqual(await read('ddxplus/test.jsonl'));
});

it('reads every row group of a Zstandard file', async () => {
  const rows = await read('ddxplus/large.parquet');
  expect(new Set(rows.map((row) => row.problem)).size).toBe(15_313);
});

it("reads GSM8K in verl's layout", async () => {
  const rows = await read('gsm8k/test.parquet');
  expect(rows).toHaveLength(200);
  expect(rows[0]).toMatchObject({ problem: expect.stringContaining('16 eggs'), answers: ['18'] });
});

it("reads ProtoQA's clusters, heaviest first", async () => {
  const rows = await read('protoqa/dev.jsonl');
  expect(rows).toHaveLength(52);
  for (const { answers, clusters } of rows) {
    const weights = clusters.map(({ weight }) => weight);
    expect(weights).toEqual(weights.toSorted((a, b) => b - a));
    expect(new Set(clusters.flatMap((cluster) => cluster.answers))).toEqual(new Set(answers));
  }
});

it('asks for the columns of a table of numbers instead of guessing', async () => {
  await expect(read('tabular/heart.csv')).rejects.toThrow(
    "heart.csv: cannot tell which column holds the prompt's text",
  );
});
