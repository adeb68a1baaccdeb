/** A frozen model beside the policy: it gives the probability of text that it is shown, and can write some. */
import type { Gpu } from '../../gpu/device.ts';
import { sureBudget } from '../../model/engine/budget.ts';
import { checkGeneratorFits, TextGenerator } from '../../model/generator.ts';
import type { Architecture, LoadedModel } from '../../model/types.ts';

/** What a model's name means on this host. `check` may refuse it before its weights are downloaded. */
export type OpenModel = (
  name: string,
  options: { check?: (architecture: Architecture) => void },
) => Promise<LoadedModel>;

/** Gives the model on a GPU. It is loaded once for each, and goes with it. */
export type ReaderOn = (gpu: Gpu) => Promise<TextGenerator>;

/** Refuses a model that does not fit `memoryGib` before its weights are downloaded. */
export async function openReader(
  open: OpenModel,
  name: string,
  memoryGib: number | null,
  sequenceLength: number,
): Promise<ReaderOn> {
  const budgetBytes = sureBudget(memoryGib);
  const model = await open(name, { check: (architecture) => checkGeneratorFits(architecture, budgetBytes) });
  // Refuses a model that has no chat template.
  model.base.tokenizer.chatText([{ role: 'user', content: '' }]);
  const loaded = new WeakMap<Gpu, TextGenerator>();
  return async (gpu) => {
    if (!loaded.has(gpu))
      loaded.set(gpu, await TextGenerator.create(gpu, model, { budgetBytes, sequenceLength, rollouts: 1 }));
    return loaded.get(gpu)!;
  };
}
