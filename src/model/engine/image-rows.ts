/**
 * How images reach the decoder. For the length of one call, every row of every distinct image has an id of its own,
 * far above the vocabulary, in place of its placeholder. The prefix tree and the KV pool then tell images apart, and
 * share equal ones, just as they do with text. The embedding and its gradient pass over such ids.
 */
import { InputError } from '../../base/errors.ts';
import type { Architecture, ImageFeatures } from '../types.ts';

export interface Prompt {
  /** At least one token. */
  readonly promptIds: readonly number[];
  /** One for each run of image placeholders in the prompt, in order. */
  readonly images?: readonly ImageFeatures[];
}

/** Neighbouring rows of one image, which take the place of the embeddings from token `start` on. */
export interface FeatureRun {
  readonly start: number;
  readonly data: Float32Array;
}

const FIRST_ID = 2 ** 30;

export class ImageRows {
  private placed: Float32Array[] = [];
  private readonly tokens: number;
  private readonly placeholder: number;

  constructor(private readonly architecture: Architecture) {
    this.tokens = architecture.vision?.imageTokens ?? 0;
    this.placeholder = architecture.vision?.imageTokenId ?? -1;
  }

  /** The prompts, with their images' own ids. Those of any earlier call are forgotten. */
  place<Given extends Prompt>(prompts: readonly Given[]): Given[] {
    const firstIds = new Map<string, number>();
    this.placed = [];
    return prompts.map((prompt) => {
      const { images = [] } = prompt;
      const starts = this.placeholderRuns(prompt.promptIds);
      this.check(images, starts.length);
      if (images.length === 0) return prompt;
      const promptIds = [...prompt.promptIds];
      for (const [index, { digest, data }] of images.entries()) {
        const firstId = firstIds.get(digest) ?? FIRST_ID + (this.placed.push(data) - 1) * this.tokens;
        firstIds.set(digest, firstId);
        for (let row = 0; row < this.tokens; row++) promptIds[starts[index] + row] = firstId + row;
      }
      return { ...prompt, promptIds };
    });
  }

  /** The id in the vocabulary that a placed id stands for. */
  tokenOf(id: number): number {
    return this.isRow(id) ? this.placeholder : id;
  }

  /** A batch may start or end inside an image. */
  runsIn(ids: readonly number[]): FeatureRun[] {
    const { width } = this.architecture;
    const runs: FeatureRun[] = [];
    for (let start = 0, length = 1; start < ids.length; start += length, length = 1) {
      if (!this.isRow(ids[start])) continue;
      const row = (ids[start] - FIRST_ID) % this.tokens;
      while (row + length < this.tokens && ids[start + length] === ids[start] + length) length++;
      const image = this.placed[Math.floor((ids[start] - FIRST_ID) / this.tokens)];
      runs.push({ start, data: image.subarray(row * width, (row + length) * width) });
    }
    return runs;
  }

  private isRow(id: number): boolean {
    return id >= FIRST_ID && id < FIRST_ID + this.placed.length * this.tokens;
  }

  /** Where each whole run starts. A placeholder on its own, which a model may write, is an ordinary token. */
  private placeholderRuns(ids: readonly number[]): number[] {
    const starts: number[] = [];
    let length = 0;
    for (const [index, id] of ids.entries()) {
      length = id === this.placeholder ? length + 1 : 0;
      if (length === 0 || length < this.tokens) continue;
      starts.push(index + 1 - length);
      length = 0;
    }
    return starts;
  }

  private check(images: readonly ImageFeatures[], places: number): void {
    const { vision, width } = this.architecture;
    if (images.length > 0 && !vision)
      throw new InputError('A prompt came with images, but this model reads text only.');
    if (images.length !== places) {
      throw new InputError(`A prompt has places for ${places} image(s), but came with ${images.length}.`);
    }
    const misfit = images.find(({ data }) => data.length !== this.tokens * width);
    if (misfit) {
      throw new InputError(
        `An image has ${misfit.data.length} features, and this model reads ${this.tokens} x ${width}. Encode it with this model.`,
      );
    }
  }
}
