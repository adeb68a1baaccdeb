import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Heap } from './heap.ts';

it('never gives out an address twice, and is whole again once everything is back', () => {
  const moves = fc.array(fc.tuple(fc.boolean(), fc.integer({ min: 1, max: 40 })), { maxLength: 60 });
  fc.assert(
    fc.property(moves, (each) => {
      const heap = new Heap(10, 200);
      const held: [start: number, bytes: number][] = [];
      for (const [takes, number] of each) {
        if (!takes && held.length > 0) heap.release(...held.splice(number % held.length, 1)[0]);
        const start = takes ? heap.take(number) : undefined;
        if (start === undefined) continue;
        expect(start >= 10 && start + number <= 200).toBe(true);
        expect(held.filter(([other, bytes]) => other < start + number && start < other + bytes)).toEqual([]);
        held.push([start, number]);
      }
      for (const range of held) heap.release(...range);
      expect(heap.take(190)).toBe(10);
    }),
    { seed: 1, numRuns: 500 },
  );
});
