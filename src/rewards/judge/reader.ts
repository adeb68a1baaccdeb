/** A frozen model beside the policy: it gives the probability of text that it is shown, and can write some. */
import type { Gpu } from '../../gpu/device.ts';
import { checkGeneratorFits, TextGenerator } from '../../model/generator.ts';
import type { Sequence, TokenScores } from '../../model/policy.ts';
import type { Architecture, LoadedModel } from '../../model/types.ts';

export interface Reader extends Pick<TextGenerator, 'tokenizer' | 'generate'> {
  readonly maxTokens: number;
  logprobs(sequences: readonly Sequence[], temperature?: number): Promise<TokenScores[]>;
}

/** What a model's name means on this host. `check` may refuse it before its weights are downloaded. */
export type OpenModel = (
  name: string,
  options: { check?: (architecture: Architecture) => void },
) => Promise<LoadedModel>;

/** Gives the model on a GPU. It is loaded once for each, and goes with it. */
export type ReaderOn = (gpu: Gpu) => Promise<Reader>;

/** Refuses a model that does not fit `budgetBytes` before its weights are downloaded. */
export async function openReader(
  open: OpenModel,
  name: string,
  limits: { budgetBytes: number; sequenceLength: number },
): Promise<ReaderOn> {
  const model = await open(name, { check: (architecture) => checkGeneratorFits(architecture, limits.budgetBytes) });
  const { tokenizer } = model.base;
  // Refuses a model that has no chat template.
  tokenizer.chatText([{ role: 'user', content: '' }]);
  const loaded = new WeakMap<Gpu, Reader>();
  return async (gpu) => {
    if (!loaded.has(gpu)) {
      const generator = await TextGenerator.create(gpu, model, { ...limits, rollouts: 1 });
      loaded.set(gpu, {
        tokenizer,
        maxTokens: generator.plan.sequenceLength,
        generate: (requests, options) => generator.generate(requests, options),
        logprobs: (sequences, temperature) => generator.logprobs(sequences, { temperature }),
      });
    }
    return loaded.get(gpu)!;
  };
}
