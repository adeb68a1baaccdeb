/**
 * From an image to the encoder's input, as transformers' Idefics3 processor does it with `do_image_splitting` off.
 * The image is stretched to fill the encoder's square, so nothing is padded and no patch is masked.
 */
import { roundUpTo4 } from '../../gpu/view.ts';
import type { ImageProcessor, VisionArchitecture } from '../types.ts';
import type { RgbImage } from './decode.ts';
import { patchCount } from './tensor-names.ts';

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

/**
 * Gives the same bytes as Pillow, which is what the models were trained on: along each axis in turn, with fixed-point
 * weights, rounding to bytes in between. A canvas or another library would give other pixels.
 */
function resize(image: RgbImage, width: number, height: number, filter: FilterName): RgbImage {
  const across = (data: Uint8Array): Uint8Array => resizeAxis(data, image.width, width, 3, filter);
  const down = (data: Uint8Array, columns: number): Uint8Array =>
    resizeAxis(data, image.height, height, 3 * columns, filter);
  // The order changes the rounding. This is Pillow 13's rule for it.
  const isDownFirst = image.height - height > Math.max(0, 2 * (image.width - width));
  return { width, height, data: isDownFirst ? across(down(image.data, image.width)) : down(across(image.data), width) };
}

/** The processor's own limit, whatever its settings say. */
const LONGEST_EDGE = 4096;

function withLongestEdge({ width, height }: RgbImage, edge: number): [width: number, height: number] {
  const even = (length: number): number => Math.max(1, Math.trunc(length) + (Math.trunc(length) % 2));
  const aspect = width / height;
  const [across, down] = width >= height ? [edge, even(edge / aspect)] : [even(edge * aspect), edge];
  if (Math.max(across, down) <= LONGEST_EDGE) return [across, down];
  const shorter = (length: number): number => Math.max(1, Math.trunc(length));
  return across >= down
    ? [LONGEST_EDGE, shorter(LONGEST_EDGE / (across / down))]
    : [shorter(LONGEST_EDGE * (across / down)), LONGEST_EDGE];
}

/** One resize would be quicker, but would not give the processor's pixels. */
export function toSquare(image: RgbImage, side: number, { longestEdge, filter }: ImageProcessor): RgbImage {
  const scaled = longestEdge ? resize(image, ...withLongestEdge(image, longestEdge), filter) : image;
  return resize(scaled, side, side, filter);
}

/**
 * The row-major number of each patch, in the order that the encoder takes them: token by token. The encoder does not
 * mind their order, and this one turns the connector's pixel shuffle into a change of stride.
 */
export function patchOrder(vision: VisionArchitecture): Uint32Array {
  const { scaleFactor: scale } = vision;
  const tokensAcross = Math.sqrt(vision.imageTokens);
  return Uint32Array.from({ length: patchCount(vision) }, (_, index) => {
    const [token, within] = [Math.floor(index / scale ** 2), index % scale ** 2];
    const row = Math.floor(token / tokensAcross) * scale + Math.floor(within / scale);
    return row * tokensAcross * scale + (token % tokensAcross) * scale + (within % scale);
  });
}

/** [patches in `patchOrder`, 3 x patchSize x patchSize padded to whole quads], normalised. */
export function toPatches(image: RgbImage, vision: VisionArchitecture, processor: ImageProcessor): Float32Array {
  const { imageSize, patchSize } = vision;
  const { scale, mean, deviation } = processor;
  const { data } = toSquare(image, imageSize, processor);
  const across = Math.floor(imageSize / patchSize);
  const stride = roundUpTo4(3 * patchSize ** 2);
  const patches = new Float32Array(patchCount(vision) * stride);
  for (const [index, patch] of patchOrder(vision).entries()) {
    const corner = (Math.floor(patch / across) * imageSize + (patch % across)) * patchSize;
    let at = index * stride;
    for (let channel = 0; channel < 3; channel++) {
      for (let y = 0; y < patchSize; y++) {
        for (let x = 0; x < patchSize; x++) {
          patches[at++] =
            (data[3 * (corner + y * imageSize + x) + channel] * scale - mean[channel]) / deviation[channel];
        }
      }
    }
  }
  return patches;
}
