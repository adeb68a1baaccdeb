import fc from 'fast-check';
import { expect, it } from 'vitest';
import { microBatches, prefixTree, rowsIn, SHORTEST_ALONE, type MicroBatch, type TreeNode } from './prefix-tree.ts';

const sequences = fc.array(fc.array(fc.integer({ min: 0, max: 2 }), { maxLength: 8 }), { maxLength: 25 });
const prefixesOf = (ids: readonly number[], from = 0) => ids.map((_, i) => ids.slice(0, i + 1).join('')).slice(from);

function pathsOf(node: TreeNode, before: readonly number[]): string[] {
  const ids = [...before, ...node.ids];
  return [...prefixesOf(ids, before.length), ...node.children.flatMap((child) => pathsOf(child, ids))];
}

/** The prefix that each row of each micro-batch stands for. */
function prefixesRun(all: readonly number[][], room: number): string[] {
  const walk = ({ roots, under }: MicroBatch, before: readonly number[]): string[] => {
    const paths = roots.flatMap((root) => pathsOf(root, before));
    expect(before.length + paths.length).toBeLessThanOrEqual(room);
    return [...paths, ...under.flatMap((batch) => walk(batch, [...before, ...roots[0].ids]))];
  };
  return microBatches(prefixTree(all), room).flatMap((batch) => walk(batch, []));
}

const distinct = (all: readonly number[][]) => [...new Set(all.flatMap((ids) => prefixesOf(ids)))].sort();

it('runs every distinct prefix exactly once, however little room there is, if each is worth a pass', () => {
  fc.assert(
    fc.property(sequences, fc.integer({ min: 8, max: 60 }), (short, room) => {
      const all = short.map((ids) => ids.flatMap((id) => Array(SHORTEST_ALONE).fill(id)));
      expect(prefixesRun(all, room * SHORTEST_ALONE).sort()).toEqual(distinct(all));
    }),
    { seed: 1, numRuns: 60 },
  );
});

it('runs a short prefix again rather than alone, and leaves none out', () => {
  fc.assert(
    fc.property(sequences, fc.integer({ min: 8, max: 60 }), (all, room) => {
      expect([...new Set(prefixesRun(all, room))].sort()).toEqual(distinct(all));
      expect(microBatches(prefixTree(all), room).flatMap(({ under }) => under)).toEqual([]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

it('counts the rows that are run, so that progress ends at its total', () => {
  fc.assert(
    fc.property(sequences, fc.integer({ min: 8, max: 60 }), (all, room) => {
      expect(rowsIn(microBatches(prefixTree(all), room))).toBe(prefixesRun(all, room).length);
    }),
    { seed: 1, numRuns: 100 },
  );
});
