import { expect, it } from 'vitest';
import { indices } from '../../base/lists.ts';
import { referenceIndex } from '../matching/answers.ts';
import { ANIMALS, animalsNamed, animalsRow } from './animals.ts';
import { notesRow } from './notes.ts';

it('holds out sets of animals that no training row has, in any order', () => {
  const sets = (split: 'train' | 'held-out') => new Set(indices(4096).map((i) => animalsNamed(split, i).sort().join()));
  const [trained, heldOut] = [sets('train'), sets('held-out')];
  expect(trained.size + heldOut.size).toBe(210);
  expect([...heldOut].filter((set) => trained.has(set))).toEqual([]);
});

it('accepts the animals only in their order of size', () => {
  for (const { problem, answers } of indices(50).map((i) => animalsRow('held-out', i))) {
    const sorted = ANIMALS.filter((animal) => new RegExp(` ${animal}[,.]`).test(problem));
    expect(referenceIndex(sorted.join(', '), answers)).toBe(0);
    expect(referenceIndex(sorted.toReversed().join(', '), answers)).toBe(-1);
  }
});

it('asks for a number that the note states once', () => {
  for (const { problem, answers } of indices(50).map((i) => notesRow('train', i))) {
    const [, fruit, name] = /How many (\w+) does (\w+) have/.exec(problem)!;
    expect([...problem.matchAll(new RegExp(`${name} has (\\d+) ${fruit}`, 'g'))].map(([, count]) => count)).toEqual(
      answers,
    );
  }
});
