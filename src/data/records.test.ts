import { readFileSync } from 'node:fs';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, it } from 'vitest';
import { cellOf, recordOf, shortCellsOf, type Row } from './dataset.ts';
import type { DataKeys } from './keys.ts';
import { datasetOfRecords } from './records.ts';
import { memoryFile, wholeRows } from './testing.ts';

const CHAT = [
  { role: 'system', content: 'Be brief.' },
  { role: 'user', content: 'Name a sea.' },
  { role: 'assistant', content: 'The Baltic.' },
  { role: 'user', content: 'Another.' },
];
const RECORD = { prompt: CHAT, answer: 'Ross', words: 12, tags: ['cold', 1.5], note: { seen: false, by: null } };

async function rowsOf(records: object[], needsAnswers: boolean, keys: Partial<DataKeys> = {}): Promise<Row[]> {
  const dataset = await datasetOfRecords('dataset', records, keys, { needsAnswers });
  return dataset.rows(Array.from({ length: dataset.size }, (_, index) => index));
}

describe('a row', () => {
  it.each([
    ['JSON Lines', JSON.stringify(RECORD)],
    ['JSON', JSON.stringify({ data: [RECORD] }, null, 2)],
  ])('keeps its chat and its columns from %s', async (_, text) => {
    const [row] = await wholeRows(memoryFile('seas', text));
    expect([row.messages, recordOf(row)]).toEqual([CHAT, RECORD]);
  });

  it("keeps a CSV's cells as text", async () => {
    const [row] = await wholeRows(memoryFile('seas.csv', 'question,answers,words\nA sea?,Ross|Red,012'));
    expect(recordOf(row)).toEqual({ question: 'A sea?', answers: 'Ross|Red', words: '012' });
  });

  it("keeps Parquet's nested columns, and its whole numbers exactly", async () => {
    const columnData = [
      { name: 'question', data: ['q'] },
      { name: 'answer', data: ['a'] },
      { name: 'tags', data: [['x', 'y']] },
      { name: 'small', data: [7n] },
      { name: 'large', data: [2n ** 60n] },
    ];
    const [row] = await wholeRows(memoryFile('seas.parquet', parquetWriteBuffer({ columnData })));
    expect(row.columns).toEqual({ question: 'q', answer: 'a', tags: ['x', 'y'], small: 7, large: String(2n ** 60n) });
  });

  it('holds only JSON values, whatever types Parquet has', async () => {
    const bytes = readFileSync(new URL('../../python/fixtures/parquet/types.parquet', import.meta.url));
    const [{ columns }] = await wholeRows(memoryFile('types.parquet', bytes), { mapping: { answers: ['flag'] } });
    expect(JSON.parse(JSON.stringify(columns))).toStrictEqual(columns);
    expect(columns).toMatchObject({ date: '1969-07-20', flag: true });
  });

  it('leaves out the bytes of images', async () => {
    const images = [{ bytes: Uint8Array.of(1), path: 'a.png' }, 'data:image/png;base64,AAAA'];
    const [row] = await rowsOf([{ prompt: 'q', images }], false);
    expect(row.columns).toStrictEqual({ prompt: 'q', images: [{ path: 'a.png' }] });
  });

  it('is its own record where it was generated', () => {
    expect(recordOf({ problem: 'q', answers: ['a'], source: 's' })).toEqual({ problem: 'q', answers: ['a'] });
  });

  it('tells the cells that describe it from those that it was made of', async () => {
    const essay = 'x'.repeat(201);
    const [row] = await rowsOf([{ Question: ' q', answer: 'a', ID: 7, essay, blank: '', tags: ['t'] }], true);
    expect(shortCellsOf(row)).toEqual({ ID: '7' });
    expect(['id', 'prompt', 'question', 'essay'].map((name) => cellOf(row, name))).toEqual(['7', 'q', 'q', essay]);
  });
});

describe('without needsAnswers', () => {
  it('a file may have no answers, or some', async () => {
    const answersIn = async (text: string): Promise<unknown> =>
      (await wholeRows(memoryFile('seas.csv', text), { needsAnswers: false })).map(({ answers }) => answers);
    expect(await answersIn('prompt,words\nThe sea,12')).toEqual([[]]);
    expect(await answersIn('prompt\nThe sea\nThe sky')).toEqual([[], []]);
    expect(await answersIn('prompt,answer\nThe sea,\nThe sky,blue')).toEqual([[], ['blue']]);
  });

  it('a column that was named must still be there', async () => {
    const reading = rowsOf([{ prompt: 'q' }], false, { dataset_answers_column: ['label'] });
    await expect(reading).rejects.toThrow('no column "label"');
  });
});

describe('records in memory', () => {
  it('are read as the same lines of a file are', async () => {
    expect(await rowsOf([RECORD], true)).toEqual(await wholeRows(memoryFile('seas.jsonl', JSON.stringify(RECORD))));
  });

  it('need answers only when asked', async () => {
    const records = [{ prompt: 'Describe the sea.', words: 12 }];
    expect(await rowsOf(records, false)).toMatchObject([
      { problem: 'Describe the sea.', answers: [], columns: records[0] },
    ]);
    await expect(rowsOf(records, true)).rejects.toThrow(/^dataset: .*right answers.*Set dataset_answers_column/s);
  });

  it('follow the data keys', async () => {
    const keys = {
      dataset_problem_column: ['note.text'],
      dataset_answers_are: 'aliases',
      dataset_skip_bad_rows: true,
    } as const;
    const rows = await rowsOf([{ note: { text: 'q' }, answers: ['a', 'b'] }, { note: {} }], true, keys);
    expect(rows).toMatchObject([{ problem: 'q', answers: ['a', 'b'], aliases: true }]);
  });

  const circle: Record<string, unknown> = { prompt: 'q' };
  circle.self = circle;
  it.each<[unknown, string]>([
    [{ prompt: ' ' }, '"prompt" is empty.'],
    ['The sea', 'expected an object'],
    [null, 'expected an object'],
    [circle, 'nested more than 64 levels'],
  ])('name the row that is bad (%#)', async (record, cause) => {
    await expect(rowsOf([{ prompt: 'q' }, record as object], false)).rejects.toThrow(`dataset, row 2: ${cause}`);
  });

  it('are refused when there are none', async () => {
    await expect(rowsOf([], false)).rejects.toThrow('dataset: the list has no rows.');
  });
});
