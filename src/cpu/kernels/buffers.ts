/** How kernels see memory. An unmanaged class is only an address, and its fields are the bytes there. */
import { all, QUAD } from './quads';

@unmanaged
export class Values<Value> {
  at(index: i32): usize {
    return changetype<usize>(this) + <usize>index * sizeof<Value>();
  }

  get(index: i32): Value {
    return load<Value>(this.at(index));
  }

  set(index: i32, value: Value): void {
    store<Value>(this.at(index), value);
  }
}

/** In the order of ENCODINGS in gpu/view.ts. */
export const enum Encoding {
  F32,
  F16,
  Bf16,
  Q4,
}

/** A View of gpu/view.ts. */
@unmanaged
export class Matrix {
  buffer: usize;
  /** These two are in quads. */
  start: u32;
  stride: u32;
  encoding: Encoding;

  /** Of a quad, among the buffer's. */
  index(row: i32, quad: i32): u32 {
    return this.start + row * this.stride + quad;
  }

  /** The address of a quad of f32s. */
  at(row: i32, quad: i32 = 0): usize {
    return this.buffer + <usize>this.index(row, quad) * QUAD;
  }

  get(row: i32, quad: i32): v128 {
    return v128.load(this.at(row, quad));
  }

  set(row: i32, quad: i32, value: v128): void {
    v128.store(this.at(row, quad), value);
  }

  floats(row: i32): Values<f32> {
    return changetype<Values<f32>>(this.at(row));
  }
}

/** Each lane holds an f16 in its low half. No step makes a subnormal f32, which is slow. */
export function widenHalves(halves: v128): v128 {
  const size = i32x4.shl(v128.and(halves, i32x4.splat(0x7fff)), 13);
  const normal = i32x4.add(size, i32x4.splat(112 << 23));
  const subnormal = f32x4.sub(i32x4.add(size, i32x4.splat(113 << 23)), all(1.0 / 16384));
  const finite = v128.bitselect(subnormal, normal, i32x4.lt_s(size, i32x4.splat(1 << 23)));
  const notFinite = v128.and(i32x4.ge_s(size, i32x4.splat(31 << 23)), i32x4.splat(255 << 23));
  return v128.or(v128.or(finite, notFinite), i32x4.shl(i32x4.shr_u(halves, 15), 31));
}

export const Q4_QUADS: u32 = 8;
export const Q4_BYTES: u32 = 20;

/** The four levels in two bytes. Each lane keeps its own where it lies, and is scaled down instead of shifted. */
export function levelsAt(at: usize): v128 {
  const bits = v128.and(v128.load16_splat(at), i32x4(0xf, 0xf0, 0xf00, 0xf000));
  return f32x4.mul(f32x4.convert_i32x4_s(bits), f32x4(1, 1.0 / 16, 1.0 / 256, 1.0 / 4096));
}

// A buffer in each encoding. A kernel that takes one of these as a type parameter is compiled once for each.

@unmanaged
export class F32s {
  quad(index: u32): v128 {
    return v128.load(changetype<usize>(this) + ((<usize>index) << 4));
  }
}

@unmanaged
export class F16s {
  quad(index: u32): v128 {
    return widenHalves(v128.load16x4_u(changetype<usize>(this) + ((<usize>index) << 3)));
  }
}

@unmanaged
export class Bf16s {
  quad(index: u32): v128 {
    return i32x4.shl(v128.load16x4_u(changetype<usize>(this) + ((<usize>index) << 3)), 16);
  }
}

@unmanaged
export class Q4s {
  quad(index: u32): v128 {
    const group = changetype<usize>(this) + (index / Q4_QUADS) * Q4_BYTES;
    const fit = widenHalves(v128.load16x4_u(group));
    const levels = levelsAt(group + 4 + 2 * (index % Q4_QUADS));
    const step = v128.shuffle<f32>(fit, fit, 0, 0, 0, 0);
    return f32x4.add(v128.shuffle<f32>(fit, fit, 1, 1, 1, 1), f32x4.mul(step, levels));
  }
}

/** For a kernel whose time does not go in reading. */
export function quadOf(buffer: usize, encoding: Encoding, index: u32): v128 {
  if (encoding === Encoding.F32) return changetype<F32s>(buffer).quad(index);
  if (encoding === Encoding.Bf16) return changetype<Bf16s>(buffer).quad(index);
  return encoding === Encoding.F16 ? changetype<F16s>(buffer).quad(index) : changetype<Q4s>(buffer).quad(index);
}
