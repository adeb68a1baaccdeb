/** y [rows, width] = yScale * y + xScale * x. With a `yScale` of 0, y may hold anything before. */
import { Matrix } from './buffers';
import { all, multiplyAdd } from './quads';

@unmanaged
export class Blend {
  rows: i32;
  across: i32;
  yScale: f32;
  xScale: f32;
  y: Matrix;
  x: Matrix | null;

  count(): i32 {
    return this.rows;
  }

  run(row: i32): void {
    const x = this.x;
    for (let i = 0; i < this.across; i++) {
      const value = this.yScale === 0 ? all(0) : f32x4.mul(all(this.yScale), this.y.get(row, i));
      this.y.set(row, i, x ? multiplyAdd(all(this.xScale), x.get(row, i), value) : value);
    }
  }
}
