import { describe, expect, it } from 'vitest';
import type { ByteSource } from '../base/bytes.ts';
import { labelsOf } from './options.ts';
import { inspectFile, type ReadOptions } from './read.ts';
import { allRows, memoryFile, readFully } from './testing.ts';

const jsonl = (rows: readonly object[]): ByteSource =>
  memoryFile('cases.jsonl', rows.map((row) => JSON.stringify(row)).join('\n'));
const referencesIn = async (file: ByteSource, options?: ReadOptions): Promise<string[]> =>
  (await allRows(file, options)).map(({ answers }) => answers.join(' + '));

describe('multiple choice', () => {
  const question = 'Which bone is longest?';
  const BONES = ['Ulna', 'Femur', 'Rib'];
  const PROMPT = `${question}\nA. Ulna\nB. Femur\nC. Rib`;
  const LETTERED = { problem: PROMPT, answers: ['B', 'Femur'], aliases: true };

  it.each<object>([
    { choices: BONES, answer: 1 },
    { choices: "['Ulna' 'Femur' 'Rib']", answer: '1' },
    { options: { A: 'Ulna', B: 'Femur', C: 'Rib', D: null }, answer: 'B' },
    { choices: { text: BONES, label: [...'ABC'] }, answer: '(b)' },
    { options: BONES.map((value, place) => ({ key: 'ABC'[place], value })), answer: 'B. Femur' },
    { options: ['A)Ulna', 'B)Femur', 'C)Rib'], answer: 'It bears the most.\n\\boxed{B}' },
    { A: 'Ulna', B: 'Femur', C: 'Rib', answer: 'B' },
    { option1: 'Ulna', option2: 'Femur', option3: 'Rib', answer: 1 },
    { question: PROMPT, choices: BONES, answer: 'B' },
  ])('letters the options of %j', async (row) => {
    const file = jsonl([{ question, ...row }]);
    expect(await allRows(file)).toEqual([LETTERED]);
    const { mapping } = await inspectFile(file);
    expect(await allRows(file, { mapping })).toEqual([LETTERED]);
  });

  it('lets the letter earn a answer that is the text, unless the texts are letters', async () => {
    expect(await allRows(jsonl([{ question, choices: BONES, answer: 'Femur' }]))).toEqual([
      { problem: PROMPT, answers: ['Femur', 'B'], aliases: true },
    ]);
    expect(await referencesIn(jsonl([{ question, choices: ['O', 'A', 'AB'], answer: 'O' }]))).toEqual(['O']);
  });

  it('lets the text earn a letter only if it cannot be another option, and keeps it out of the labels', async () => {
    const rows = [['O', 'A'], ['5%', '5'], ['Co', 'CO'], BONES].map((choices) => ({ question, choices, answer: 'B' }));
    expect(await referencesIn(jsonl(rows))).toEqual(['B', 'B', 'B', 'B + Femur']);
    expect((await allRows(jsonl(rows))).flatMap(labelsOf)).toEqual(['B', 'B', 'B', 'B']);
  });

  it("gives the option's text where the prompt is mapped without the options", async () => {
    const file = jsonl([{ question, choices: BONES, answer: 1 }]);
    expect(await allRows(file, { mapping: { problem: ['question'] } })).toEqual([
      { problem: question, answers: ['Femur'] },
    ]);
  });

  it('tells from all the rows how options are counted', async () => {
    const references = (choices: unknown[], ...answers: unknown[]): Promise<string[]> =>
      referencesIn(jsonl(answers.map((answer) => ({ question, choices, answer }))));
    expect(await references(BONES, 1, 3, [1, 2])).toEqual(['A + Ulna', 'C + Rib', 'A + B']);
    expect(await references(['2', '1', '0'], 0, 2)).toEqual(['A + 2', 'C + 0']);
    expect(await references([2, 1, 0], 0, 2)).toEqual(['0 + C', '2 + A']);
    await expect(references(BONES, 0, 1, 7)).rejects.toThrow('line 3: the answer "7" names none of the 3 options');
  });

  it('leaves other columns alone', async () => {
    for (const row of [{ a: 3, b: 1 }, { options: { temperature: 1, seed: 2 } }]) {
      expect(await allRows(jsonl([{ question, ...row, answer: 1 }]))).toEqual([{ problem: question, answers: ['1'] }]);
    }
  });
});

