/** Moves each row's cursor on by the id that it drew, and writes the mask of its next draw. gpu/kernels/automaton.ts has the table. */
import { Values } from './buffers';
import { NO_MASK } from './distribution';
import { Records } from './placement';

@unmanaged
class State {
  firstEdge: i32;
  endEdge: i32;
  freeSet: i32;
  freeNext: i32;
}

@unmanaged
class Edge {
  id: i32;
  next: i32;
  low: i32;
  high: i32;
}

const EDGE_WORDS = 4;
const CURSOR_WORDS = 64;

@unmanaged
class Cursor {
  state: i32;
  usedCount: i32;

  /** The options that it has used follow its fields. */
  used(): Values<i32> {
    return changetype<Values<i32>>(changetype<usize>(this) + offsetof<Cursor>());
  }

  isOpen(edge: Edge): bool {
    let used = 0;
    for (let i = 0; i < this.usedCount; i++)
      used += i32(this.used().get(i) >= edge.low && this.used().get(i) < edge.high);
    return edge.low === edge.high || used < edge.high - edge.low;
  }
}

@unmanaged
export class Automaton {
  rows: i32;
  words: i32;
  advance: i32;
  firstId: i32;
  table: Values<i32>;
  ids: Values<i32>;
  cursors: Values<i32>;
  masks: Values<i32>;

  count(): i32 {
    return this.rows;
  }

  run(row: i32): void {
    const cursor = changetype<Cursor>(this.cursors.at(row * CURSOR_WORDS));
    if (this.advance) this.follow(cursor, this.ids.get(this.firstId + row));
    const state = this.stateOf(cursor);
    const mask = changetype<Values<i32>>(this.masks.at(row * this.words));
    if (state.freeSet === NO_MASK) memory.fill(mask.at(0), 0, 4 * this.words);
    else memory.copy(mask.at(0), this.table.at(state.freeSet), 4 * this.words);
    for (let at = state.firstEdge; at < state.endEdge; at += EDGE_WORDS) {
      const edge = changetype<Edge>(this.table.at(at));
      if (cursor.isOpen(edge)) mask.set(edge.id >> 5, mask.get(edge.id >> 5) | (1 << (edge.id & 31)));
    }
  }

  private stateOf(cursor: Cursor): State {
    return changetype<Records<State>>(this.table).get(cursor.state);
  }

  private follow(cursor: Cursor, id: i32): void {
    const state = this.stateOf(cursor);
    cursor.state = state.freeNext;
    for (let at = state.firstEdge; at < state.endEdge; at += EDGE_WORDS) {
      const edge = changetype<Edge>(this.table.at(at));
      if (edge.id !== id) continue;
      cursor.state = edge.next;
      if (edge.high === edge.low + 1) cursor.used().set(cursor.usedCount++, edge.low);
    }
  }
}
