/** What a run sees: the images of its rows, as the decoder's features. A text model sees none. */
import type { Row, Splits } from '../data/dataset.ts';
import type { Gpu } from '../gpu/device.ts';
import type { Sequence } from '../model/policy.ts';
import type { PretrainedModel } from '../model/types.ts';
import { encoderBytes } from '../model/vision/encoder.ts';
import { Sight, type SightAids } from '../model/vision/sight.ts';
import type { Prompt } from './prompts.ts';

/** A sequence as it is kept, with ids in place of its images' features. */
export interface WithImageIds {
  readonly imageIds?: readonly string[];
}

export class RunSight {
  /** Of GPU memory, which the encoder takes when it is first needed. */
  readonly bytes: number;
  readonly notice?: string;
  private readonly sight?: Sight;

  constructor(
    gpu: Gpu | undefined,
    model: PretrainedModel,
    private readonly data: Splits,
    options: SightAids & { readonly budgetBytes: number; readonly gate: () => Promise<void> },
    private readonly onProgress: (done: number, total: number) => void,
  ) {
    const hasImages = (data.train.image ?? data.heldOut.image) !== undefined;
    this.sight = gpu && new Sight(gpu, model, options);
    this.bytes = hasImages && model.architecture.vision ? encoderBytes(model) : 0;
    if (hasImages && !model.architecture.vision) {
      this.notice = `${model.files.name} reads text only, so it does not see the images of ${data.train.name}.`;
    }
  }

  /** Of each, in order. */
  async ofRows(rows: readonly Pick<Row, 'images'>[], split: keyof Splits): Promise<Sequence['images'][]> {
    const seen: Sequence['images'][] = [];
    for (const { images } of rows) {
      if (this.sight?.lacks(images)) this.onProgress(seen.length, rows.length);
      seen.push(await this.sight?.see(images, this.data[split]));
    }
    return seen;
  }

  /** Training sequences, with their features. */
  async shown<Each extends Sequence & WithImageIds>(sequences: readonly Each[]): Promise<Each[]> {
    const seen = await this.ofRows(
      sequences.map(({ imageIds }) => ({ images: imageIds })),
      'train',
    );
    return sequences.map((sequence, index) => (seen[index] ? { ...sequence, images: seen[index] } : sequence));
  }

  dispose(): void {
    this.sight?.dispose();
  }
}

/**
 * The control for whether a model looks: each prompt with the images of the next one that has as many, and others. They come
 * from the same source, so that they are of a kind that the question could be about.
 */
export function withShuffledImages(prompts: readonly Prompt[]): Prompt[] {
  return prompts.map((prompt, index) => {
    const { images = [], source } = prompt.row;
    for (let ahead = 1; ahead < prompts.length && images.length > 0; ahead++) {
      const { images: other, source: its } = prompts[(index + ahead) % prompts.length].row;
      if (its === source && other?.length === images.length && other[0] !== images[0])
        return { ...prompt, row: { ...prompt.row, images: other } };
    }
    return prompt;
  });
}
