import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import type { ChatMessage } from '../base/chat.ts';
import { nodeHost } from '../cli/host.ts';
import { openNamed } from '../cli/models.ts';
import { rewardStarter } from '../cli/rewards.ts';
import { Workspace } from '../cli/testing.ts';
import { testGpu } from '../gpu/testing.ts';
import { keepsReference, type TrainConfig } from '../methods/registry.ts';
import type { RewardContext, RewardInputs } from '../rewards/reward.ts';
import type { Rubric, Scores } from '../rewards/score.ts';
import type { TrainingEvent } from '../rl/events.ts';
import { Gate } from '../rl/gate.ts';
import { score, type Hooks } from '../rl/hooks.ts';
import { setUp, type TrainerOptions } from '../rl/set-up.ts';
import { Trainer } from '../rl/trainer.ts';
import type { Group, Metrics, RunPosition } from '../tasks/task.ts';
import type { Episode } from '../tasks/turns/episode.ts';
import { resolveConfig } from './config/resolve.ts';
import type { Host } from './host.ts';
import { assemble } from './language-model.ts';
import { train, type ClientOptions, type TrainOptions, type TrainResult } from './train.ts';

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

/** A line of `rollouts.jsonl`. */
export interface LoggedRollout {
  readonly step: number;
  readonly group: number;
  readonly prompt_ids: number[];
  readonly completion_ids: number[];
  readonly loss_mask: number[];
  readonly allowed_ids?: (number[] | null)[];
  readonly truncated: boolean;
  readonly text: string;
  readonly rewards: Metrics;
  readonly reward: number;
  readonly advantage: number;
  readonly logprobs: number[];
  readonly messages?: ChatMessage[];
  readonly episode?: Episode;
}

/** For a preset: two groups of four a step, and two held-out rows. */
export const SMALL_RUN = {
  num_generations: 4,
  per_device_train_batch_size: 8,
  eval_sample_size: 2,
  num_generations_eval: 2,
  log_completions: true,
} as const;

export type RunOptions = Omit<TrainOptions & ClientOptions, 'output'>;

/** Trains in this process, on Node's host, into folders of the test's own. */
export class RunWorkspace extends Workspace {
  readonly host: Host = { ...nodeHost({ allowRewards: true }), log: () => undefined, onProgress: () => undefined };

  train(run: string, options: RunOptions, host: Partial<Host> = {}): Promise<TrainResult> {
    return train({ ...this.host, ...host }, { ...options, output: this.path(run) });
  }

  /** Aborts the run while it rolls out for the step after `lastStep`. */
  async interrupt(run: string, lastStep: number, options: RunOptions): Promise<void> {
    const [controller, reason] = [new AbortController(), new Error('Interrupted')];
    let done = 0;
    const training = this.train(run, {
      ...options,
      signal: controller.signal,
      onStep: ({ step }) => void (done = step),
      onProgress: ({ phase }) => done === lastStep && phase === 'rolling out' && controller.abort(reason),
    });
    await expect(training).rejects.toBe(reason);
  }

  rollouts(run: string): LoggedRollout[] {
    return this.jsonl<LoggedRollout>(`${run}/rollouts.jsonl`);
  }

  /** In the order of their steps. */
  groups(run: string): LoggedRollout[][] {
    const groups: LoggedRollout[][] = [];
    for (const line of this.rollouts(run)) {
      const [first] = groups.at(-1) ?? [];
      if (first?.step === line.step && first.group === line.group) groups.at(-1)!.push(line);
      else groups.push([line]);
    }
    return groups;
  }

  hasSameAdapter(folder: string, other: string): boolean {
    const [one, two] = [folder, other].map((name) => readFileSync(this.path(`${name}/adapter_model.safetensors`)));
    return one.equals(two);
  }

  expectSameRun(run: string, straight: string): void {
    for (const log of ['metrics.jsonl', 'rollouts.jsonl'])
      expect(this.text(`${run}/${log}`), log).toBe(this.text(`${straight}/${log}`));
    expect(this.hasSameAdapter(`${run}/final`, `${straight}/final`)).toBe(true);
  }
}
