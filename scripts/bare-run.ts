/** A language model's run with no store, for scripts that measure one. */
import { nodeHost } from '../src/cli/host.ts';
import { openNamed } from '../src/cli/models.ts';
import { Gpu } from '../src/gpu/device.ts';
import type { TrainConfig } from '../src/methods/registry.ts';
import { Gate } from '../src/rl/gate.ts';
import { Trainer } from '../src/rl/trainer.ts';
import type { Host } from '../src/runs/host.ts';
import { setUpLanguageModel } from '../src/runs/language-model.ts';

export async function bareRun(config: TrainConfig, changes: Partial<Host> = {}): Promise<Trainer> {
  const [host, gate] = [{ ...nodeHost(), ...changes }, new Gate()];
  let gpu: Gpu | undefined;
  const inputs = { ...host, gate, openModel: openNamed, requestGpu: async () => (gpu ??= await host.requestGpu()) };
  return new Trainer((await setUpLanguageModel(config, inputs, { paths: config })).run, gate);
}
