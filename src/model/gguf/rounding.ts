/** The number formats that a GGUF export can have, bit for bit as ggml rounds to them. */
import { toFloat32 } from '../dtypes.ts';

export const GGUF_DTYPES = ['f16', 'f32', 'q8_0'] as const;
export type GgufDtype = (typeof GGUF_DTYPES)[number];

/** Q8_0 keeps this many values as signed bytes, after one f16 step. */
export const Q8_BLOCK = 32;
const Q8_BYTES = 2 + Q8_BLOCK;

interface Rounded {
  readonly bytes: Uint8Array;
  /** What a reader makes of the bytes. */
  readonly values: Float32Array;
}

const bytesOf = (array: ArrayBufferView): Uint8Array =>
  new Uint8Array(array.buffer, array.byteOffset, array.byteLength);

/** To the nearest, and a tie to even. Node 20 has no Float16Array. */
function toHalves(values: Float32Array): Uint8Array {
  const words = new Uint32Array(values.buffer, values.byteOffset, values.length);
  const halves = new Uint16Array(values.length);
  for (let i = 0; i < words.length; i++) {
    const size = words[i] & 0x7fffffff;
    let half: number;
    if (size >= 0x47800000) half = size > 0x7f800000 ? 0x7e00 : 0x7c00;
    else if (size >= 0x38800000) half = (size - 0x38000000 + 0xfff + ((size >> 13) & 1)) >> 13;
    // Below 2^-14 the steps are 2^-24, as are those of an f32 beside 0.5.
    else half = (Math.fround(Math.abs(values[i]) + 0.5) - 0.5) * 2 ** 24;
    halves[i] = half | ((words[i] >>> 16) & 0x8000);
  }
  return bytesOf(halves);
}

function toF16(values: Float32Array): Rounded {
  const bytes = toHalves(values);
  return { bytes, values: toFloat32(bytes, 'f16') };
}

function toQ8(values: Float32Array): Rounded {
  const steps = new Float32Array(values.length / Q8_BLOCK);
  for (let block = 0; block < steps.length; block++) {
    let largest = 0;
    for (let i = block * Q8_BLOCK; i < (block + 1) * Q8_BLOCK; i++) largest = Math.max(largest, Math.abs(values[i]));
    steps[block] = largest / 127;
  }
  const stored = toF16(steps);
  const bytes = new Uint8Array(steps.length * Q8_BYTES);
  const rounded = new Float32Array(values.length);
  for (let block = 0; block < steps.length; block++) {
    bytes[block * Q8_BYTES] = stored.bytes[2 * block];
    bytes[block * Q8_BYTES + 1] = stored.bytes[2 * block + 1];
    // A step that is 0 in f16 may have no reciprocal in f32.
    const inverse = stored.values[block] === 0 ? 0 : Math.fround(1 / steps[block]);
    for (let place = 0, i = block * Q8_BLOCK; place < Q8_BLOCK; place++, i++) {
      const scaled = Math.fround(values[i] * inverse);
      const level = Math.trunc(scaled + (scaled < 0 ? -0.5 : 0.5));
      bytes[block * Q8_BYTES + 2 + place] = level;
      rounded[i] = level * stored.values[block];
    }
  }
  return { bytes, values: rounded };
}

interface Encoding {
  readonly title: string;
  /** Of ggml's `ggml_type`, and of `llama_ftype` for a file that is mostly of it. */
  readonly tensorType: number;
  readonly fileType: number;
  readonly bytesPerValue: number;
  round(values: Float32Array): Rounded;
}

export const ENCODINGS: Readonly<Record<GgufDtype, Encoding>> = {
  f32: {
    title: 'f32',
    tensorType: 0,
    fileType: 0,
    bytesPerValue: 4,
    round: (values) => ({ bytes: bytesOf(values), values }),
  },
  f16: { title: 'f16', tensorType: 1, fileType: 1, bytesPerValue: 2, round: toF16 },
  q8_0: { title: 'Q8_0', tensorType: 8, fileType: 7, bytesPerValue: Q8_BYTES / Q8_BLOCK, round: toQ8 },
};
