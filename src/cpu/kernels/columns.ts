/** Moves columns between a wide matrix and a narrow one, whose column j is the wide one's column ids[j]. */
import { Matrix, Values } from './buffers';

@unmanaged
export class MoveColumns {
  rows: i32;
  across: i32;
  toWide: i32;
  ids: Values<i32>;
  wide: Matrix;
  narrow: Matrix;

  count(): i32 {
    return this.rows;
  }

  run(row: i32): void {
    const wide = this.wide.floats(row);
    const narrow = this.narrow.floats(row);
    for (let i = 0; i < this.across; i++) {
      if (this.toWide) wide.set(this.ids.get(i), narrow.get(i));
      else narrow.set(i, wide.get(this.ids.get(i)));
    }
  }
}
