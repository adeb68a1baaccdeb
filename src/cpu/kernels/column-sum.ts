/**
 * The gradient of a vector that every row shares.   total [width] += sum over rows and heads of gradient
 * For a norm's gain, each term is first multiplied by the normalised input. An item is a quad of columns.
 */
import { Matrix } from './buffers';
import { addTo, all } from './quads';

/** Terms are added in runs of this many, so that small ones are not lost against a long sum. */
const RUN = 64;

@unmanaged
export class ColumnSum {
  terms: i32;
  heads: i32;
  quads: i32;
  gradient: Matrix;
  total: Matrix;
  x: Matrix | null;
  inverseRms: Matrix | null;

  count(): i32 {
    return this.quads;
  }

  run(quad: i32): void {
    let sum = all(0);
    for (let first = 0; first < this.terms; first += RUN) {
      let part = all(0);
      for (let term = first; term < min(first + RUN, this.terms); term++)
        part = f32x4.add(part, this.term(term / this.heads, term % this.heads, quad));
      sum = f32x4.add(sum, part);
    }
    addTo(this.total.at(0, quad), sum);
  }

  private term(row: i32, head: i32, quad: i32): v128 {
    const x = this.x;
    const gradient = this.gradient.get(row, head * this.quads + quad);
    if (!x) return gradient;
    return f32x4.mul(
      f32x4.mul(gradient, x.get(row, head * this.quads + quad)),
      all(this.inverseRms!.floats(row).get(head)),
    );
  }
}
