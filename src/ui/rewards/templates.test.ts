import { expect, test } from 'vitest';
import { Random } from '../../base/random.ts';
import { rewardInputs } from '../../rewards/custom.ts';
import { createSandbox } from '../../rewards/sandbox/sandbox.ts';
import { plainTask } from '../../tasks/plain.ts';
import { TEMPLATES, type TemplateName } from './templates.ts';

type Columns = Record<string, unknown>;

/** The values of one group's replies, in the real sandbox. */
async function paid(
  name: TemplateName,
  columns: Columns,
  texts: readonly string[],
  answers: string[] = [],
): Promise<number[]> {
  const reward = await createSandbox(name, TEMPLATES[name].code);
  const row = { problem: 'A prompt.', answers, columns };
  const inputs = rewardInputs(
    plainTask({ system_prompt: null }),
    row,
    texts.map((text) => ({ text })),
  );
  return inputs.map((input) => Number(reward(input).value.toFixed(3)));
}

const PUZZLE = { nums: [3, 10, 7], target: 49 };

const CASES: [TemplateName, Columns, Record<string, number>][] = [
  ['length', { words: '4' }, { 'a b c d': 1, 'a b': 0.5, 'a b c d\ne f g h': 0.5, '': 0 }],
  ['length', {}, { 'a b c d e': 0.25 }],
  ['column', { expected: 'Le café noir' }, { 'le CAFÉ, noir.': 1, 'café café café': 0.333, tea: 0, '': 0 }],
  ['column', { expected: null }, { anything: NaN }],
  [
    'keywords',
    { keywords: ['sea', 'salt water'] },
    { 'Salt water, the SEA.': 1, 'the sea': 0.5, 'a season': 0, '': 0 },
  ],
  ['keywords', { keywords: 'sea, sky,' }, { sky: 0.5 }],
  ['keywords', {}, { 'So, because.': 1 }],
  ['pattern', {}, { ' It is blue.\n': 1, 'It is. Blue.': 0, 'it is blue': 0, '': 0 }],
  [
    'json',
    { name: 'Ada', age: '36' },
    {
      '{"name": "Ada", "age": 36}': 1,
      '<think>{</think>\n```json\n{"name": "Ada", "age": 36}\n```': 1,
      '{"name": "Ada", "age": 63}': 0.6,
      '{}': 0.2,
      '["name", "age"]': 0,
      null: 0,
      'Sure: {"name": "Ada"}': 0,
      '': 0,
    },
  ],
  ['json', {}, { '{"name": "Bo", "age": 1}': 1, '{"name": "Bo"}': 0.6 }],
  [
    'countdown',
    PUZZLE,
    {
      '(10 - 3) * 7': 1,
      'First 10 - 3.\n7 × (10 - 3) = 49': 1,
      '<answer>1</answer> no: <answer>\n(10-3)*7\n</answer> done': 1,
      '10 - 3 * 7': 0.1,
      '10 + 3 + 7 = 49': 0.1,
      '49': 0,
      '7 * 7': 0,
      '(10 - 3) * 7 * 1': 0,
      '(10 - 3 * 7': 0,
      '(10 - 3) 7': 0,
      '10.3 * 7': 0,
      '(10 - 3) * 7; throw': 0,
      [`${'('.repeat(5000)}10 + 3 + 7`]: 0,
      '': 0,
    },
  ],
  ['countdown', { numbers: '[4, 4, 2]', target: '0' }, { '(4 - 4) / 2': 1, '2 / (4 - 4)': 0, '(4 - 4) * 2': 1 }],
  ['novelty', {}, { 'red fox': 0.667, 'Red fox!': 0.667, 'blue whale': 1, '': 0 }],
];

test.each(CASES)('%s, on the row %j', async (name, columns, values) => {
  expect(await paid(name, columns, Object.keys(values))).toEqual(Object.values(values));
});

test('rank pays a right answer', async () => {
  expect(await paid('rank', {}, ['4', '5', ''], ['4'])).toEqual([1, 0, 0]);
});

test('a template that lacks its columns says so', async () => {
  await expect(paid('column', { prompt: 'a', summary: 'b' }, [''])).rejects.toThrow('one of: prompt, summary');
  await expect(paid('countdown', { nums: [1] }, [''])).rejects.toThrow('nums and target');
});

test('Countdown works out random expressions, with only the brackets that they need', async () => {
  const random = new Random(1);
  interface Expression {
    readonly text: string;
    readonly value: number;
    /** How tightly it binds. */
    readonly level: number;
  }
  function drawn(size: number): Expression {
    const value = 1 + random.integer(30);
    if (size === 1) return { text: String(value), value, level: 2 };
    const split = 1 + random.integer(size - 1);
    const [a, b, operator] = [drawn(split), drawn(size - split), random.integer(4)];
    const level = operator >> 1;
    const within = ({ text }: Expression, isNeeded: boolean): string => (isNeeded ? `(${text})` : text);
    return {
      text: `${within(a, a.level < level)} ${'+-*/'[operator]} ${within(b, b.level <= level)}`,
      value: [a.value + b.value, a.value - b.value, a.value * b.value, a.value / (b.value || NaN)][operator],
      level,
    };
  }
  const reward = await createSandbox('countdown', TEMPLATES.countdown.code);
  for (const { text, value } of Array.from({ length: 100 }, () => drawn(5)).filter(
    ({ value }) => !Number.isNaN(value),
  )) {
    const paidFor = (target: number): number => {
      const row = { problem: '', answers: [], columns: { nums: text.match(/\d+/g)?.reverse(), target } };
      return reward(rewardInputs(plainTask({ system_prompt: null }), row, [{ text }])[0]).value;
    };
    expect([paidFor(value), paidFor(value + 1)], text).toEqual([1, 0.1]);
  }
});
