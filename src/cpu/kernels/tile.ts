/**
 * The inner loop of matmul and attention: a 4 x 8 tile of sums that stays in eight registers. Each step multiplies four
 * numbers by a *panel*'s row of eight. A larger tile spills on x86, which has sixteen registers.
 */
import { multiplyAdd, QUAD } from './quads';

export const PANEL_ROW: usize = 2 * QUAD;
export const TILE_BYTES: usize = 4 * PANEL_ROW;

// The ways of finding a step's four numbers. `source` moves on by `stride` at each step.

/** `source` has them. */
@unmanaged
export class Packed {
  @inline
  stride(): usize {
    return QUAD;
  }

  @inline
  find(source: usize, _column: usize): usize {
    return source;
  }
}

/** `source` has an address, and they are `column` bytes on from it. */
@unmanaged
export class Listed {
  @inline
  stride(): usize {
    return sizeof<usize>();
  }

  @inline
  find(source: usize, column: usize): usize {
    return load<usize>(source) + column;
  }
}

/** tile [4, 8] += the sum over steps of numbers [4] times panel [8] */
export function addProducts<Walk extends Packed>(
  tile: usize,
  source: usize,
  column: usize,
  panel: usize,
  steps: i32,
): void {
  let low0 = v128.load(tile, 0);
  let high0 = v128.load(tile, 16);
  let low1 = v128.load(tile, 32);
  let high1 = v128.load(tile, 48);
  let low2 = v128.load(tile, 64);
  let high2 = v128.load(tile, 80);
  let low3 = v128.load(tile, 96);
  let high3 = v128.load(tile, 112);
  const walk = changetype<Walk>(0);
  const end = panel + steps * PANEL_ROW;
  do {
    const numbers = walk.find(source, column);
    const low = v128.load(panel);
    const high = v128.load(panel, 16);
    let x = v128.load32_splat(numbers, 0);
    low0 = multiplyAdd(x, low, low0);
    high0 = multiplyAdd(x, high, high0);
    x = v128.load32_splat(numbers, 4);
    low1 = multiplyAdd(x, low, low1);
    high1 = multiplyAdd(x, high, high1);
    x = v128.load32_splat(numbers, 8);
    low2 = multiplyAdd(x, low, low2);
    high2 = multiplyAdd(x, high, high2);
    x = v128.load32_splat(numbers, 12);
    low3 = multiplyAdd(x, low, low3);
    high3 = multiplyAdd(x, high, high3);
    source += walk.stride();
    panel += PANEL_ROW;
  } while (panel !== end);
  v128.store(tile, low0, 0);
  v128.store(tile, high0, 16);
  v128.store(tile, low1, 32);
  v128.store(tile, high1, 48);
  v128.store(tile, low2, 64);
  v128.store(tile, high2, 80);
  v128.store(tile, low3, 96);
  v128.store(tile, high3, 112);
}

/** tile [4, 8] = the products of the four vectors [steps] whose addresses are at `list` with panel [steps, 8] */
export function storeDots(tile: usize, list: usize, panel: usize, steps: i32): void {
  const vector0 = load<usize>(list);
  const vector1 = load<usize>(list, 4);
  const vector2 = load<usize>(list, 8);
  const vector3 = load<usize>(list, 12);
  let low0 = f32x4.splat(0);
  let high0 = f32x4.splat(0);
  let low1 = f32x4.splat(0);
  let high1 = f32x4.splat(0);
  let low2 = f32x4.splat(0);
  let high2 = f32x4.splat(0);
  let low3 = f32x4.splat(0);
  let high3 = f32x4.splat(0);
  for (let offset: usize = 0, end = <usize>steps * 4; offset < end; offset += 4, panel += PANEL_ROW) {
    const low = v128.load(panel);
    const high = v128.load(panel, 16);
    let x = v128.load32_splat(vector0 + offset);
    low0 = multiplyAdd(x, low, low0);
    high0 = multiplyAdd(x, high, high0);
    x = v128.load32_splat(vector1 + offset);
    low1 = multiplyAdd(x, low, low1);
    high1 = multiplyAdd(x, high, high1);
    x = v128.load32_splat(vector2 + offset);
    low2 = multiplyAdd(x, low, low2);
    high2 = multiplyAdd(x, high, high2);
    x = v128.load32_splat(vector3 + offset);
    low3 = multiplyAdd(x, low, low3);
    high3 = multiplyAdd(x, high, high3);
  }
  v128.store(tile, low0, 0);
  v128.store(tile, high0, 16);
  v128.store(tile, low1, 32);
  v128.store(tile, high1, 48);
  v128.store(tile, low2, 64);
  v128.store(tile, high2, 80);
  v128.store(tile, low3, 96);
  v128.store(tile, high3, 112);
}
