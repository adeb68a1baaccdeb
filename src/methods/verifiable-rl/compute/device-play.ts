/**
 * For many slots: the device plays the episodes and the rollouts itself, from the block's random numbers, and the host
 * reads back the actions and the logits once. Nothing on the host knows yet when an episode stopped, so every stage
 * gets its rollouts, and those that were never reached are dropped afterwards.
 */
import * as tf from '@tensorflow/tfjs';
import { batchesOf, indices } from '../../../base/lists.ts';
import { maskOf } from '../cases.ts';
import { policyOf, sigmoid } from '../distribution.ts';
import type { Walk } from '../walk.ts';
import type { Block, Experience } from './block.ts';
import { MOST_ELEMENTS, type Device } from './device.ts';
import { BARRED } from './optimiser.ts';
import { policiesAt } from './prediction.ts';

/** The rules, for many games at once. Masks are [games, slots], and actions are [games, 1]. */
class Moves {
  private readonly ones: tf.Tensor;
  private readonly cumulative: tf.Tensor;
  private readonly barring: tf.Tensor;

  constructor(
    private readonly device: Device,
    private readonly slotCount: number,
    masksRevealed: boolean,
  ) {
    const actions = indices(slotCount + 1);
    this.ones = tf.ones([1, actions.length]);
    this.cumulative = tf.tensor2d(actions.map((from) => actions.map((to) => Number(from <= to))));
    this.barring = tf.tensor2d(
      indices(slotCount).map((slot) => actions.map((action) => (masksRevealed && action === slot ? BARRED : 0))),
    );
  }

  /** What to add to the logits. */
  barred(masks: tf.Tensor): tf.Tensor {
    return this.device.product(masks, this.barring);
  }

  /** The action at each draw along the softmax's cumulative sum. Products stand in for slow broadcasts. */
  drawn(logits: tf.Tensor, draws: tf.Tensor): tf.Tensor {
    const { device, ones, slotCount } = this;
    const weights = tf.exp(tf.sub(logits, device.product(tf.max(logits, 1, true), ones)));
    const running = device.product(weights, this.cumulative);
    const marks = device.product(tf.mul(draws, tf.slice(running, [0, slotCount])), ones);
    const beyond = device.product(tf.step(tf.sub(running, marks)), ones, { transposeB: true });
    return tf.sub(slotCount + 1, tf.maximum(beyond, 1));
  }

  /** A game that has stopped stays stopped. */
  unlessStopped(actions: tf.Tensor, before: tf.Tensor | undefined): tf.Tensor {
    return before ? tf.where(tf.equal(before, this.slotCount), before, actions) : actions;
  }

  /** STOP is outside the one-hot's depth, so it reveals nothing. */
  reveal(masks: tf.Tensor, actions: tf.Tensor): tf.Tensor {
    const slots = tf.cast(tf.reshape(actions, [-1]), 'int32');
    return tf.maximum(masks, tf.oneHot(slots, this.slotCount, 1, 0, 'float32'));
  }
}

function column(values: readonly number[] | Float32Array): tf.Tensor {
  return tf.tensor2d(Float32Array.from(values), [values.length, 1]);
}

/**
 * Gives, for consecutive episodes, their actions [episodes, steps], both networks' logits at each stage
 * [episodes * stages, actions + 1], and each rollout's later actions and last logit [rollouts, depth].
 */
