/**
 * From an image to the encoder's input, as transformers' Idefics3 processor does it with `do_image_splitting` off.
 * The image is stretched to fill the encoder's square, so nothing is padded and no patch is masked.
 */
import { roundUpTo4 } from '../../gpu/view.ts';
import type { ImageProcessor, VisionArchitecture } from '../types.ts';
import type { RgbImage } from './decode.ts';
import { resize } from './resize.ts';
import { patchCount } from './tensor-names.ts';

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
