/** Counts the engine's work, pass by pass, and prices it at an adapter's measured speed. */
import { sum } from '../../base/statistics.ts';
import { rewardKindsOf, type TrainConfig } from '../../methods/registry.ts';
import type { WeightLayout } from '../../model/engine/layout.ts';
import type { Plan } from '../../model/engine/plan.ts';
import type { Architecture } from '../../model/types.ts';
import { scheduleOf } from '../../rl/schedule.ts';
import { distillingSteps, MOST_SELF_TAUGHT, selfSteps } from '../../tasks/tagged/config.ts';
import type { Lengths } from './lengths.ts';
import { layoutFor, planFor } from './memory.ts';
import type { Speed } from './speed.ts';

/**
 * What each operation costs, in those of the probe's matmul, whose operands stay in the cache. They were fitted on
 * software adapters with `scripts/check-estimates.ts`.
 */
const COST = { matmul: 1.25, attention: 6, element: 250, logit: 200, adam: 100 };
const DISPATCHES_A_LAYER = { forward: 8, backward: 36 };
/** A run's pipelines take about this many times as long to compile as the probe's. */
const COMPILES = { sampling: 12, training: 30 };

interface Batch {
  readonly prompts: number;
  readonly samples: number;
}

class Costs {
  private readonly layout: WeightLayout;
  private readonly plan: Plan;
  private readonly body: number;
  private readonly trained: number;

  constructor(
    private readonly config: TrainConfig,
    private readonly architecture: Architecture,
    private readonly lengths: Lengths,
    private readonly speed: Speed,
  ) {
    this.layout = layoutFor(config, architecture);
    this.plan = planFor(config, architecture, lengths.longestPrompt);
    const { matrices, embedding, head } = this.layout;
    const inLayers = matrices.filter((matrix) => matrix !== embedding && matrix !== head.weight);
    this.body = sum(inLayers.map(({ rows, columns }) => rows * columns));
    this.trained = sum(matrices.map(({ rows, columns, trained }) => (trained ? rows * columns : 0)));
  }

  /** Tokens through every layer, in `passes` passes, each token with `context` others before it. */
  private layers(tokens: number, context: number, passes: number, direction: 'forward' | 'backward'): number {
    const { layers, heads, headWidth, width, mlpWidth } = this.architecture;
    const attention = COST.attention * 4 * heads * headWidth * context;
    const elements = COST.element * (3 * width + mlpWidth);
    const flops =
      direction === 'forward'
        ? 2 * COST.matmul * this.body + layers * (attention + elements)
        : 2 * COST.matmul * (this.body + Math.min(this.trained, this.body)) + layers * (2.5 * attention + elements);
    const { secondsPerFlop, secondsPerWeight, secondsPerDispatch } = this.speed;
    const aPass = this.body * secondsPerWeight + layers * DISPATCHES_A_LAYER[direction] * secondsPerDispatch;
    return tokens * flops * secondsPerFlop + passes * aPass;
  }

  private head(tokens: number, passes: number): number {
    const { vocabSize, width } = this.architecture;
    const { secondsPerFlop, secondsPerWeight } = this.speed;
    const chunks = Math.max(passes, tokens / this.plan.headRows);
    return (
      vocabSize * (tokens * (2 * COST.matmul * width + COST.logit) * secondsPerFlop + chunks * width * secondsPerWeight)
    );
  }

  sample({ prompts, samples }: Batch): number {
    const { shared, prompt, reply, drawn } = this.lengths;
    const rollouts = prompts * samples;
    const slots = prompts * prompt + rollouts * reply;
    const waves = Math.ceil(Math.max(rollouts / this.plan.wave, slots / this.plan.slots));
    const promptTokens = waves * shared + prompts * prompt;
    return (
      this.layers(promptTokens, shared + prompt / 2, Math.ceil(promptTokens / this.plan.rows), 'forward') +
      this.layers(rollouts * reply, shared + prompt + reply / 2, waves * drawn, 'forward') +
      this.head(rollouts * drawn, waves * drawn)
    );
  }

