/** The RL loop, an update at a time: play a block of episodes, remember it, train the policy, train the classifier. */
import * as tf from '@tensorflow/tfjs';
import type { Random } from '../../../base/random.ts';
import type { HostTensor } from '../../../model/types.ts';
import { stateVectors, type LabelledCases } from '../cases.ts';
import type { VerifiableRLConfig } from '../config.ts';
import { indices } from '../masks.ts';
import { batchesOf, Replay, type Example } from '../replay.ts';
import { updatesPerPass } from '../schedule.ts';
import { stream } from '../streams.ts';
import { adviceOf, type ActionSupervisor } from '../supervisor.ts';
import { actionValues, advantagesOf, policyTarget } from '../targets.ts';
import type { Metrics } from '../types.ts';
import { freshWeights, widthsOf, type Fitted } from '../weights.ts';
import { Block, type Experience, type Players } from './block.ts';
import { playOnDevice } from './device-play.ts';
import type { Device } from './device.ts';
import { Learner, type LearnerState, type Slope } from './learner.ts';
import { classifierSlope, policySlope } from './losses.ts';
import { isTableSmaller, playFromTable } from './mask-table.ts';
import { Network } from './network.ts';
import { updateMetrics } from './update-metrics.ts';

export interface Task {
  readonly cases: LabelledCases;
  readonly config: VerifiableRLConfig;
  readonly seed: number;
  readonly supervisor?: ActionSupervisor;
}

/** With the task, all that an exact resume needs: the count of updates fixes the cursor and every random draw. */
export interface TrainerState {
  readonly updates: number;
  readonly policy: LearnerState;
  readonly classifier: LearnerState;
  /** The weights of the classifier that scores rollouts. */
  readonly target: Float32Array;
  readonly policyReplay: HostTensor;
  readonly classifierReplay: HostTensor;
}

const NO_TARGET: readonly number[] = [];

export class Trainer {
  updates: number;
  private readonly policy: Learner;
  private readonly classifier: Learner;
  private readonly target: Network | undefined;
  private readonly players: Players;
  private readonly policyReplay: Replay;
  private readonly classifierReplay: Replay;
  private order?: { readonly pass: number; readonly rows: readonly number[] };

  /** `start` is a pretrained classifier, or where an earlier trainer stopped. */
  constructor(
    private readonly device: Device,
    private readonly task: Task,
    start?: Float32Array | TrainerState,
  ) {
    const { cases, config, seed, supervisor } = task;
    const widths = widthsOf(cases.layout, config);
    const slotCount = cases.layout.names.length;
    const [saved, given] = start && 'updates' in start ? [start, start.target] : [undefined, start];
    const first = given ?? freshWeights(widths.classifier, stream(seed, 'classifier weights'));
    this.updates = saved?.updates ?? 0;
    this.policyReplay = new Replay(config.policy_replay_max, slotCount, slotCount + 1);
    this.classifierReplay = new Replay(config.clf_replay_max, slotCount, 0);
    if (saved) {
      this.policyReplay.restore(saved.policyReplay.data);
      this.classifierReplay.restore(saved.classifierReplay.data);
    }
    const policy = saved?.policy ?? freshWeights(widths.policy, stream(seed, 'policy weights'));
    this.policy = new Learner(device, widths.policy, policy);
    this.classifier = new Learner(device, widths.classifier, saved?.classifier ?? first);
    this.target = config.clf_target_update_every > 0 ? new Network(device, widths.classifier, first) : undefined;
    this.players = {
      cases,
      config,
      policy: this.policy.network,
      classifier: this.target ?? this.classifier.network,
      advice: adviceOf(supervisor, cases, config),
    };
  }

  /** `pace` multiplies both learning rates. If the supervisor throws, nothing has changed. */
  async update(pace = 1): Promise<Metrics> {
    const { cases, config, seed } = this.task;
    const experience = await this.play();
    const examples = experience.roots.map((root): Example => {
      const values = actionValues(root, cases.labels[root.row], cases.layout.costs, config);
      const target = config.expected_return ? advantagesOf(values, config) : policyTarget(values, config);
      return { row: root.row, mask: root.mask, target: target.map(Math.fround) };
    });
    this.policyReplay.add(examples);
    this.classifierReplay.add(
      experience.roots.flatMap(({ row, rollouts }) => rollouts.map(({ mask }) => ({ row, mask, target: NO_TARGET }))),
    );

    const update = ++this.updates;
    const random = stream(seed, 'replay', update);
    const forPolicy = this.batches(this.policyReplay.draw(config.policy_sample, random), config.policy_batch, random);
    for (const batch of forPolicy) this.step(this.policy, batch, policySlope(batch, config), pace * config.policy_lr);
    if (update >= config.freeze_clf_updates) {
      const batches = this.batches(this.classifierReplay.draw(config.clf_sample, random), config.clf_batch, random);
      for (const batch of batches)
        this.step(this.classifier, batch, classifierSlope(batch, cases.labels), pace * config.clf_lr);
    }
    if (this.target && update % config.clf_target_update_every === 0) {
      this.target.replaceWeights(this.device.run(() => tf.clone(this.classifier.network.weights)));
    }
    return updateMetrics(experience, examples, this.task);
  }

  async fitted(): Promise<Fitted> {
    const { cases, config } = this.task;
    const [policy, classifier] = [await this.policy.state(), await this.classifier.state()];
    return { layout: cases.layout, config, policy: policy.weights, classifier: classifier.weights };
  }

  async state(): Promise<TrainerState> {
    const [target] = await this.device.read(() => [this.players.classifier.weights]);
    return {
      updates: this.updates,
      policy: await this.policy.state(),
      classifier: await this.classifier.state(),
      target,
      policyReplay: this.policyReplay.toTensor(),
      classifierReplay: this.classifierReplay.toTensor(),
    };
  }

  dispose(): void {
    for (const owner of [this.policy, this.classifier, this.target]) owner?.dispose();
  }

  private async play(): Promise<Experience> {
    const { cases, config, seed } = this.task;
    const perPass = updatesPerPass(cases.count, config);
    const pass = Math.floor(this.updates / perPass);
    if (this.order?.pass !== pass)
      this.order = { pass, rows: stream(seed, 'order', pass).shuffled(indices(cases.count)) };
    const start = (this.updates % perPass) * config.update_every;
    const rows = this.order.rows.slice(start, start + config.update_every);
    if (rows.length === 0) return { episodes: [], roots: [] };
    const block = new Block(this.players, rows, seed, this.updates);
    return isTableSmaller(block) ? playFromTable(block) : playOnDevice(block);
  }

  private batches(examples: readonly Example[], size: number, random: Random): Example[][] {
    return indices(this.task.config.train_epochs).flatMap(() => batchesOf(random.shuffled(examples), size));
  }

  private step(learner: Learner, batch: readonly Example[], slope: Slope, rate: number): void {
    const { cases, config } = this.task;
    learner.step(stateVectors(cases, batch, config), slope, { rate, clip: config.grad_clip });
  }
}
