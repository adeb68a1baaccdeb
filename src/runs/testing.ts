import { openNamed } from '../cli/models.ts';
import { rewardStarter } from '../cli/rewards.ts';
import { testGpu } from '../gpu/testing.ts';
import { keepsReference, type TrainConfig } from '../methods/registry.ts';
import type { RewardContext, RewardInputs } from '../rewards/reward.ts';
import type { Rubric, Scores } from '../rewards/score.ts';
import type { TrainingEvent } from '../rl/events.ts';
import { Gate } from '../rl/gate.ts';
import { score, type Hooks } from '../rl/hooks.ts';
import { setUp, type TrainerOptions } from '../rl/set-up.ts';
import { Trainer } from '../rl/trainer.ts';
import type { Group, RunPosition } from '../tasks/task.ts';
import { resolveConfig } from './config/resolve.ts';
import { assemble } from './language-model.ts';

export function configOf(...layers: object[]): TrainConfig {
  return resolveConfig(layers.map((values) => ({ source: 'test', values }))).config;
}

type Inputs = Pick<RewardInputs, 'data' | 'tokenizer'> & Partial<Parameters<typeof assemble>[1]>;

/** The config's task, rewards and hooks, with any JavaScript allowed to run. */
export function assembled(config: TrainConfig, inputs: Inputs): ReturnType<typeof assemble> {
  const startReward = rewardStarter({ allowRewards: true });
  return assemble(config, { openModel: openNamed, judgeKey: () => undefined, startReward, ...inputs });
}

/** Scores a training batch, or with no `position` held-out rows. The rewards have no policy to ask. */
export function scored(
  parts: Rubric & { hooks: Hooks },
  groups: readonly Group[],
  position?: RunPosition,
  context: Partial<RewardContext> = {},
): Promise<Scores> {
  return score(
    { ...parts, context: { requestGpu: testGpu, yield: () => Promise.resolve(), ...context } as RewardContext },
    groups,
    position,
  );
}

export async function testTrainer(
  options: Pick<TrainerOptions, 'model' | 'data'> & Partial<TrainerOptions> & { config: TrainConfig },
): Promise<{ trainer: Trainer; gate: Gate; events: AsyncGenerator<TrainingEvent> }> {
  const { config, model, data } = options;
  const parts = options.task
    ? { config, task: options.task, rewards: {}, hooks: {} }
    : await assembled(config, { data, tokenizer: model.tokenizer });
  const gate = new Gate();
  const run = await setUp({ ...parts, keepsReference: keepsReference(config), requestGpu: testGpu, ...options }, gate);
  const trainer = new Trainer(run, gate);
  return { trainer, gate, events: gate.drive(trainer.events()) };
}
