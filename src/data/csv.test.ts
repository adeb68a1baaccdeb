import fc from 'fast-check';
import Papa from 'papaparse';
import { expect, it } from 'vitest';
import { MappingNeeded } from './read.ts';
import { allRows, memoryFile, readFully } from './testing.ts';

const ROWS = [
  { problem: 'Barking cough, age 2', answers: ['Croup', 'Laryngitis'] },
  { problem: 'Fièvre; "toux"', answers: ['Influenza'] },
];
const CLEAN = 'problem,answers\n"Barking cough, age 2",Croup|Laryngitis\n"Fièvre; ""toux""",Influenza\n';
const withLists = (first: string, second: string): string =>
  Papa.unparse([['problem', 'answers'], ...[first, second].map((list, row) => [ROWS[row].problem, list])]);

it.each<[string, string | Uint8Array]>([
  ['a clean file', CLEAN],
  ['semicolons', 'problem;answers\nBarking cough, age 2;Croup|Laryngitis\n"Fièvre; ""toux""";Influenza'],
  ['tabs', 'problem\tanswers\nBarking cough, age 2\tCroup|Laryngitis\nFièvre; "toux"\tInfluenza'],
  ['a BOM and CRLF', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
  ['UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le')],
  ['a title above the header', `Ward cases, spring\n\n${CLEAN}`],
  ['a header in capitals', CLEAN.replace('problem,answers', 'Problem, ANSWERS ')],
  ['blank rows', CLEAN.replaceAll('\n', '\n,\n\n')],
  ['lists as JSON', withLists('["Croup", "Laryngitis"]', '["Influenza"]')],
  ['lists as Python', withLists("['Croup', 'Laryngitis']", "['Influenza']")],
  ['lists with semicolons', withLists('Croup; Laryngitis', 'Influenza')],
])('reads %s', async (_, content) => {
  expect(await allRows(memoryFile('cases.csv', content))).toEqual(ROWS);
});

it('reads back whatever another program wrote', async () => {
  const cell = fc.string({ unit: fc.constantFrom('a', 'é', ' ', ',', ';', '\t', '"', '\n', '|') }).map((x) => `a${x}z`);
  const rows = fc.array(fc.record({ problem: cell, answers: fc.array(cell, { minLength: 1 }) }), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(rows, fc.constantFrom(',', ';', '\t'), fc.boolean(), async (rows, delimiter, quotes) => {
      const cells = rows.map(({ problem, answers }) => ({ problem, answers: JSON.stringify(answers) }));
      expect(await allRows(memoryFile('cases.csv', Papa.unparse(cells, { delimiter, quotes })))).toEqual(rows);
    }),
    { seed: 1 },
  );
});

it('counts each bad row by its line, and keeps the others', async () => {
  const file = memoryFile('cases.csv', 'problem,answer\n"two\nlines",a\nno answer,\ntoo,many,cells\nlast,b\n');
  const { rows, bad } = await readFully(file);
  expect(rows.map(({ problem }) => problem)).toEqual(['two\nlines', 'last']);
  expect(bad).toEqual(['line 4: "answer" is empty.', expect.stringMatching(/^line 5: has 3 cells/)]);
});

it('loses only the line that has a stray quote, and takes a space before a quoted cell', async () => {
  const { rows, bad } = await readFully(
    memoryFile('cases.csv', 'answer,problem\na,"Stop" he said\nb,Next\nc, "x, y"\n'),
  );
  expect(rows.map(({ problem }) => problem)).toEqual(['Next', 'x, y']);
  expect(bad).toEqual([expect.stringMatching(/^line 2: a quote is not closed/)]);
});

it('does not let two quotes that pair up by chance swallow rows', async () => {
  const lines = ['problem,answer', '"Open wide,a', 'Next,b', 'A cut of 2",c', 'Last,d'].join('\n');
  const tabs = memoryFile('cases.tsv', lines.replaceAll(',', '\t'));
  const { rows, notices } = await readFully(tabs);
  expect(rows.map(({ problem }) => problem)).toEqual(['"Open wide', 'Next', 'A cut of 2"', 'Last']);
  expect(notices).toEqual([expect.stringContaining('quotes on lines 2 and 4')]);
  expect(await allRows(tabs, { version: 1 })).toHaveLength(2);
  expect((await readFully(memoryFile('cases.csv', lines))).notices).toEqual([
    expect.stringContaining('quote on line 2 closes on line 4'),
  ]);
  const quoted = await readFully(memoryFile('cases.tsv', 'problem\tanswer\n"two\nlines"\ta'));
  expect(quoted).toMatchObject({ rows: [{ problem: 'two\nlines' }], notices: [] });
});

it('asks rather than guess whether a comma parts answers', async () => {
  const file = memoryFile('cases.csv', 'problem,answers\nq,"Paris, France"\nr,"Lima, Peru"');
  await expect(allRows(file)).rejects.toThrow(MappingNeeded);
  expect((await allRows(file, { mapping: { separator: 'none' } }))[0].answers).toEqual(['Paris, France']);
  expect((await allRows(file, { mapping: { separator: ',' } }))[0].answers).toEqual(['Paris', 'France']);
});

it('reads a column of numbers by value, however a spreadsheet spelled them', async () => {
  const rows = await allRows(memoryFile('sums.csv', 'question;answer\na;1.234,5\nb;\u22127\nc;7-\nd;2,0'));
  expect(rows.flatMap(({ answers }) => answers)).toEqual(['1234.5', '-7', '-7', '2']);
});
