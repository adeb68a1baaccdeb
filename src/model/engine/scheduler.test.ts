import fc from 'fast-check';
import { expect, it } from 'vitest';
import { KvPool, SPARE_SLOT } from './kv-pool.ts';
import { BURST, passesLeft, Scheduler } from './scheduler.ts';

const LONGEST = 40;
const ids = (maxLength: number) => fc.array(fc.integer({ min: 0, max: 1 }), { minLength: 1, maxLength, size: 'max' });
const rollouts = fc.array(fc.record({ promptIds: ids(10), reply: ids(30) }), { maxLength: 20 });

it('ends every rollout, and every slot that a row reads holds its own prefix, however small the pool', () => {
  const sizes = [fc.integer({ min: LONGEST, max: 200 }), fc.integer({ min: 1, max: 8 })] as const;
  fc.assert(
    fc.property(fc.array(rollouts, { maxLength: 3 }), ...sizes, (calls, slots, wave) => {
      const pool = new KvPool(slots);
      const held = new Map<number, string>();
      for (const call of calls) {
        const drafts = call.map(({ promptIds, reply }) => ({
          request: { promptIds },
          ids: [...promptIds],
          left: [...reply],
          get room() {
            return this.left.length > 0 ? 30 - reply.length + this.left.length : 0;
          },
        }));
        const scheduler = new Scheduler(drafts, pool, wave);
        for (let rows = scheduler.arrange(); rows.length > 0; rows = scheduler.arrange()) {
          expect(rows.length).toBeLessThanOrEqual(wave);
          for (const row of rows) {
            const { draft, lease } = row;
            const end = draft.ids.length - 1 + Math.min(BURST, passesLeft(row));
            draft.ids.push(...draft.left.splice(0, BURST));
            for (; row.cached < end; row.cached++) {
              const isKept = row.cached < draft.ids.length;
              held.set(lease.slots[row.cached], isKept ? draft.ids.slice(0, row.cached + 1).join('') : 'past its end');
            }
          }
          for (const { draft, lease } of rows) {
            const read = lease.slots.slice(0, draft.ids.length - 1);
            expect(read.map((slot) => held.get(slot))).toEqual(read.map((_, i) => draft.ids.slice(0, i + 1).join('')));
            expect(lease.slots.every((slot) => slot !== SPARE_SLOT && slot < slots)).toBe(true);
          }
        }
        expect(drafts.flatMap(({ left }) => left)).toEqual([]);
        expect(pool.available).toBe(slots - 1);
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});