  /** One optimiser step. `scored` is for one rollout, and `rescorings` counts forward passes with no backward one. */
  update({ prompts, samples }: Batch, scored: number, rescorings: number): number {
    const { shared, prompt, reply, opening } = this.lengths;
    const through = (direction: 'forward' | 'backward'): number => {
      const promptTokens = shared + prompts * (prompt + opening);
      const replyTokens = prompts * samples * (reply - opening);
      const passes = Math.ceil((promptTokens + replyTokens) / this.plan.rows);
      return (
        this.layers(promptTokens, shared + prompt / 2, passes, direction) +
        this.layers(replyTokens, shared + prompt + reply / 2, 0, direction)
      );
    };
    const forwards = 1 + rescorings + Number(this.plan.recompute);
    const heads = (this.config.use_peft ? 2 : 3) + rescorings;
    return (
      forwards * through('forward') +
      through('backward') +
      heads * this.head(prompts * samples * scored, 1) +
      COST.adam * this.trained * this.speed.secondsPerFlop
    );
  }
}

/** In seconds. */
export interface TimeParts {
  readonly compiling: number;
  readonly warmUp: number;
  readonly steps: number;
  /** Held-out scoring, or all of an evaluation. */
  readonly sampling: number;
}

export function totalSeconds({ compiling, warmUp, steps, sampling }: TimeParts): number {
  return compiling + warmUp + steps + sampling;
}

export function trainingTime(
  config: TrainConfig,
  architecture: Architecture,
  lengths: Lengths,
  rows: { readonly train: number; readonly heldOut: number },
  speed: Speed,
): TimeParts {
  const costs = new Costs(config, architecture, lengths, speed);
  const schedule = scheduleOf(config, rows.train);
  const { totalSteps, stepsPerEpoch, promptsPerBatch, updatesPerBatch, updatesPerPass } = schedule;
  const samples = config.num_generations;
  // The reference policy's and the old policy's log-probabilities, and a reward's, are taken once a batch.
  const rescorings =
    (Number(config.beta > 0) +
      Number(updatesPerBatch > 1) +
      rewardKindsOf(config).filter(([, kind]) => kind.runsPolicy).length) /
    config.num_iterations;
  const prompts = promptsPerBatch / updatesPerPass;
  const hasGrammarLoss = config.constrained_decoding && config.grammar_loss_coef > 0;
  const step =
    costs.sample({ prompts: promptsPerBatch, samples }) / updatesPerBatch +
    costs.update({ prompts, samples }, lengths.drawn, rescorings) +
    (hasGrammarLoss ? costs.update({ prompts, samples: 1 }, lengths.reply, 0) : 0);

  const few = { prompts: config.sft_batch_size, samples: 1 };
  // The share of the self-taught steps whose samples a teacher scores first.
  const distilled = distillingSteps(config) / Math.max(1, selfSteps(config));
  const taught = { ...few, samples: 1 + Math.min(samples, MOST_SELF_TAUGHT) };
  const closingSteps = config.constrained_decoding && totalSteps > 0 ? config.closing_steps : 0;
  const interval = { no: totalSteps, steps: config.eval_steps, epoch: stepsPerEpoch }[config.eval_strategy];
  const evaluations = (1 + Math.ceil(totalSteps / Math.max(1, interval))) * (config.eval_shuffled_images ? 2 : 1);
  return {
    compiling: COMPILES.training * speed.compileSeconds,
    warmUp:
      (config.sft_steps - selfSteps(config)) * costs.update(few, lengths.reply, 0) +
      selfSteps(config) * (costs.sample({ ...few, samples }) + costs.update(taught, lengths.reply, distilled)),
    steps: totalSteps * step + closingSteps * (costs.sample(few) + costs.update(few, lengths.reply, 0)),
    sampling: evaluations * costs.sample({ prompts: rows.heldOut, samples: config.num_generations_eval }),
  };
}

export function samplingTime(
  config: TrainConfig,
  architecture: Architecture,
  lengths: Lengths,
  batch: Batch,
  speed: Speed,
): TimeParts {
  // Frozen weights take no room for an optimiser.
  const frozen = { ...config, use_peft: true, eval_sample_size: batch.prompts, num_generations_eval: batch.samples };
  const sampling = new Costs(frozen, architecture, lengths, speed).sample(batch);
  return { compiling: COMPILES.sampling * speed.compileSeconds, warmUp: 0, steps: 0, sampling };
}
