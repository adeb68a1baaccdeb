/**
 * c [rows, columns] = scale * (a b + a2 b2) + bias + addend, or added to c. gpu/kernels/matmul.ts has the layouts.
 *
 * An item is a block of c. It goes down the depth in *slabs*, where the second product is only more depth. A slab of a's
 * rows is *packed* once, into the order that the tile reads, and stays in the L2 cache. Then eight columns of b at a time
 * are packed, and widened to f32, into a panel that stays in L1. How a sum is cut into slabs depends on its depth alone.
 */
import { Bf16s, Encoding, F16s, F32s, levelsAt, Matrix, Q4_BYTES, Q4_QUADS, Q4s, widenHalves } from './buffers';
import { all, multiplyAdd, QUAD, storeTransposed, total } from './quads';
import { scratch, threads } from './threads';
import { addProducts, Packed, PANEL_ROW, TILE_BYTES } from './tile';

/** In the order of LAYOUTS in gpu/kernels/matmul.ts. */
const enum Layout {
  Nt,
  Nn,
  Tn,
}

const DEEPEST_SLAB = 320;
const TALLEST_BLOCK = 192;
/** With no more rows, packing b would cost more than the product. */
const FEW_ROWS = 3;
const BLOCKS_A_THREAD = 2;

function ceilOf(count: i32, size: i32): i32 {
  return (count + size - 1) / size;
}

/** The size of the parts of `count`, a multiple of `unit`, if there are to be `parts` of them or a few fewer. */
function partOf(count: i32, parts: i32, unit: i32): i32 {
  return ceilOf(ceilOf(count, parts), unit) * unit;
}

/**
 * Writes `first .. end` of the depth of four of an operand's *lines* (a's rows, or b's columns) as a quad for each step,
 * `step` bytes apart. Lines past the last repeat it.
 */
function packAs<Buffer extends F32s>(
  to: usize,
  step: usize,
  operand: Matrix,
  isAlongDepth: bool,
  line: i32,
  lines: i32,
  first: i32,
  end: i32,
): void {
  const buffer = changetype<Buffer>(operand.buffer);
  const stride = operand.stride;
  if (!isAlongDepth) {
    for (let at = operand.index(first, min(line, lines - 4) >> 2); first < end; first++, at += stride, to += step)
      v128.store(to, buffer.quad(at));
    return;
  }
  const a = operand.index(min(line, lines - 1), 0);
  const b = operand.index(min(line + 1, lines - 1), 0);
  const c = operand.index(min(line + 2, lines - 1), 0);
  const d = operand.index(min(line + 3, lines - 1), 0);
  for (let quad = first >> 2; quad < end >> 2; quad++, to += 4 * step)
    storeTransposed(
      to,
      step,
      buffer.quad(a + quad),
      buffer.quad(b + quad),
      buffer.quad(c + quad),
      buffer.quad(d + quad),
    );
}

function pack(
  to: usize,
  step: usize,
  operand: Matrix,
  isAlongDepth: bool,
  line: i32,
  lines: i32,
  first: i32,
  end: i32,
): void {
  if (operand.encoding === Encoding.F32) packAs<F32s>(to, step, operand, isAlongDepth, line, lines, first, end);
  else if (operand.encoding === Encoding.Bf16) packAs<Bf16s>(to, step, operand, isAlongDepth, line, lines, first, end);
  else if (operand.encoding === Encoding.F16) packAs<F16s>(to, step, operand, isAlongDepth, line, lines, first, end);
  else packAs<Q4s>(to, step, operand, isAlongDepth, line, lines, first, end);
}

/** The dot products of the vector at `row` with four rows of b. */
function dotsAs<Buffer extends F32s>(row: usize, b: Matrix, column: i32, quads: i32): v128 {
  const buffer = changetype<Buffer>(b.buffer);
  const stride = b.stride;
  let sum0 = all(0);
  let sum1 = all(0);
  let sum2 = all(0);
  let sum3 = all(0);
  for (let at = b.index(column, 0), end = at + quads; at < end; at++, row += QUAD) {
    const x = v128.load(row);
    sum0 = multiplyAdd(x, buffer.quad(at), sum0);
    sum1 = multiplyAdd(x, buffer.quad(at + stride), sum1);
    sum2 = multiplyAdd(x, buffer.quad(at + 2 * stride), sum2);
    sum3 = multiplyAdd(x, buffer.quad(at + 3 * stride), sum3);
  }
  return f32x4(total(sum0), total(sum1), total(sum2), total(sum3));
}

/** Of one row of 4-bit weights, whose step and base are then applied once a group. */
function dotQ4(row: usize, b: Matrix, column: i32, depth: i32): f32 {
  let sums = all(0);
  let group = b.buffer + (b.index(column, 0) / Q4_QUADS) * Q4_BYTES;
  for (const end = row + 4 * depth; row < end; group += Q4_BYTES) {
    let products = all(0);
    let values = all(0);
    for (let at = group + 4; at < group + Q4_BYTES; at += 4, row += 2 * QUAD) {
      const first = v128.load(row);
      const second = v128.load(row, 16);
      products = f32x4.add(products, multiplyAdd(first, levelsAt(at), f32x4.mul(second, levelsAt(at + 2))));
      values = f32x4.add(values, f32x4.add(first, second));
    }
    const fit = widenHalves(v128.load16x4_u(group));
    sums = multiplyAdd(products, v128.shuffle<f32>(fit, fit, 0, 0, 0, 0), sums);
    sums = multiplyAdd(values, v128.shuffle<f32>(fit, fit, 1, 1, 1, 1), sums);
  }
  return total(sums);
}

