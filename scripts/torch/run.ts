/** A run that the studio sets up as usual, and then hands to the twin. */
import { loadSplits } from '../../src/cli/datasets.ts';
import { namedGpu } from '../../src/cli/gpu.ts';
import { modelFiles } from '../../src/cli/models.ts';
import type { TrainConfig } from '../../src/config/keys.ts';
import { createMethod } from '../../src/methods/registry.ts';
import { openModel } from '../../src/model/pretrained.ts';
import type { PretrainedModel } from '../../src/model/types.ts';
import { Gate } from '../../src/rl/gate.ts';
import { Loop } from '../../src/rl/loop.ts';
import { Rollouts } from '../../src/rl/rollouts.ts';
import { setUp, type LoopParts } from '../../src/rl/set-up.ts';
import { readInitialWeights } from '../../src/runs/starting-model.ts';
import { Twin } from './twin.ts';

export interface TwinRun {
  readonly model: PretrainedModel;
  readonly twin: Twin;
  readonly parts: LoopParts;
  readonly loop: Loop;
}

/** The engine only draws the adapter's first values. Dispose of `twin` afterwards. */
export async function twinRun(config: TrainConfig): Promise<TwinRun> {
  const { model_name_or_path: name, init_weights_from: from } = config;
  const [data, model] = [await loadSplits(config), await openModel(modelFiles(name))];
  const initialWeights = from ? await readInitialWeights(modelFiles(from), model, config) : undefined;
  const method = await createMethod(config, { data, tokenizer: model.tokenizer });
  const [gpu, gate] = [await namedGpu(), new Gate()];
  const own = await setUp({ gpu, config, model, data, method, initialWeights }, gate);
  const weights = await own.policy.trainedWeights();
  own.policy.dispose();
  gpu.destroy();
  const twin = await Twin.open(name, weights);
  const parts = {
    ...own,
    policy: twin,
    rollouts: new Rollouts(twin, model.tokenizer, own.sight, config, own.rollouts.grammar),
  };
  return { model, twin, parts, loop: new Loop(parts, gate) };
}
