/** The RL loop, an update at a time: play a block of episodes, remember it, train the policy, train the classifier. */
import * as tf from '@tensorflow/tfjs';
import { batchesOf, indices } from '../../../base/lists.ts';
import type { Random } from '../../../base/random.ts';
import { mean, sum } from '../../../base/statistics.ts';
import type { HostTensor } from '../../../model/types.ts';
import type { Metrics } from '../../../tasks/task.ts';
import { costOf, slotsIn, stateVectors, type LabelledCases } from '../cases.ts';
import { updatesPerPass, type VerifiableRLConfig } from '../config.ts';
import { Replay, type Example } from '../replay.ts';
import { stream } from '../streams.ts';
import { adviceOf, type ActionSupervisor } from '../supervisor.ts';
import { actionValues, advantagesOf, policyTarget, terminalReward } from '../targets.ts';
import { freshWeights, widthsOf, type Fitted } from '../weights.ts';
import { Block, type Experience, type Players } from './block.ts';
import { playOnDevice } from './device-play.ts';
import type { Device } from './device.ts';
import { isTableSmaller, playFromTable } from './mask-table.ts';
import { Network } from './network.ts';
import { classifierGradient, Optimiser, policyGradient, type LossGradient, type OptimiserState } from './optimiser.ts';

export interface PolicyProblem {
  readonly cases: LabelledCases;
  readonly config: VerifiableRLConfig;
  readonly seed: number;
  readonly supervisor?: ActionSupervisor;
}

/** With the problem, all that an exact resume needs: the count of updates fixes the cursor and every random draw. */
export interface PolicyTrainerState {
  readonly updates: number;
  readonly policy: OptimiserState;
  readonly classifier: OptimiserState;
  /** The weights of the classifier that scores rollouts. */
  readonly target: Float32Array;
  readonly policyReplay: HostTensor;
  readonly classifierReplay: HostTensor;
}

const NO_TARGET: readonly number[] = [];

export class PolicyTrainer {
  updates: number;
  private readonly policy: Optimiser;
  private readonly classifier: Optimiser;
  private readonly target: Network | undefined;
  private readonly players: Players;
  private readonly policyReplay: Replay;
  private readonly classifierReplay: Replay;
  private order?: { readonly pass: number; readonly rows: readonly number[] };

  /** `start` is a pretrained classifier, or where an earlier trainer stopped. */
  constructor(
    private readonly device: Device,
    private readonly problem: PolicyProblem,
    start?: Float32Array | PolicyTrainerState,
  ) {
    const { cases, config, seed, supervisor } = problem;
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
    this.policy = new Optimiser(device, widths.policy, policy);
    this.classifier = new Optimiser(device, widths.classifier, saved?.classifier ?? first);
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
    const { cases, config, seed } = this.problem;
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
    for (const batch of forPolicy)
      this.step(this.policy, batch, policyGradient(batch, config), pace * config.policy_lr);
    if (update >= config.freeze_clf_updates) {
      const batches = this.batches(this.classifierReplay.draw(config.clf_sample, random), config.clf_batch, random);
      for (const batch of batches)
        this.step(this.classifier, batch, classifierGradient(batch, cases.labels), pace * config.clf_lr);
    }
    if (this.target && update % config.clf_target_update_every === 0) {
      this.target.replaceWeights(this.device.run(() => tf.clone(this.classifier.network.weights)));
    }
    return updateMetrics(experience, examples, this.problem);
  }

  async fitted(): Promise<Fitted> {
    const { cases, config } = this.problem;
    const [policy, classifier] = [await this.policy.state(), await this.classifier.state()];
    return { layout: cases.layout, config, policy: policy.weights, classifier: classifier.weights };
  }

  async state(): Promise<PolicyTrainerState> {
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
    const { cases, config, seed } = this.problem;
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
    return indices(this.problem.config.train_epochs).flatMap(() => batchesOf(random.shuffled(examples), size));
  }

  private step(optimiser: Optimiser, batch: readonly Example[], lossGradient: LossGradient, rate: number): void {
    const { cases, config } = this.problem;
    optimiser.step(stateVectors(cases, batch, config), lossGradient, { rate, clip: config.grad_clip });
  }
}

const ln = (probability: number): number => Math.log(probability + 1e-8);

/** A measure with nothing to average is NaN. */
function updateMetrics(
  { episodes, roots }: Experience,
  examples: readonly Example[],
  { cases, config }: { readonly cases: LabelledCases; readonly config: VerifiableRLConfig },
): Metrics {
  const { labels, layout } = cases;
  const policyLosses = roots.map(({ policy }, index) => {
    const { target } = examples[index];
    const terms = policy.map((share, action) =>
      config.expected_return ? share * (ln(share) - target[action]) : -target[action] * ln(share),
    );
    return sum(terms);
  });
  const classifierLosses = roots.flatMap(({ row, rollouts }) =>
    rollouts.map(({ probability }) => -ln(labels[row] === 1 ? probability : 1 - probability)),
  );
  const rewards = episodes.map(({ row, mask, queries, probability }) => {
    const repeats = queries.length - slotsIn(mask).length;
    const penalties = config.step_penalty * queries.length + config.repeat_penalty * repeats;
    const paid = config.slot_costs ? costOf(mask, layout.costs) : 0;
    return terminalReward(probability, labels[row], config) + penalties - paid;
  });
  return {
    reward: mean(rewards),
    mean_cost: mean(episodes.map(({ mask }) => costOf(mask, layout.costs))),
    mean_slots: mean(episodes.map(({ mask }) => slotsIn(mask).length)),
    policy_loss: mean(policyLosses),
    classifier_loss: mean(classifierLosses),
    entropy: mean(roots.map(({ policy }) => -sum(policy.map((share) => share * ln(share))))),
  };
}
