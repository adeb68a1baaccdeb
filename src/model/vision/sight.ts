/** From images to features. Each is encoded once, when it is first needed, and the encoder is loaded only if one has to be. */
import { sha256 } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import type { Gpu } from '../../gpu/device.ts';
import { weightsHash } from '../fingerprint.ts';
import type { ImageFeatures } from '../types.ts';
import { decodeImage, type DecodeOptions, type ImageFile } from './decode.ts';
import { VisionEncoder, visionOf, type EncoderOptions, type VisionModel } from './encoder.ts';
import { encoderOf } from './tensor-names.ts';

/** Part of every cache key. Raise it when the same image and weights would give other features. */
const VERSION = 'v1';
const MOST_HELD_BYTES = 2 ** 28;
/** A generated image has another kind of id, and is not worth a place in a cache. */
const FILE_ID = /^[0-9a-f]{64}$/;

/** On disk or in IndexedDB. `image` is the SHA-256 of a file, and `encoder` names all else that features depend on. */
export interface FeatureCache {
  get(image: string, encoder: string): Promise<Float32Array | undefined>;
  put(image: string, encoder: string, features: Float32Array): Promise<void>;
}

/** What the app and the command line each supply. */
export interface SightAids extends DecodeOptions {
  readonly cache?: FeatureCache;
}

/** A data set is one. */
export interface ImageSource {
  readonly name: string;
  readonly image?: (id: string) => Promise<Uint8Array>;
  /** What errors call one of them. */
  readonly nameOf?: (id: string) => string;
}

/** Identifies all that features depend on but the image. Training the decoder does not change it. */
export async function encoderDigest(model: VisionModel): Promise<string> {
  return sha256(JSON.stringify([VERSION, visionOf(model), await weightsHash(encoderOf(model.weights))]));
}

/** One call runs at a time. */
export class Sight {
  /** Least recently used first. */
  private readonly held = new Map<string, ImageFeatures>();
  private encoder?: VisionEncoder;
  private digest?: Promise<string>;

  constructor(
    private readonly gpu: Gpu,
    private readonly model: VisionModel,
    private readonly options: SightAids & EncoderOptions = {},
  ) {}

  /** The features of each image, in order. A text model sees none. */
  async see(ids: readonly string[] | undefined, source: ImageSource): Promise<ImageFeatures[] | undefined> {
    if (!ids?.length || !this.model.architecture.vision) return undefined;
    const seen: ImageFeatures[] = [];
    for (const id of ids) {
      const features = this.held.get(id) ?? { digest: id, data: await this.featuresOf(id, source) };
      this.held.delete(id);
      this.held.set(id, features);
      if (this.held.size * features.data.byteLength > MOST_HELD_BYTES) this.held.delete(this.held.keys().next().value!);
      seen.push(features);
    }
    return seen;
  }

  /** Whether seeing them may take a while. */
  lacks(ids: readonly string[] = []): boolean {
    return this.model.architecture.vision !== undefined && ids.some((id) => !this.held.has(id));
  }

  dispose(): void {
    this.encoder?.dispose();
    this.encoder = undefined;
  }

  private async featuresOf(id: string, source: ImageSource): Promise<Float32Array> {
    const { gpu, model, options } = this;
    const { vision } = visionOf(model);
    const length = vision.imageTokens * model.architecture.width;
    const cache = FILE_ID.test(id) ? options.cache : undefined;
    const encoderKey = cache && (await (this.digest ??= encoderDigest(model)));
    const cached = await cache?.get(id, encoderKey!).catch(() => undefined);
    if (cached?.length === length) return cached;

    const name =
      source.nameOf?.(id) ??
      `${source.name}, ${FILE_ID.test(id) ? 'the image whose SHA-256 begins' : 'image'} ${id.slice(0, 20)}`;
    if (!source.image) throw new InputError(`${name}: the data set does not hold it.`);
    await options.gate?.();
    const image = await decodeImage({ name, bytes: await source.image(id) }, options);
    this.encoder ??= await VisionEncoder.open(gpu, model, options);
    const data = await this.encoder.encode(image);
    if (!data.every(Number.isFinite)) {
      throw new InputError(`${name}: the vision encoder's outputs are not finite numbers. Check the model's weights.`);
    }
    // A full disk costs only the time to encode it again.
    await cache?.put(id, encoderKey!, data).catch(() => undefined);
    return data;
  }
}

/** For a few files. The encoder's memory is given back before this returns. */
export async function seeOnce(
  gpu: Gpu,
  model: VisionModel,
  files: readonly ImageFile[],
  options: SightAids & EncoderOptions = {},
): Promise<ImageFeatures[]> {
  if (files.length === 0) return [];
  visionOf(model);
  const ids = await Promise.all(files.map(({ bytes }) => sha256(bytes)));
  const fileOf = (id: string): ImageFile => files[ids.indexOf(id)];
  const source = {
    name: '',
    image: (id: string) => Promise.resolve(fileOf(id).bytes),
    nameOf: (id: string) => fileOf(id).name,
  };
  const sight = new Sight(gpu, model, options);
  try {
    return (await sight.see(ids, source))!;
  } finally {
    sight.dispose();
  }
}
