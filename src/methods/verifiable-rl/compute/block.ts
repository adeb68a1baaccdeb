/** The episodes between two updates. The networks stand still meanwhile, so they can all be played at once. */
import { indices } from '../../../base/lists.ts';
import { maskOf, stateVectors, type Cases, type Mask } from '../cases.ts';
import type { VerifiableRLConfig } from '../config.ts';
import { allowedSlots, drawn, evenWeights, likeliest } from '../distribution.ts';
import { stream, uniforms } from '../streams.ts';
import type { Advice } from '../supervisor.ts';
import { rollOut, type RolloutEnd, type Root } from '../targets.ts';
import { startOf, walkOn, type Walk, type Walker } from '../walk.ts';
import type { Network } from './network.ts';

export interface Players {
  readonly cases: Cases;
  readonly config: VerifiableRLConfig;
  readonly policy: Network;
  /** The one that scores rollouts. */
  readonly classifier: Network;
  readonly advice?: Advice;
}

export interface Experience {
  /** With the rollout classifier's probability at the end. */
  readonly episodes: readonly (Walk & { readonly probability: number })[];
  readonly roots: readonly Root[];
}

/**
 * Every random number is drawn beforehand, for each episode that could run and each rollout that could follow, so the
 * host and the device play the same game. A *stage* is the number of queries that an episode has made.
 */
export class Block {
  readonly slotCount: number;
  /** The most queries in an episode. */
  readonly steps: number;
  /** The most queries in a rollout. */
  readonly depth: number;
  /** [episodes, steps]: whether to explore, and how. */
  readonly coins: Float32Array;
  readonly picks: Float32Array;
  /** For each query after a rollout's first, [episodes, stages, slots, n_rollouts]. */
  readonly draws: readonly Float32Array[];

  constructor(
    readonly players: Players,
    readonly rows: readonly number[],
    seed: number,
    update: number,
  ) {
    const { cases, config } = players;
    this.slotCount = cases.layout.names.length;
    const most = config.mask_revealed ? this.slotCount : Infinity;
    [this.steps, this.depth] = [Math.min(config.max_steps, most), Math.min(config.max_depth, most)];
    const random = stream(seed, 'episodes', update);
    [this.coins, this.picks] = [0, 1].map(() => uniforms(random, rows.length * this.steps));
    this.draws = indices(this.depth - 1).map((depth) =>
      uniforms(stream(seed, 'rollouts', update, depth), rows.length * this.rolloutsPerEpisode),
    );
  }

  get rolloutsPerEpisode(): number {
    return (this.steps + 1) * this.slotCount * this.players.config.n_rollouts;
  }

  /** For `Network.byMask`. */
  singles(rows: readonly number[]): Float32Array {
    const states = rows.flatMap((row) => indices(this.slotCount).map((slot) => ({ row, mask: maskOf([slot]) })));
    return stateVectors(this.players.cases, states, this.players.config);
  }

  /** Plays the episodes on the host, where a supervisor can have its say. */
  play(policyAt: Walker['policyAt']): Promise<Walk[]> {
    const { config, advice } = this.players;
    return walkOn(this.rows.map(startOf), {
      steps: this.steps,
      policyAt,
      advice,
      choose: (policy, { mask, queries }, episode) => {
        const at = episode * this.steps + queries.length;
        const explores = this.coins[at] < config.eps;
        return explores ? drawn(evenWeights(policy.length, mask, config), this.picks[at]) : likeliest(policy);
      },
    });
  }

  /** Gathers what was played. A `rollout` is an index into each of `draws`. */
  experience(
    walks: readonly Walk[],
    seen: {
      policy(episode: number, stage: number, mask: Mask): number[];
      probability(episode: number, stage: number, mask: Mask): number;
      action(episode: number, rollout: number, mask: Mask, depth: number): number;
      outcome(episode: number, rollout: number, end: RolloutEnd): number;
    },
  ): Experience {
    const { slotCount } = this;
    const { config } = this.players;
    const rootAt = ({ row, queries }: Walk, episode: number, stage: number): Root => {
      const mask = maskOf(queries.slice(0, stage));
      const rollouts = allowedSlots(slotCount, mask, config).flatMap((first) =>
        indices(config.n_rollouts).map((number) => {
          const rollout = episode * this.rolloutsPerEpisode + (stage * slotCount + first) * config.n_rollouts + number;
          const end = rollOut(mask, first, this.depth, (reached, depth) => {
            const action = seen.action(episode, rollout, reached, depth);
            return action < slotCount ? action : undefined;
          });
          return { ...end, probability: seen.outcome(episode, rollout, end) };
        }),
      );
      const [policy, probability] = [seen.policy(episode, stage, mask), seen.probability(episode, stage, mask)];
      return { row, mask, policy, probability, rollouts };
    };
    const roots = walks.flatMap((walk, episode) =>
      indices(walk.queries.length + 1)
        .slice(config.train_empty_state ? 0 : 1)
        .map((stage) => rootAt(walk, episode, stage)),
    );
    return {
      episodes: walks.map((walk, episode) => ({
        ...walk,
        probability: seen.probability(episode, walk.queries.length, walk.mask),
      })),
      // With every slot revealed and masked, there is nothing to choose.
      roots: roots.filter(({ rollouts }) => rollouts.length > 0),
    };
  }
}
