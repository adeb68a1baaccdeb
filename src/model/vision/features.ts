/** From image files to features. Each distinct image is encoded once, and the encoder is loaded only if one has to be. */
import { InputError } from '../../base/errors.ts';
import type { Gpu } from '../../gpu/device.ts';
import type { FileCache } from '../hub.ts';
import type { ImageFeatures } from '../types.ts';
import { sha256, weightsHash } from '../weights-hash.ts';
import { decodeImage, type DecodeOptions, type ImageFile } from './decode.ts';
import { VisionEncoder, visionOf, type EncoderOptions, type VisionModel } from './encoder.ts';
import { encoderOf } from './tensor-names.ts';

/** Part of every cache key. Raise it when the same image and weights would give other features. */
const VERSION = 'v1';

export interface FeatureOptions extends EncoderOptions, DecodeOptions {
  /** On disk or in IndexedDB, as for models. An entry is an image's features, as little-endian f32. */
  readonly cache?: FileCache;
  readonly onProgress?: (done: number, total: number) => void;
}

const known = new WeakMap<VisionModel, string>();

/** Identifies all that features depend on but the image. Training the decoder does not change it. */
export async function encoderDigest(model: VisionModel): Promise<string> {
  const remembered = known.get(model);
  if (remembered) return remembered;
  const identity = JSON.stringify([visionOf(model), await weightsHash(encoderOf(model.weights))]);
  const digest = await sha256(new TextEncoder().encode(identity));
  known.set(model, digest);
  return digest;
}

function chunksOf({ buffer, byteOffset, byteLength }: Float32Array): AsyncIterable<Uint8Array> {
  // eslint-disable-next-line @typescript-eslint/require-await -- a cache takes only an asynchronous stream
  return (async function* () {
    yield new Uint8Array(buffer, byteOffset, byteLength);
  })();
}

/** Features for each file, in order; files with the same bytes share one object. A `digest` is the file's SHA-256. */
export async function encodeImages(
  gpu: Gpu,
  model: VisionModel,
  files: readonly ImageFile[],
  options: FeatureOptions = {},
): Promise<ImageFeatures[]> {
  if (files.length === 0) return [];
  const { cache, onProgress, gate } = options;
  const bytes = 4 * visionOf(model).vision.imageTokens * model.architecture.width;
  const folder = cache && `image-features/${VERSION}/${await encoderDigest(model)}`;
  let encoder: VisionEncoder | undefined;

  async function featuresOf(file: ImageFile, digest: string): Promise<Float32Array> {
    const key = `${folder}/${digest}`;
    const cached = await cache?.get(key);
    if (cached?.size === bytes) return new Float32Array(new Uint8Array(await cached.read(0, bytes)).buffer);
    const image = await decodeImage(file, options);
    encoder ??= await VisionEncoder.open(gpu, model, options);
    const data = await encoder.encode(image);
    if (!data.every(Number.isFinite)) {
      throw new InputError(
        `${file.name}: the vision encoder's outputs are not finite numbers. Check the model's weights.`,
      );
    }
    await cache?.put(key, bytes, chunksOf(data));
    return data;
  }

  const byDigest = new Map<string, ImageFeatures>();
  const results: ImageFeatures[] = [];
  try {
    for (const file of files) {
      await gate?.();
      const digest = await sha256(file.bytes);
      const features = byDigest.get(digest) ?? { digest, data: await featuresOf(file, digest) };
      byDigest.set(digest, features);
      results.push(features);
      onProgress?.(results.length, files.length);
    }
    return results;
  } finally {
    encoder?.dispose();
  }
}
