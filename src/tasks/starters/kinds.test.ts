import { expect, it } from 'vitest';
import { indices } from '../../base/lists.ts';
import type { GeneratedSplit } from '../../data/dataset.ts';
import { kindsRow } from './kinds.ts';

function rowsOf(split: GeneratedSplit) {
  return indices(500).map((index) => {
    const { problem, answers } = kindsRow(split, index);
    const [, kind, list] = /^Name one (\w+) from this list: (.*)\.$/.exec(problem)!;
    return { kind, words: list.split(', '), answers };
  });
}

it('accepts exactly the three words that are of the kind asked for, in the order of the list', () => {
  const rows = [...rowsOf('train'), ...rowsOf('held-out')];
  const kindOf = new Map(rows.flatMap(({ kind, answers }) => answers.map((word) => [word, kind] as const)));
  for (const { kind, words, answers } of rows) {
    expect([new Set(words).size, answers.length]).toEqual([6, 3]);
    expect(words.filter((word) => kindOf.get(word) === kind)).toEqual(answers);
  }
});

it('holds out no word that it trains on', () => {
  const trained = new Set(rowsOf('train').flatMap(({ words }) => words));
  expect(rowsOf('held-out').flatMap(({ words }) => words.filter((word) => trained.has(word)))).toEqual([]);
});
