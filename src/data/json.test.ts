import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { InputError } from '../base/errors.ts';
import { allRows, memoryFile, readFully } from './testing.ts';

const ROWS = [
  { problem: 'Cough {"]', answers: ['Croup', 'Asthma'] },
  { problem: 'Fever', answers: ['Influenza'] },
];
const column = <Key extends 'problem' | 'answers'>(key: Key): unknown[] => ROWS.map((row) => row[key]);
const read = (content: string | Uint8Array): Promise<unknown> => allRows(memoryFile('cases.json', content));

it.each<[string, unknown]>([
  ['a list of rows', ROWS],
  ['rows under a key', { version: 1, data: ROWS }],
  ['rows by their ids', { a: ROWS[0], b: ROWS[1] }],
  ['a list for each column', { problem: column('problem'), answers: column('answers') }],
  ["pandas's default", { problem: { ...column('problem') }, answers: { ...column('answers') } }],
  ["pandas's split", { columns: ['problem', 'answers'], index: [0, 1], data: ROWS.map(Object.values) }],
])('reads %s, on one line, on many, and packed', async (_, value) => {
  expect(await read(JSON.stringify(value))).toEqual(ROWS);
  expect(await read(JSON.stringify(value, null, 2))).toEqual(ROWS);
  expect(await read(gzipSync(JSON.stringify(value)))).toEqual(ROWS);
});

it('refuses a list that is cut short anywhere', async () => {
  const whole = JSON.stringify(ROWS, null, 1);
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: whole.length - 1 }), async (length) => {
      await expect(read(whole.slice(0, length))).rejects.toThrow(InputError);
    }),
    { seed: 1 },
  );
});

it('does not choose between two lists of rows', async () => {
  await expect(read(JSON.stringify({ train: ROWS, test: ROWS }))).rejects.toThrow(/several lists.*"train", "test"/);
});

it("takes Python's NaN and a last comma, and loses only the row that is damaged", async () => {
  const lines = [
    '[',
    '{"problem": "a", "answer": "b", "weight": NaN},',
    '{"problem": "c" "answer": "d"},',
    '{"problem": "e", "answer": "f"},',
    ']',
  ];
  const { rows, bad } = await readFully(memoryFile('cases.json', lines.join('\n')));
  expect(rows.map(({ problem }) => problem)).toEqual(['a', 'e']);
  expect(bad).toEqual([expect.stringMatching(/^line 3: not valid JSON/)]);
});
