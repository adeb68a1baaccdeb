/**
 * The grammar loss: the mean, over tokens, of -log P(the unaided model writes something that the grammar allows).
 *
 * Under a grammar, nothing else holds the barred tokens down, and RL drifts until the model cannot write its format
 * unaided. The loss is 0 for a model that needs no grammar, and has no preference among the tokens that are allowed.
 *
 * That probability is any allowed token's free probability over its guided one. So the loss is the guided
 * log-probability, which the update's own pass takes, less the free one, which takes a second pass.
 */
import { sum } from '../base/statistics.ts';
import type { SharedConfig } from '../config/keys.ts';
import type { OnProgress, Policy, Sequence, TokenScores } from '../model/policy.ts';
import { lengthOf } from './warm-up.ts';

export class GrammarLoss {
  /** The places of the rollouts that it is taken on: one in `num_generations`, to keep the second pass short. */
  private readonly chosen: number[];
  private readonly tokens: number;

  constructor(
    private readonly config: Pick<SharedConfig, 'grammar_loss_coef' | 'num_generations' | 'temperature'>,
    private readonly samples: readonly Sequence[],
  ) {
    const { grammar_loss_coef: coef, num_generations: every } = config;
    this.chosen = [...samples.keys()].filter((i) => coef > 0 && i % every === 0 && samples[i].allowed);
    this.tokens = sum(this.chosen.map((i) => samples[i].completionIds.length));
  }

  covers(sample: number): boolean {
    return this.chosen.includes(sample);
  }

  /** What it adds to the gradient at each of a rollout's guided log-probabilities. */
  guidedGradient(sample: number): number {
    return this.covers(sample) ? this.config.grammar_loss_coef / this.tokens : 0;
  }

  /** Reporters for the update's own pass and for the second one, which count towards one total. */
  progress(onProgress?: OnProgress): [first: OnProgress, second: OnProgress] {
    const more = sum(this.chosen.map((i) => lengthOf(this.samples[i])));
    let own = 0;
    return [
      (done, total) => {
        own = total;
        onProgress?.(done, own + more);
      },
      (done, total) => onProgress?.(own + Math.round((more * done) / total), own + more),
    ];
  }

  /** Adds the free half of the gradient. Returns the loss before its coefficient, if any rollout is covered. */
  async finish(policy: Policy, guided: readonly TokenScores[], onProgress: OnProgress): Promise<number | undefined> {
    const { chosen, samples } = this;
    if (this.tokens === 0) return undefined;
    const free = await policy.accumulateGradients(
      chosen.map((i) => ({ ...samples[i], allowed: undefined })),
      {
        readsLogprobs: false,
        gradients: (i, logprobs) => ({ logprobs: logprobs.map(() => -this.guidedGradient(chosen[i])) }),
      },
      this.config.temperature,
      onProgress,
    );
    return sum(chosen.map((sample, i) => sum(guided[sample].logprobs) - sum(free[i].logprobs))) / this.tokens;
  }
}
