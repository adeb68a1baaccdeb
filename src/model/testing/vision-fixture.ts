/** The small Idefics3 model that python/make_vision_fixture.py made, and what PyTorch computed on it. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { jpegWasm } from '../../cli/images.ts';
import type { Gpu } from '../../gpu/device.ts';
import type { PretrainedModel, PromptMessage } from '../types.ts';
import type { ImageFile } from '../vision/decode.ts';
import { seeOnce } from '../vision/sight.ts';
import type { Scored, WeightedSequence } from './engine-scores.ts';
import { fixtureJson, FIXTURES } from './folders.ts';

export interface ImageSequence extends WeightedSequence {
  readonly messages: readonly PromptMessage[];
  readonly images: readonly string[];
}

interface VisionScores extends Record<'full' | 'lora', Omit<Scored, 'gradients'>> {
  readonly temperature: number;
  /** Two completions for each of: one image; another, with the same ids; the first again; two images; none. */
  readonly sequences: readonly ImageSequence[];
}

export const VISION_SCORES = fixtureJson<VisionScores>('idefics3/scores.json');

export function imagePath(name: string): string {
  return join(FIXTURES, 'idefics3/images', name);
}

export function fixtureImage(name: string): ImageFile {
  return { name, bytes: readFileSync(imagePath(name)) };
}

/** The fixture's sequences, with the features that our own encoder gives their images. */
export async function encodedSequences(gpu: Gpu, model: PretrainedModel): Promise<ImageSequence[]> {
  const { sequences } = VISION_SCORES;
  const files = sequences.flatMap(({ images }) => images.map(fixtureImage));
  const features = await seeOnce(gpu, model, files, { jpegWasm });
  return sequences.map((sequence) => ({ ...sequence, features: features.splice(0, sequence.images.length) }));
}
