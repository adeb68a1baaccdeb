/** One model's episodes, where it was trained with tools or an environment. */
import type { Row } from '../../data/dataset.ts';
import type { TextGenerator } from '../../model/generator.ts';
import type { ImageFeatures } from '../../model/types.ts';
import { playSamples, type ReplyRequest } from '../../runs/generate.ts';
import type { Rollout } from '../../tasks/task.ts';
import type { ShownSample } from './protocol.ts';

/** `onChange` hears how all of them stand, after each turn of any. */
export async function showEpisodes(
  generator: TextGenerator,
  request: ReplyRequest,
  row: Row,
  { images, signal }: { readonly images: readonly ImageFeatures[]; readonly signal: AbortSignal },
  onChange: (samples: readonly ShownSample[]) => void,
): Promise<Rollout[]> {
  const opening = request.opening!.messages;
  const samples = Array.from({ length: request.samples }, (): ShownSample => ({
    text: '',
    answers: [],
    episode: { opening, exchanges: [] },
  }));
  const rollouts = await playSamples(generator, request, {
    images,
    signal,
    onTurn(sample, exchanges) {
      samples[sample] = { ...samples[sample], episode: { opening, exchanges: [...exchanges] } };
      onChange(samples);
    },
  });
  onChange(
    rollouts.map(({ text, truncated, episode }, sample) => ({
      ...{ text, answers: request.task.describe(text, row).answers, verdict: truncated ? 'cut off' : 'valid' },
      episode: { ...samples[sample].episode!, ending: episode?.ending, success: episode?.success },
    })),
  );
  return rollouts;
}