function playEpisodes(block: Block, moves: Moves, episodes: readonly number[], played?: readonly Walk[]): tf.Tensor[] {
  const { slotCount, steps, rolloutsPerEpisode } = block;
  const { config } = block.players;
  const singles = block.singles(episodes.map((episode) => block.rows[episode]));
  const [policy, classifier] = [block.players.policy, block.players.classifier].map((network) =>
    network.byMask(singles, slotCount),
  );

  const stages: tf.Tensor[] = [tf.zeros([episodes.length, slotCount])];
  const taken: tf.Tensor[] = [];
  const choose = (step: number): tf.Tensor => {
    if (played) return column(episodes.map((episode) => played[episode].queries.at(step) ?? slotCount));
    const places = episodes.map((episode) => episode * steps + step);
    const explores = tf.cast(column(places.map((at) => Number(block.coins[at] < config.eps))), 'bool');
    const barred = moves.barred(stages[step]);
    const best = tf.reshape(tf.cast(tf.argMax(tf.add(policy(stages[step]), barred), 1), 'float32'), [-1, 1]);
    const any = moves.drawn(barred, column(places.map((at) => block.picks[at])));
    return moves.unlessStopped(tf.where(explores, any, best), taken.at(-1));
  };
  for (let step = 0; step < steps; step++) {
    taken.push(choose(step));
    stages.push(moves.reveal(stages[step], taken[step]));
  }
  const roots = tf.reshape(tf.concat(stages, 1), [-1, slotCount]);

  const perRoot = slotCount * config.n_rollouts;
  const rollouts = indices(episodes.length * rolloutsPerEpisode);
  const firsts = column(rollouts.map((rollout) => Math.floor((rollout % perRoot) / config.n_rollouts)));
  const copies = tf.reshape(block.players.policy.device.repeated(roots, perRoot, 1), [-1, slotCount]);
  let masks = moves.reveal(copies, firsts);
  const trace: tf.Tensor[] = [];
  for (const draws of block.draws) {
    const before = masks;
    const own = draws.subarray(episodes[0] * rolloutsPerEpisode).subarray(0, rollouts.length);
    const actions = tf.tidy(() =>
      moves.unlessStopped(moves.drawn(tf.add(policy(before), moves.barred(before)), column(own)), trace.at(-1)),
    );
    trace.push(actions);
    masks = tf.tidy(() => moves.reveal(before, actions));
    before.dispose();
  }
  return [
    tf.concat(taken, 1),
    tf.concat([policy(roots), classifier(roots)], 1),
    tf.concat([...trace, classifier(masks)], 1),
  ];
}

/** A supervisor cannot run on the device. With one, the host plays the episodes, at a read-back a step. */
export async function playOnDevice(block: Block): Promise<Experience> {
  const { rows, slotCount, steps, depth } = block;
  const { policy, cases, config, advice } = block.players;
  const played = advice && (await block.play((states) => policiesAt(policy, cases, states, config)));
  const widest = Math.max(slotCount + 1, config.policy_hidden, config.clf_hidden);
  const [taken, logits, traces] = await policy.device.read(() => {
    const moves = new Moves(policy.device, slotCount, config.mask_revealed);
    const pieces = batchesOf(indices(rows.length), Math.ceil(MOST_ELEMENTS / (block.rolloutsPerEpisode * widest))).map(
      (episodes) => tf.tidy(() => playEpisodes(block, moves, episodes, played)),
    );
    return pieces[0].map((_, part) => tf.concat(pieces.map((piece) => piece[part])));
  });

  const walks = rows.map((row, episode): Walk => {
    const queries = [...taken.subarray(episode * steps, (episode + 1) * steps)].filter((action) => action < slotCount);
    return { row, mask: maskOf(queries), queries, stopped: queries.length < steps };
  });
  const logitsAt = (episode: number, stage: number): Float32Array =>
    logits.subarray((episode * (steps + 1) + stage) * (slotCount + 2));
  return block.experience(walks, {
    policy: (episode, stage, mask) => policyOf(logitsAt(episode, stage).subarray(0, slotCount + 1), mask, config),
    probability: (episode, stage) => sigmoid(logitsAt(episode, stage)[slotCount + 1]),
    action: (_episode, rollout, _mask, reached) => traces[rollout * depth + reached - 1],
    outcome: (_, rollout) => sigmoid(traces[(rollout + 1) * depth - 1]),
  });
}
