/** Arithmetic on *quads*, the four f32s that a SIMD register holds. An address is in bytes. */

export const QUAD: usize = 16;

export function all(value: f32): v128 {
  return f32x4.splat(value);
}

/** a b + c. It rounds once where the machine has a fused instruction and this build may use it. */
export function multiplyAdd(a: v128, b: v128, c: v128): v128 {
  if (ASC_FEATURE_RELAXED_SIMD) return f32x4.relaxed_madd(a, b, c);
  return f32x4.add(f32x4.mul(a, b), c);
}

export function addTo(at: usize, value: v128): void {
  v128.store(at, f32x4.add(v128.load(at), value));
}

export function total(quad: v128): f32 {
  const pairs = f32x4.add(quad, v128.shuffle<f32>(quad, quad, 2, 3, 0, 1));
  return f32x4.extract_lane(pairs, 0) + f32x4.extract_lane(pairs, 1);
}

export function greatest(quad: v128): f32 {
  const pairs = f32x4.pmax(quad, v128.shuffle<f32>(quad, quad, 2, 3, 0, 1));
  return max(f32x4.extract_lane(pairs, 0), f32x4.extract_lane(pairs, 1));
}

export function dot(a: usize, b: usize, quads: i32): f32 {
  let sums = all(0);
  for (let at: usize = 0; at < <usize>quads * QUAD; at += QUAD)
    sums = multiplyAdd(v128.load(a + at), v128.load(b + at), sums);
  return total(sums);
}

/** Stores the columns of four quads, `step` bytes apart. */
export function storeTransposed(at: usize, step: usize, a: v128, b: v128, c: v128, d: v128): void {
  const lowAb = v128.shuffle<f32>(a, b, 0, 4, 1, 5);
  const lowCd = v128.shuffle<f32>(c, d, 0, 4, 1, 5);
  const highAb = v128.shuffle<f32>(a, b, 2, 6, 3, 7);
  const highCd = v128.shuffle<f32>(c, d, 2, 6, 3, 7);
  v128.store(at, v128.shuffle<f64>(lowAb, lowCd, 0, 2));
  v128.store(at + step, v128.shuffle<f64>(lowAb, lowCd, 1, 3));
  v128.store(at + 2 * step, v128.shuffle<f64>(highAb, highCd, 0, 2));
  v128.store(at + 3 * step, v128.shuffle<f64>(highAb, highCd, 1, 3));
}

/** ln 2 in two parts, of which the first times a small whole number is exact. */
const LN2_HIGH: f32 = 0.693359375;
const LN2_LOW: f32 = -2.1219444e-4;
/** Below this, a product with the result could be subnormal, which many CPUs take a hundred cycles over. */
const LEAST_EXPONENT: f32 = -69;

/** For x up to 88, within 2e-7 of its value; 0 below 1e-30. It is 2^n e^r with |r| <= ln 2 / 2, and Taylor's series for e^r. */
export function exp(x: v128): v128 {
  const near = f32x4.pmax(x, all(LEAST_EXPONENT));
  const n = f32x4.nearest(f32x4.mul(near, all(Mathf.LOG2E)));
  const r = multiplyAdd(n, all(-LN2_LOW), multiplyAdd(n, all(-LN2_HIGH), near));
  let series = multiplyAdd(r, all(1.0 / 5040), all(1.0 / 720));
  series = multiplyAdd(r, multiplyAdd(r, series, all(1.0 / 120)), all(1.0 / 24));
  series = multiplyAdd(r, multiplyAdd(r, series, all(1.0 / 6)), all(0.5));
  series = multiplyAdd(r, multiplyAdd(r, series, all(1)), all(1));
  // Adding 2^23 leaves the biased exponent in the lowest bits.
  const power = i32x4.shl(f32x4.add(n, all(8388608 + 127)), 23);
  return v128.andnot(f32x4.mul(series, power), f32x4.lt(x, all(LEAST_EXPONENT)));
}

/** For a normal x above 0. It is n ln 2 + ln m with m within a factor of sqrt 2 of 1, and ln m = 2 atanh((m - 1) / (m + 1)). */
export function log(x: v128): v128 {
  const n = i32x4.shr_s(i32x4.sub(x, all(Mathf.SQRT1_2)), 23);
  const m = i32x4.sub(x, i32x4.shl(n, 23));
  const s = f32x4.div(f32x4.sub(m, all(1)), f32x4.add(m, all(1)));
  const square = f32x4.mul(s, s);
  let series = multiplyAdd(square, multiplyAdd(square, all(2.0 / 9), all(2.0 / 7)), all(2.0 / 5));
  series = multiplyAdd(square, multiplyAdd(square, series, all(2.0 / 3)), all(2));
  return multiplyAdd(f32x4.convert_i32x4_s(n), all(Mathf.LN2), f32x4.mul(s, series));
}

export function sigmoid(x: v128): v128 {
  return f32x4.div(all(1), f32x4.add(all(1), exp(f32x4.pmin(f32x4.neg(x), all(-LEAST_EXPONENT)))));
}
