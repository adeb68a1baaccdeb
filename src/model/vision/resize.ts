/**
 * Resizes an image to the same bytes as Pillow, which is what the models were trained on: along each axis in turn, with
 * fixed-point weights, rounding to bytes in between. A canvas or another library would give other pixels.
 */
import type { ImageProcessor } from '../types.ts';
import type { RgbImage } from './decode.ts';

type FilterName = ImageProcessor['filter'];

const sinc = (x: number): number => (x === 0 ? 1 : Math.sin(Math.PI * x) / (Math.PI * x));

/** `at` takes a distance of less than `support`. */
const FILTERS: Record<FilterName, { support: number; at: (x: number) => number }> = {
  lanczos: { support: 3, at: (x) => sinc(x) * sinc(x / 3) },
  bilinear: { support: 1, at: (x) => 1 - x },
  bicubic: { support: 2, at: (x) => (x < 1 ? (1.5 * x - 2.5) * x * x + 1 : -0.5 * (((x - 5) * x + 8) * x - 4)) },
};

const FRACTION_BITS = 22;

/** The inputs that make one output, from `first` on. */
function tapsFor(output: number, from: number, to: number, name: FilterName): { first: number; weights: Int32Array } {
  const { support, at } = FILTERS[name];
  const stretch = Math.max(from / to, 1);
  const centre = (output + 0.5) * (from / to);
  const first = Math.max(0, Math.trunc(centre - support * stretch + 0.5));
  const end = Math.min(from, Math.trunc(centre + support * stretch + 0.5));
  const raw = Array.from({ length: end - first }, (_, i) => {
    const distance = Math.abs(first + i - centre + 0.5) / stretch;
    return distance < support ? at(distance) : 0;
  });
  const total = raw.reduce((sum, weight) => sum + weight, 0);
  const fixed = (weight: number): number => (weight / total) * 2 ** FRACTION_BITS + (weight < 0 ? -0.5 : 0.5);
  return { first, weights: Int32Array.from(raw, fixed) };
}

/** [outer, from, inner] -> [outer, to, inner] */
function resizeAxis(data: Uint8Array, from: number, to: number, inner: number, filter: FilterName): Uint8Array {
  if (from === to) return data;
  const outer = data.length / (from * inner);
  const taps = Array.from({ length: to }, (_, output) => tapsFor(output, from, to, filter));
  const resized = new Uint8ClampedArray(outer * to * inner);
  let written = 0;
  for (let line = 0; line < outer; line++) {
    for (const { first, weights } of taps) {
      const start = (line * from + first) * inner;
      for (let i = start; i < start + inner; i++) {
        let sum = 1 << (FRACTION_BITS - 1);
        for (let tap = 0; tap < weights.length; tap++) sum += data[i + tap * inner] * weights[tap];
        resized[written++] = sum >> FRACTION_BITS;
      }
    }
  }
  return new Uint8Array(resized.buffer);
}

export function resize(image: RgbImage, width: number, height: number, filter: FilterName): RgbImage {
  const across = (data: Uint8Array): Uint8Array => resizeAxis(data, image.width, width, 3, filter);
  const down = (data: Uint8Array, columns: number): Uint8Array =>
    resizeAxis(data, image.height, height, 3 * columns, filter);
  // The order changes the rounding. This is Pillow 13's rule for it.
  const isDownFirst = image.height - height > Math.max(0, 2 * (image.width - width));
  return { width, height, data: isDownFirst ? across(down(image.data, image.width)) : down(across(image.data), width) };
}
