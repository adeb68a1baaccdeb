/** A run that the studio sets up as usual, and then hands to the PyTorch back end. */
import { loadSplits } from '../../src/cli/datasets.ts';
import { namedGpu } from '../../src/cli/gpu.ts';
import { modelFiles } from '../../src/cli/models.ts';
import type { TrainConfig } from '../../src/config/keys.ts';
import { createMethod } from '../../src/methods/registry.ts';
import type { Policy } from '../../src/model/policy.ts';
import { openModel } from '../../src/model/pretrained.ts';
import type { PretrainedModel } from '../../src/model/types.ts';
import { Gate } from '../../src/rl/gate.ts';
import { Loop } from '../../src/rl/loop.ts';
import { Rollouts } from '../../src/rl/rollouts.ts';
import { setUp, type LoopParts } from '../../src/rl/set-up.ts';
import { readInitialWeights } from '../../src/runs/starting-model.ts';
import { openPyTorchPolicy } from './policy.ts';

export interface PyTorchRun {
  readonly model: PretrainedModel;
  readonly policy: Policy;
  readonly parts: LoopParts;
  readonly loop: Loop;
}

/** The engine only draws the adapter's first values. Dispose of `policy` afterwards. */
export async function pyTorchRun(config: TrainConfig): Promise<PyTorchRun> {
  const { model_name_or_path: name, init_weights_from: from } = config;
  const [data, model] = [await loadSplits(config), await openModel(modelFiles(name))];
  const initialWeights = from ? await readInitialWeights(modelFiles(from), model, config) : undefined;
  const method = await createMethod(config, { data, tokenizer: model.tokenizer });
  const [gpu, gate] = [await namedGpu(), new Gate()];
  const own = await setUp({ gpu, config, model, data, method, initialWeights }, gate);
  const weights = await own.policy.trainedWeights();
  own.policy.dispose();
  gpu.destroy();
  const policy = await openPyTorchPolicy(model, {
    lora: weights.lora,
    seed: config.seed,
    workload: { sequenceLength: own.policy.plan.sequenceLength, rollouts: 1, trainingTokens: 1 },
  });
  await policy.load(weights.tensors);
  const parts = {
    ...own,
    policy,
    rollouts: new Rollouts(policy, model.tokenizer, own.sight, config, own.rollouts.grammar),
  };
  return { model, policy, parts, loop: new Loop(parts, gate) };
}
