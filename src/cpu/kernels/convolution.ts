/** LFM2's gated short convolution. gpu/kernels/convolution.ts has the shapes. */
import { Matrix, Values } from './buffers';
import { Records, Token } from './placement';
import { addTo, all, multiplyAdd } from './quads';

@unmanaged
class Shape {
  /** Rows, but for the gradients of the pool and of the filters. */
  items: i32;
  rows: i32;
  across: i32;
  firstToken: i32;
  taps: i32;
  tokens: Records<Token>;
  paths: Values<i32>;
  gates: Matrix;
  filters: Matrix;
  pool: Matrix;

  count(): i32 {
    return this.items;
  }

  tokenOf(row: i32): Token {
    return this.tokens.get(this.firstToken + row);
  }

  gate(which: i32, row: i32, column: i32): v128 {
    return this.gates.get(row, which * this.across + column);
  }

  /** One tap of four channels. */
  weights(tap: i32, column: i32): v128 {
    const filters = this.filters;
    const first = 4 * column;
    return f32x4(
      filters.floats(first).get(tap),
      filters.floats(first + 1).get(tap),
      filters.floats(first + 2).get(tap),
      filters.floats(first + 3).get(tap),
    );
  }

  /** The input under one of a row's taps. */
  seen(row: i32, tap: i32, column: i32): v128 {
    const token = this.tokenOf(row);
    const position = token.position + 1 + tap - this.taps;
    return position < 0 ? all(0) : this.pool.get(this.paths.get(token.path + position), column);
  }

  filtered(row: i32, column: i32): v128 {
    let total = all(0);
    for (let tap = 0; tap < this.taps; tap++)
      total = multiplyAdd(this.weights(tap, column), this.seen(row, tap, column), total);
    return total;
  }
}

@unmanaged
export class ConvolutionInput extends Shape {
  run(row: i32): void {
    for (let i = 0; i < this.across; i++)
      this.pool.set(this.tokenOf(row).slot, i, f32x4.mul(this.gate(0, row, i), this.gate(2, row, i)));
  }
}

@unmanaged
export class Convolution extends Shape {
  mixed: Matrix;

  run(row: i32): void {
    for (let i = 0; i < this.across; i++)
      this.mixed.set(row, i, f32x4.mul(this.gate(1, row, i), this.filtered(row, i)));
  }
}

@unmanaged
class Backward extends Shape {
  mixedGradient: Matrix;
  poolGradient: Matrix;

  filteredGradient(row: i32, column: i32): v128 {
    return f32x4.mul(this.gate(1, row, column), this.mixedGradient.get(row, column));
  }
}

/** An item is a slot. Its readers are found depth-first, with a jump over each subtree that is too far down. */
@unmanaged
export class ConvolutionBackwardPool extends Backward {
  run(slot: i32): void {
    const own = this.tokens.get(slot);
    const end = slot < this.firstToken ? this.rows : own.reach;
    for (let reader = max(slot, this.firstToken); reader < end;) {
      const tap = this.taps - 1 - (this.tokens.get(reader).position - own.position);
      for (let i = 0; tap >= 0 && i < this.across; i++)
        addTo(
          this.poolGradient.at(slot, i),
          f32x4.mul(this.weights(tap, i), this.filteredGradient(reader - this.firstToken, i)),
        );
      reader = tap > 0 ? reader + 1 : this.tokens.get(reader).reach;
    }
  }
}

@unmanaged
export class ConvolutionBackwardGates extends Backward {
  gatesGradient: Matrix;

  run(row: i32): void {
    for (let i = 0; i < this.across; i++) {
      const incoming = this.poolGradient.get(this.tokenOf(row).slot, i);
      this.gatesGradient.set(row, i, f32x4.mul(incoming, this.gate(2, row, i)));
      this.gatesGradient.set(row, this.across + i, f32x4.mul(this.mixedGradient.get(row, i), this.filtered(row, i)));
      this.gatesGradient.set(row, 2 * this.across + i, f32x4.mul(incoming, this.gate(0, row, i)));
    }
  }
}

/** An item is four channels. */
@unmanaged
export class ConvolutionBackwardFilters extends Backward {
  filtersGradient: Matrix;

  run(column: i32): void {
    for (let tap = 0; tap < this.taps; tap++) {
      let total = all(0);
      for (let row = 0; row < this.rows; row++)
        total = multiplyAdd(this.filteredGradient(row, column), this.seen(row, tap, column), total);
      this.add(4 * column, tap, f32x4.extract_lane(total, 0));
      this.add(4 * column + 1, tap, f32x4.extract_lane(total, 1));
      this.add(4 * column + 2, tap, f32x4.extract_lane(total, 2));
      this.add(4 * column + 3, tap, f32x4.extract_lane(total, 3));
    }
  }

  private add(channel: i32, tap: i32, value: f32): void {
    const taps = this.filtersGradient.floats(channel);
    taps.set(tap, taps.get(tap) + value);
  }
}