function dots(row: usize, b: Matrix, column: i32, depth: i32): v128 {
  if (b.encoding === Encoding.F32) return dotsAs<F32s>(row, b, column, depth >> 2);
  if (b.encoding === Encoding.Bf16) return dotsAs<Bf16s>(row, b, column, depth >> 2);
  if (b.encoding === Encoding.F16) return dotsAs<F16s>(row, b, column, depth >> 2);
  return f32x4(
    dotQ4(row, b, column, depth),
    dotQ4(row, b, column + 1, depth),
    dotQ4(row, b, column + 2, depth),
    dotQ4(row, b, column + 3, depth),
  );
}

@unmanaged
export class Matmul {
  layout: Layout;
  rows: i32;
  columns: i32;
  depth: i32;
  depth2: i32;
  scale: f32;
  accumulate: i32;
  a: Matrix;
  b: Matrix;
  c: Matrix;
  a2: Matrix | null;
  b2: Matrix | null;
  bias: Matrix | null;
  addend: Matrix | null;

  count(): i32 {
    return ceilOf(this.rows, this.blockRows()) * ceilOf(this.columns, this.blockColumns());
  }

  run(item: i32): void {
    const height = this.blockRows();
    const width = this.blockColumns();
    const across = ceilOf(this.columns, width);
    const top = (item / across) * height;
    const left = (item % across) * width;
    const bottom = min(top + height, this.rows);
    const right = min(left + width, this.columns);
    if (this.layout === Layout.Nt && this.rows <= FEW_ROWS) {
      this.multiplyFewRows(left, right);
      return;
    }
    const depth = this.depth + this.depth2;
    const slab = partOf(depth, ceilOf(depth, DEEPEST_SLAB), 4);
    for (let first = 0; first < depth; first += slab)
      this.multiplySlab(top, bottom, left, right, first, min(first + slab, depth));
  }

  /** Each block packs both operands again, so the longer side is the one that is cut for the threads. */
  private blockRows(): i32 {
    const least = ceilOf(this.rows, TALLEST_BLOCK);
    const isCut = threads > 1 && this.rows > this.columns;
    return partOf(this.rows, isCut ? partOf(least, 1, threads * BLOCKS_A_THREAD) : least, 4);
  }

  private blockColumns(): i32 {
    const isCut = threads > 1 && this.rows <= this.columns;
    return partOf(this.columns, isCut ? threads * BLOCKS_A_THREAD : 1, 8);
  }

  private multiplyFewRows(left: i32, right: i32): void {
    const a2 = this.a2;
    for (let column = left; column < right; column += 4) {
      for (let row = 0; row < this.rows; row++) {
        let sums = dots(this.a.at(row), this.b, column, this.depth);
        if (a2) sums = f32x4.add(sums, dots(a2.at(row), this.b2!, column, this.depth2));
        this.finish(row, column >> 2, sums, true);
      }
    }
  }

  private multiplySlab(top: i32, bottom: i32, left: i32, right: i32, first: i32, end: i32): void {
    const steps = end - first;
    const tile = scratch;
    const panel = tile + TILE_BYTES;
    const rows = panel + <usize>steps * PANEL_ROW;
    for (let row = top; row < bottom; row += 4)
      this.packBoth(
        rows + (row - top) * steps * 4,
        QUAD,
        this.a,
        this.a2,
        this.layout !== Layout.Tn,
        row,
        this.rows,
        first,
        end,
      );
    for (let column = left; column < right; column += 8) {
      for (let half = 0; half < 2; half++)
        this.packBoth(
          panel + half * QUAD,
          PANEL_ROW,
          this.b,
          this.b2,
          this.layout === Layout.Nt,
          column + 4 * half,
          this.columns,
          first,
          end,
        );
      for (let row = top; row < bottom; row += 4) {
        for (let at = tile; at < tile + TILE_BYTES; at += QUAD) v128.store(at, all(0));
        addProducts<Packed>(tile, rows + (row - top) * steps * 4, 0, panel, steps);
        for (let i = 0; i < min(4, bottom - row); i++) {
          this.finish(row + i, column >> 2, v128.load(tile + i * PANEL_ROW), first === 0);
          if (column + 4 < right)
            this.finish(row + i, (column >> 2) + 1, v128.load(tile + i * PANEL_ROW, 16), first === 0);
        }
      }
    }
  }

  private packBoth(
    to: usize,
    step: usize,
    one: Matrix,
    two: Matrix | null,
    isAlongDepth: bool,
    line: i32,
    lines: i32,
    first: i32,
    end: i32,
  ): void {
    const middle = min(max(first, this.depth), end);
    if (first < middle) pack(to, step, one, isAlongDepth, line, lines, first, middle);
    if (two && middle < end)
      pack(to + (middle - first) * step, step, two, isAlongDepth, line, lines, middle - this.depth, end - this.depth);
  }

  /** The bias and the addend go in with the first slab. */
  @inline
  private finish(row: i32, quad: i32, sums: v128, isFirst: bool): void {
    const bias = this.bias;
    const addend = this.addend;
    let value = f32x4.mul(sums, all(this.scale));
    if (isFirst && bias) value = f32x4.add(value, bias.get(0, quad));
    if (isFirst && addend) value = f32x4.add(value, addend.get(row, quad));
    if (!isFirst || this.accumulate) value = f32x4.add(value, this.c.get(row, quad));
    this.c.set(row, quad, value);
  }
}
