/**
 * Rounds weights to 4 bits, in the `q4` layout of gpu/view.ts. An item is one group. It rounds to a few grids, fits a step
 * and a base to each rounding by least squares, and keeps the pair with the least error.
 */
import { Encoding, Q4_BYTES, Q4_QUADS, quadOf, Values, widenHalves } from './buffers';
import { all, greatest, total } from './quads';
import { scratch } from './threads';

const GROUP = <f32>Q4_QUADS * 4;

/** To the nearest f16, and a tie to the even one. */
function halfOf(value: f32): u32 {
  const sign = (reinterpret<u32>(value) >> 16) & 0x8000;
  if (!(abs(value) < 65520)) return sign | (isNaN(value) ? 0x7e00 : 0x7c00);
  if (abs(value) < 1.0 / 16384) return sign | (<u32>nearest(abs(value) * 16777216));
  const bits = reinterpret<u32>(abs(value)) - (112 << 23);
  return sign | ((bits + 0xfff + ((bits >> 13) & 1)) >> 13);
}

function group(): Values<v128> {
  return changetype<Values<v128>>(scratch);
}

function levelsOf(quad: i32, step: f32, base: f32): v128 {
  const levels = f32x4.nearest(f32x4.div(f32x4.sub(group().get(quad), all(base)), all(max<f32>(step, 1e-12))));
  return f32x4.pmin(f32x4.pmax(levels, all(0)), all(15));
}

function errorOf(step: f32, base: f32): f32 {
  let errors = all(0);
  for (let quad = 0; quad < <i32>Q4_QUADS; quad++) {
    const miss = f32x4.sub(f32x4.add(f32x4.mul(levelsOf(quad, step, base), all(step)), all(base)), group().get(quad));
    errors = f32x4.add(errors, f32x4.mul(miss, miss));
  }
  return total(errors);
}

/** The step and the base, in the first two lanes, that best fit the levels which these give. */
function refitted(step: f32, base: f32): v128 {
  let levels = all(0);
  let values = all(0);
  let squares = all(0);
  let products = all(0);
  for (let quad = 0; quad < <i32>Q4_QUADS; quad++) {
    const level = levelsOf(quad, step, base);
    levels = f32x4.add(levels, level);
    values = f32x4.add(values, group().get(quad));
    squares = f32x4.add(squares, f32x4.mul(level, level));
    products = f32x4.add(products, f32x4.mul(level, group().get(quad)));
  }
  const level = total(levels) / GROUP;
  const value = total(values) / GROUP;
  const slope = (total(products) / GROUP - level * value) / max<f32>(total(squares) / GROUP - level * level, 1e-6);
  return f32x4(slope, value - slope * level, 0, 0);
}

@unmanaged
export class Quantise {
  rows: i32;
  firstWord: i32;
  encoding: Encoding;
  source: Values<u8>;
  packed: Values<u32>;

  count(): i32 {
    return this.rows;
  }

  run(row: i32): void {
    let lows = all(Infinity);
    let highs = all(-Infinity);
    for (let quad = 0; quad < <i32>Q4_QUADS; quad++) {
      group().set(quad, quadOf(this.source.at(0), this.encoding, row * Q4_QUADS + quad));
      lows = f32x4.pmin(lows, group().get(quad));
      highs = f32x4.pmax(highs, group().get(quad));
    }
    const low = -greatest(f32x4.neg(lows));
    const range = greatest(highs) - low;
    let best = f32x4(range / 15, low, 0, 0);
    let least = errorOf(range / 15, low);
    for (let levels: f32 = 14.5; levels < 16.6; levels += 0.5) {
      const fit = refitted(range / levels, low + 0.5 * (levels - 15) * (range / levels));
      const error = errorOf(f32x4.extract_lane(fit, 0), f32x4.extract_lane(fit, 1));
      if (!(error < least)) continue;
      best = fit;
      least = error;
    }

    const halves = changetype<Values<u16>>(this.packed.at(this.firstWord) + row * Q4_BYTES);
    halves.set(0, <u16>halfOf(f32x4.extract_lane(best, 0)));
    halves.set(1, <u16>halfOf(f32x4.extract_lane(best, 1)));
    const stored = widenHalves(i32x4(halves.get(0), halves.get(1), 0, 0));
    for (let quad = 0; quad < <i32>Q4_QUADS; quad++) {
      const levels = levelsOf(quad, f32x4.extract_lane(stored, 0), f32x4.extract_lane(stored, 1));
      halves.set(2 + quad, <u16>total(f32x4.mul(levels, f32x4(1, 16, 256, 4096))));
    }
  }
}