describe('worked solutions', () => {
  it.each([
    ['Not $\\boxed{1}$, but $\\boxed{\\frac{a}{b^{2}}}$.', '\\frac{a}{b^{2}}'],
    ['[asy] dot(A); [/asy] So \\boxed {\\{1, 2\\}}', '\\{1, 2\\}'],
    ['It is $\\boxed 7$.', '7'],
    ['\\fbox{x|y}', 'x|y'],
    ['Six and six. #### 12', '12'],
    ['Add them.\n#### 1,200\nThe answer is: 1,200', '1,200'],
    ['#### Step one\nHalve it: \\boxed{4}', '4'],
    ['C####', 'C####'],
  ])('reads %j as %s', async (answer, reference) => {
    expect(await referencesIn(jsonl([{ question: 'q', answer }]))).toEqual([reference]);
  });

  it('counts a solution with no final answer as a bad row, and keeps a bare answer', async () => {
    const answers = ['So.\n#### 1', 'So \\boxed{2}', '3', 'First this,\nand then \\boxed{'];
    const { rows, bad } = await readFully(jsonl(answers.map((answer) => ({ question: 'q', answer }))));
    expect(rows.flatMap((row) => row.answers)).toEqual(['1', '2', '3']);
    expect(bad).toEqual([expect.stringMatching(/^line 4: "answer" has no \\boxed/)]);
  });
});

describe('the order of the rows', () => {
  const times = <Item>(count: number, item: (row: number) => Item): Item[] =>
    Array.from({ length: count }, (_, row) => item(row));
  const csv = (cells: readonly string[]): ByteSource =>
    memoryFile('cases.csv', ['question\tanswer', ...cells.map((cell) => `q\t${cell}`)].join('\n'));

  it.each<[string, string[], string[], string[]]>([
    [
      'a separator',
      times(1100, (row) => `Rash ${row % 2}`),
      times(3, () => 'Rash 0|Rash 1'),
      ['Rash 0', 'Rash 0 + Rash 1'],
    ],
    [
      'many lists',
      times(2500, (row) => `Kind ${row}`),
      times(2500, (row) => `Sort ${row};Sort ${row + 1}`),
      ['Kind 0', 'Sort 2499 + Sort 2500'],
    ],
    ['a decimal comma', times(1100, (row) => `${row + 1}.000`.slice(-5).replace(/^0/, '1')), ['2,5'], ['1000', '2.5']],
    ['a word among numbers', times(1100, () => '4.0'), ['many'], ['4.0', 'many']],
    ['a box', times(1100, () => '4'), ['So \\boxed{5}'], ['4', '5']],
  ])('does not matter for %s', async (_, early, late, ends) => {
    const references = await referencesIn(csv([...early, ...late]));
    expect([references[0], references.at(-1)]).toEqual(ends);
    expect((await referencesIn(csv([...early, ...late].reverse()))).reverse()).toEqual(references);
  });

  it('does not matter for a column that is filled late', async () => {
    const last = { question: 'q', choices: ['x', 'y'], answer: 2, data_source: 'quiz' };
    const rows = [...times(1100, () => ({ question: 'q', answer: 'a' })), last];
    const read = await allRows(jsonl(rows));
    expect(read.at(-1)).toEqual({ problem: 'q\nA. x\nB. y', answers: ['B', 'y'], aliases: true, source: 'quiz' });
    expect((await allRows(jsonl(rows.toReversed()))).reverse()).toEqual(read);
  });

  it('still matters to a run that began under the first rules, which takes cells as they stand', async () => {
    const late = csv([...times(1000, (row) => `Rash ${row % 2}`), 'Rash 0|Rash 1', 'So \\boxed{5}']);
    expect((await referencesIn(late, { version: 1 })).slice(-2)).toEqual(['Rash 0|Rash 1', 'So \\boxed{5}']);
    const file = jsonl([{ question: 'q', choices: ['x', 'y'], answer: 1 }]);
    expect(await allRows(file, { version: 1 })).toEqual([{ problem: 'q', answers: ['1'] }]);
    expect(await referencesIn(jsonl([{ question: 'q', answer: 'So.\n#### 7' }]), { version: 1 })).toEqual(['7']);
  });
});
