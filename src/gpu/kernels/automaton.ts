/**
 * Walks each row through a grammar's automaton, so that guided decoding needs no read-back between tokens.
 * One dispatch moves every row on by the id that it just drew, and writes the mask of its next draw.
 *
 * The table is u32s: a record for each state, and the edges and bit sets that the records point to.
 *   state   firstEdge, endEdge, freeSet (or NO_MASK), freeNext: ids in the free set lead to freeNext
 *   edge    id, next, low, high: open while one of the options low .. high - 1 is unused, or always if low = high
 * An edge with one option left in its range uses that option. A row's cursor is its state, a count, and its used options.
 */
import type { Gpu } from '../device.ts';
import { defineKernel } from '../kernel.ts';
import { teamGroups, teams } from '../teams.ts';
import type { DeviceBuffer } from '../view.ts';
import { maskWords, NO_MASK } from './distribution.ts';

export const CURSOR_WORDS = 64;
export const MOST_USED_OPTIONS = CURSOR_WORDS - 2;

export interface AutomatonStep {
  readonly rows: number;
  readonly vocabSize: number;
  readonly table: DeviceBuffer;
  readonly cursors: DeviceBuffer;
  readonly masks: DeviceBuffer;
  readonly ids: DeviceBuffer;
  /** Where the rows' latest draws are in `ids`; undefined when the cursors are already up to date. */
  readonly firstId?: number;
}

const kernel = defineKernel('automaton', (lanes: number) => {
  const { threads, declarations, prologue } = teams(lanes);
  return {
    threads,
    reads: { table: 'u32', ids: 'u32' },
    writes: { cursors: 'u32', masks: 'u32' },
    integers: ['rows', 'words', 'advance', 'firstId'],
    declarations: `${declarations}
      fn record(at: u32) -> vec4u { return vec4u(table[at], table[at + 1u], table[at + 2u], table[at + 3u]); }

      fn advance(cursor: u32, id: u32) {
        let state = record(cursors[cursor] * 4u);
        cursors[cursor] = state.w;
        for (var at = state.x; at < state.y; at += 4u) {
          let edge = record(at);
          if (edge.x != id) { continue; }
          cursors[cursor] = edge.y;
          if (edge.w == edge.z + 1u) { cursors[cursor + 2u + cursors[cursor + 1u]] = edge.z; cursors[cursor + 1u]++; }
        }
      }

      fn isOpen(cursor: u32, edge: vec4u) -> bool {
        var used = 0u;
        for (var i = 0u; i < cursors[cursor + 1u]; i++) {
          used += u32(cursors[cursor + 2u + i] >= edge.z && cursors[cursor + 2u + i] < edge.w);
        }
        return edge.z == edge.w || used < edge.w - edge.z;
      }`,
    body: `${prologue('p.rows')}
      let cursor = item * ${CURSOR_WORDS}u;
      let leader = live && lane == 0u;
      if (leader && p.advance != 0u) { advance(cursor, ids[p.firstId + item]); }
      teamSync();
      let state = record(cursors[cursor] * 4u);
      for (var word = lane; live && word < p.words; word += LANES) {
        var bits = 0u;
        if (state.z != ${NO_MASK}u) { bits = table[state.z + word]; }
        masks[item * p.words + word] = bits;
      }
      teamSync();
      for (var at = state.x; leader && at < state.y; at += 4u) {
        let edge = record(at);
        if (isOpen(cursor, edge)) { masks[item * p.words + edge.x / 32u] |= 1u << (edge.x % 32u); }
      }`,
  };
});

export function stepAutomaton(gpu: Gpu, { rows, vocabSize, table, cursors, masks, ids, firstId }: AutomatonStep): void {
  const lanes = gpu.tuning === 'software' ? 1 : 64;
  gpu.dispatch(kernel(lanes), {
    buffers: { table, ids, cursors, masks },
    parameters: { rows, words: maskWords(vocabSize), advance: +(firstId !== undefined), firstId: firstId ?? 0 },
    groups: teamGroups(rows, lanes),
    work: rows * vocabSize,
  });
}
