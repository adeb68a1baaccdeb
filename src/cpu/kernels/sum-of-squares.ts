/** The first half of a norm: `parts` partial sums of a buffer's squares, which the host adds. */
import { Values } from './buffers';
import { total } from './quads';

@unmanaged
export class SumOfSquares {
  quads: i32;
  parts: i32;
  firstPartial: i32;
  values: Values<v128>;
  partials: Values<f32>;

  count(): i32 {
    return this.parts;
  }

  run(part: i32): void {
    const each = (this.quads + this.parts - 1) / this.parts;
    let sum: f64 = 0;
    for (let i = part * each; i < min((part + 1) * each, this.quads); i++)
      sum += total(f32x4.mul(this.values.get(i), this.values.get(i)));
    this.partials.set(this.firstPartial + part, <f32>sum);
  }
}
