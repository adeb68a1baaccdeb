/** How kernels see a buffer: as a row-major matrix whose rows start on a multiple of 4 elements. */

export type Dtype = 'f32' | 'f16' | 'bf16';

/**
 * `q4` keeps a frozen weight in 5 bits an element. Each group of 32 neighbours is five words: a step and a base as two f16s,
 * and then a 4-bit level for each element, lowest bits first. An element is base + level * step.
 */
export type Encoding = Dtype | 'q4';
export const Q4_GROUP = 32;
export const Q4_GROUP_WORDS = 5;

/** As kernels number them. */
export const ENCODINGS: readonly Encoding[] = ['f32', 'f16', 'bf16', 'q4'];

/** Only the device that made it knows more. */
export interface DeviceBuffer {
  readonly label: string;
  /** In bytes; a multiple of 16. */
  readonly size: number;
}

export interface View {
  readonly buffer: DeviceBuffer;
  readonly dtype: Encoding;
  /** In elements; a multiple of 4. */
  readonly offset: number;
  /** Elements from one row to the next; a multiple of 4. */
  readonly stride: number;
}

export function view(buffer: DeviceBuffer, stride: number, dtype: Encoding = 'f32'): View {
  return { buffer, dtype, offset: 0, stride };
}

/** The part of a matrix that starts at a row and a column. */
export function from(matrix: View, row: number, column = 0): View {
  return { ...matrix, offset: matrix.offset + row * matrix.stride + column };
}

export function bytesPerElement(dtype: Encoding): number {
  return { f32: 4, f16: 2, bf16: 2, q4: (4 * Q4_GROUP_WORDS) / Q4_GROUP }[dtype];
}

export function roundUpTo4(count: number): number {
  return Math.ceil(count / 4) * 4;
}

/** A shader moves four elements at a time, a *quad*. This is the WGSL type of the array that stores them. */
export function quadType(dtype: Encoding): string {
  return { f32: 'vec4f', f16: 'vec2u', bf16: 'vec2u', q4: 'u32' }[dtype];
}

/** Declares `<buffer>Quad(index)`, which reads one quad and widens it to f32. */
export function quadReader(buffer: string, dtype: Encoding): string {
  if (dtype === 'q4') {
    return `fn ${buffer}Quad(index: u32) -> vec4f {
      let at = index / ${Q4_GROUP / 4}u * ${Q4_GROUP_WORDS}u;
      let fit = unpack2x16float(${buffer}[at]);
      let word = ${buffer}[at + 1u + index % ${Q4_GROUP / 4}u / 2u] >> (index % 2u * 16u);
      return fit.y + fit.x * vec4f((vec4u(word) >> vec4u(0u, 4u, 8u, 12u)) & vec4u(15u));
    }`;
  }
  const widened = {
    f32: 'q',
    f16: 'vec4f(unpack2x16float(q.x), unpack2x16float(q.y))',
    bf16: 'bitcast<vec4f>(vec4u(q.x << 16u, q.x & 0xffff0000u, q.y << 16u, q.y & 0xffff0000u))',
  }[dtype];
  return `fn ${buffer}Quad(index: u32) -> vec4f { let q = ${buffer}[index]; return ${widened}; }`;
}

/** The integer parameters `<name>Start` and `<name>Stride` of each view, both in quads. */
export function viewParameterNames(...names: readonly string[]): string[] {
  return names.flatMap((name) => [`${name}Start`, `${name}Stride`]);
}

/** WGSL for the index of the first quad in a row of the view called `name`. */
export function rowOf(name: string, row: string): string {
  return `p.${name}Start + (${row}) * p.${name}Stride`;
}

/** Splits named views into the buffers and parameters of a dispatch, and adds further parameters. */
export function bindViews(
  views: Readonly<Record<string, View | undefined>>,
  extra: Readonly<Record<string, number>>,
): { buffers: Record<string, DeviceBuffer>; parameters: Record<string, number> } {
  const buffers: Record<string, DeviceBuffer> = {};
  const parameters = { ...extra };
  for (const [name, matrix] of Object.entries(views)) {
    if (!matrix) continue;
    if (matrix.offset % 4 || matrix.stride % 4) throw new Error(`The view "${name}" is not aligned to quads`);
    buffers[name] = matrix.buffer;
    parameters[`${name}Start`] = matrix.offset / 4;
    parameters[`${name}Stride`] = matrix.stride / 4;
    if (matrix.dtype !== 'f32') parameters[`${name}Encoding`] = ENCODINGS.indexOf(matrix.dtype);
  }
  return { buffers, parameters };
}
