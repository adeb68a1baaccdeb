/**
 * Rotates queries and keys, and files keys and values in the KV pool. Element i pairs with the one half the turned width on.
 *   qkv [rows, heads + 2 kvHeads, headWidth] -> queries [rows, heads, headWidth], pool [slots, 2 kvHeads, headWidth]
 */
import { Matrix, Values } from './buffers';
import { Records, Token } from './placement';

@unmanaged
class Rotation {
  rows: i32;
  firstToken: i32;
  heads: i32;
  kvHeads: i32;
  /** Quads in a head, and in its part that is turned. */
  half: i32;
  turned: i32;
  tokens: Records<Token>;
  /** [positions, pairs] of (cos, sin) */
  table: Values<f32>;
  qkv: Matrix;
  queries: Matrix;
  pool: Matrix;

  count(): i32 {
    return this.rows;
  }

  /** Where a head of `qkv` belongs, among the queries or in the pool. */
  filed(row: i32, head: i32): usize {
    if (head < this.heads) return this.queries.at(row, head * this.half);
    return this.pool.at(this.tokens.get(this.firstToken + row).slot, (head - this.heads) * this.half);
  }

  /** `direction` is 1, or -1 to turn back. */
  turn(to: usize, from: usize, row: i32, direction: f32): void {
    const pairs = 2 * this.turned;
    const first = this.tokens.get(this.firstToken + row).position * 2 * this.half;
    for (let i = this.turned; i < this.half; i++) v128.store(to + 16 * i, v128.load(from + 16 * i));
    for (let i = 0; i < pairs; i++) {
      const cos = this.table.get(2 * (first + i));
      const sin = direction * this.table.get(2 * (first + i) + 1);
      const low = load<f32>(from + 4 * i);
      const high = load<f32>(from + 4 * (pairs + i));
      store<f32>(to + 4 * i, low * cos - high * sin);
      store<f32>(to + 4 * (pairs + i), high * cos + low * sin);
    }
  }
}

/** Queries and keys come from `normed`, which has the layout of `qkv`. */
@unmanaged
export class Rope extends Rotation {
  normed: Matrix;

  run(row: i32): void {
    const firstValue = this.heads + this.kvHeads;
    for (let head = 0; head < firstValue; head++)
      this.turn(this.filed(row, head), this.normed.at(row, head * this.half), row, 1);
    memory.copy(this.filed(row, firstValue), this.qkv.at(row, firstValue * this.half), 16 * this.kvHeads * this.half);
  }
}

/** The same matrices hold gradients: it reads `queries` and `pool`, and writes `qkv`. */
@unmanaged
export class RopeBackward extends Rotation {
  run(row: i32): void {
    const firstValue = this.heads + this.kvHeads;
    for (let head = 0; head < firstValue; head++)
      this.turn(this.qkv.at(row, head * this.half), this.filed(row, head), row, -1);
    memory.copy(this.qkv.at(row, firstValue * this.half), this.filed(row, firstValue), 16 * this.kvHeads * this.half);
  }
}
