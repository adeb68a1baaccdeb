/** SwiGLU, or GeGLU.   gateUp [rows, 2 width], the gates first -> hidden [rows, width] = gate sigmoid(linear gate + cubic gate³) up */
import { Matrix } from './buffers';
import { all, multiplyAdd, sigmoid } from './quads';

@unmanaged
class Gating {
  rows: i32;
  across: i32;
  linear: f32;
  cubic: f32;
  gateUp: Matrix;

  count(): i32 {
    return this.rows;
  }

  /** gate (linear + times cubic gate²) */
  bent(gate: v128, times: f32): v128 {
    const square = f32x4.pmin(f32x4.mul(gate, gate), all(100));
    return f32x4.mul(gate, multiplyAdd(square, all(times * this.cubic), all(this.linear)));
  }
}

@unmanaged
export class Swiglu extends Gating {
  hidden: Matrix;

  run(row: i32): void {
    for (let i = 0; i < this.across; i++) {
      const gate = this.gateUp.get(row, i);
      this.hidden.set(
        row,
        i,
        f32x4.mul(f32x4.mul(gate, sigmoid(this.bent(gate, 1))), this.gateUp.get(row, this.across + i)),
      );
    }
  }
}

/** Overwrites `gateUp` with its gradient. */
@unmanaged
export class SwigluBackward extends Gating {
  hiddenGradient: Matrix;

  run(row: i32): void {
    for (let i = 0; i < this.across; i++) {
      const gate = this.gateUp.get(row, i);
      const up = this.gateUp.get(row, this.across + i);
      const open = sigmoid(this.bent(gate, 1));
      const passed = f32x4.mul(this.hiddenGradient.get(row, i), open);
      this.gateUp.set(
        row,
        i,
        f32x4.mul(f32x4.mul(passed, up), multiplyAdd(this.bent(gate, 3), f32x4.sub(all(1), open), all(1))),
      );
      this.gateUp.set(row, this.across + i, f32x4.mul(passed, gate));
    }
  }
}
