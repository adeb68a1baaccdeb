/** LayerNorm over the last axis.   x [rows, width], gain [width], bias [width] -> y [rows, width] */
import { Matrix } from './buffers';
import { all, multiplyAdd, total } from './quads';

@unmanaged
export class LayerNorm {
  rows: i32;
  quads: i32;
  epsilon: f32;
  x: Matrix;
  gain: Matrix;
  bias: Matrix;
  y: Matrix;

  count(): i32 {
    return this.rows;
  }

  run(row: i32): void {
    const width = <f32>(this.quads * 4);
    let sums = all(0);
    for (let i = 0; i < this.quads; i++) sums = f32x4.add(sums, this.x.get(row, i));
    const mean = all(total(sums) / width);
    let squares = all(0);
    for (let i = 0; i < this.quads; i++) {
      const value = f32x4.sub(this.x.get(row, i), mean);
      squares = multiplyAdd(value, value, squares);
    }
    const scale = all(<f32>1 / sqrt(total(squares) / width + this.epsilon));
    for (let i = 0; i < this.quads; i++) {
      const normed = f32x4.mul(f32x4.sub(this.x.get(row, i), mean), scale);
      this.y.set(row, i, multiplyAdd(normed, this.gain.get(0, i), this.bias.get(0, i)));
    }
  }
}
