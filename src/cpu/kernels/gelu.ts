/** GELU in its tanh approximation, in place, where (1 + tanh(u)) / 2 is sigmoid(2 u).   x [rows, width] */
import { Matrix } from './buffers';
import { all, multiplyAdd, sigmoid } from './quads';

@unmanaged
export class Gelu {
  rows: i32;
  across: i32;
  x: Matrix;

  count(): i32 {
    return this.rows;
  }

  run(row: i32): void {
    const factor = all(2 * sqrt<f32>(2 / Mathf.PI));
    for (let i = 0; i < this.across; i++) {
      const value = this.x.get(row, i);
      const cubic = multiplyAdd(f32x4.mul(value, value), f32x4.mul(value, all(0.044715)), value);
      this.x.set(row, i, f32x4.mul(value, sigmoid(f32x4.mul(factor, cubic))));
    }
  }
}
