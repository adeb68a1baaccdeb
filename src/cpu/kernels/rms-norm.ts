/** RMSNorm over the last axis.   x [rows, heads, width], gain [width] -> y [rows, heads, width]   An item is one head of one row. */
import { Matrix } from './buffers';
import { all, dot, multiplyAdd, total } from './quads';

@unmanaged
class Norm {
  items: i32;
  heads: i32;
  quads: i32;
  gainOffset: f32;
  x: Matrix;
  gain: Matrix;
  inverseRms: Matrix;

  count(): i32 {
    return this.items;
  }

  gainOf(quad: i32): v128 {
    return f32x4.add(this.gain.get(0, quad), all(this.gainOffset));
  }
}

@unmanaged
export class RmsNorm extends Norm {
  epsilon: f32;
  y: Matrix;

  run(item: i32): void {
    const row = item / this.heads;
    const first = (item % this.heads) * this.quads;
    const x = this.x.at(row, first);
    const scale = <f32>1 / sqrt(dot(x, x, this.quads) / <f32>(this.quads * 4) + this.epsilon);
    this.inverseRms.floats(row).set(item % this.heads, scale);
    for (let i = 0; i < this.quads; i++)
      this.y.set(row, first + i, f32x4.mul(f32x4.mul(this.x.get(row, first + i), all(scale)), this.gainOf(i)));
  }
}

/** Turns y's gradient into x's, in place, and adds `addend`. */
@unmanaged
export class RmsNormBackward extends Norm {
  gradient: Matrix;
  addend: Matrix | null;

  run(item: i32): void {
    const row = item / this.heads;
    const first = (item % this.heads) * this.quads;
    const scale = this.inverseRms.floats(row).get(item % this.heads);
    const addend = this.addend;
    let products = all(0);
    for (let i = 0; i < this.quads; i++)
      products = multiplyAdd(
        f32x4.mul(this.gradient.get(row, first + i), this.gainOf(i)),
        this.x.get(row, first + i),
        products,
      );
    const along = all((total(products) * scale * scale) / <f32>(this.quads * 4));
    for (let i = 0; i < this.quads; i++) {
      const gained = f32x4.mul(this.gradient.get(row, first + i), this.gainOf(i));
      const value = f32x4.mul(all(scale), f32x4.sub(gained, f32x4.mul(along, this.x.get(row, first + i))));
      this.gradient.set(row, first + i, addend ? f32x4.add(value, addend.get(row, first + i)) : value);
    }
  }
}
