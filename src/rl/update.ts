/** From scored rollouts to optimiser steps. A batch is prepared once and may serve several updates. */
import { mean, sum } from '../base/statistics.ts';
import type { SharedConfig } from '../config/keys.ts';
import type { OnProgress, Policy, Sequence } from '../model/policy.ts';
import type { Metrics } from '../tasks/task.ts';
import { GrammarLoss } from './grammar-loss.ts';
import { averaging, completionLoss, type CompletionLoss, type LossInput } from './loss.ts';
import { scheduleOf, stepSettings } from './schedule.ts';
import type { WithImageIds } from './sight.ts';

export interface Sample extends Sequence, WithImageIds, Omit<LossInput, 'counted'> {
  readonly lossMask: readonly number[];
  readonly truncated: boolean;
  /** The sampler's, over the tokens that were not forced. */
  readonly meanEntropy?: number;
}

function countedTokens({ lossMask }: Sample): number[] {
  return [...lossMask.keys()].filter((token) => lossMask[token] === 1);
}

/** With no advantage, as in a flat group, and no other term in the loss, it has no gradient. Its tokens still count. */
function isIdle({ beta, entropy_coef }: SharedConfig, { advantage, meanEntropy }: Sample): boolean {
  return advantage === 0 && beta === 0 && entropy_coef === 0 && meanEntropy !== undefined;
}

/** A masked or idle completion need not run at all, unless the grammar loss is taken on it. */
function sequencesOf(config: SharedConfig, samples: readonly Sample[], grammar?: GrammarLoss): Sequence[] {
  return samples.map((sample, i) => {
    const runs = grammar?.covers(i) || (countedTokens(sample).length > 0 && !isIdle(config, sample));
    return runs ? sample : { ...sample, completionIds: [] };
  });
}

/**
 * Adds the log-probabilities that later updates compare with. The old ones come from the training kernels rather
 * than from the sampler, whose different rounding alone could trip a clip range as narrow as GSPO's.
 */
export async function prepareBatch(
  policy: Policy,
  config: SharedConfig,
  samples: readonly Sample[],
): Promise<Sample[]> {
  const sequences = sequencesOf(config, samples);
  const reused = scheduleOf(config, 1).updatesPerBatch > 1;
  const old = reused ? await policy.logprobs(sequences, config.temperature) : undefined;
  const reference = config.beta > 0 ? await policy.referenceLogprobs(sequences, config.temperature) : undefined;
  return samples.map((sample, i) => ({
    ...sample,
    oldLogprobs: old && [...old[i].logprobs],
    referenceLogprobs: reference && [...reference[i].logprobs],
  }));
}

export interface Update {
  readonly batch: readonly Sample[];
  /** Which of the batch's updates this is, from 0. Each takes the next run of rollouts, in order. */
  readonly index: number;
  readonly learningRate: number;
  readonly onProgress?: OnProgress;
}

/** Takes one optimiser step, unless the gradient is not finite, and returns its metrics. */
export async function update(policy: Policy, config: SharedConfig, job: Update): Promise<Metrics> {
  const { batch, index, learningRate, onProgress } = job;
  const { rolloutsPerUpdate, updatesPerPass } = scheduleOf(config, 1);
  const first = (index % updatesPerPass) * rolloutsPerUpdate;
  const samples = batch.slice(first, first + rolloutsPerUpdate);
  // A filter can leave a batch short.
  if (samples.length === 0) return { loss: 0, grad_norm: 0, learning_rate: learningRate };
  const inputs = samples.map((sample) => ({ ...sample, counted: countedTokens(sample) }));
  const lengths = inputs.map(({ counted }) => counted.length);
  const weights = averaging(config, lengths, sum(batch.map((sample) => countedTokens(sample).length)));
  const grammar = new GrammarLoss(config, samples);
  const [onFirstPass, onSecondPass] = grammar.progress(onProgress);
  const lossOf = (i: number, logprobs: Float32Array): CompletionLoss =>
    completionLoss(config, isIdle(config, inputs[i]) ? { ...inputs[i], counted: [] } : inputs[i], logprobs);

  const objective = {
    readsLogprobs: samples.some((sample) => sample.oldLogprobs ?? sample.referenceLogprobs),
    gradients: (i: number, logprobs: Float32Array) => ({
      logprobs: lossOf(i, logprobs).gradients.map(
        (gradient) => gradient * weights[i].policy + grammar.guidedGradient(i),
      ),
      entropies: logprobs.map((_, token) =>
        samples[i].lossMask[token] ? -config.entropy_coef * weights[i].entropy : 0,
      ),
    }),
  };
  const scores = await policy.accumulateGradients(
    sequencesOf(config, samples, grammar),
    objective,
    config.temperature,
    onFirstPass,
  );
  const grammarLoss = await grammar.finish(policy, scores, onSecondPass);
  const gradNorm = await policy.optimizer.step(stepSettings(config, learningRate));

  const losses = scores.map(({ logprobs }, i) => lossOf(i, logprobs));
  const entropies = samples.map((sample, i) =>
    isIdle(config, sample) || lengths[i] === 0
      ? (sample.meanEntropy ?? 0) * lengths[i]
      : sum(inputs[i].counted.map((token) => scores[i].entropies[token])),
  );
  const policyLoss = sum(losses.map(({ loss }, i) => loss * weights[i].policy));
  const bonus = config.entropy_coef * sum(entropies.map((entropy, i) => entropy * weights[i].entropy));
  return {
    loss: policyLoss - bonus + config.grammar_loss_coef * (grammarLoss ?? 0),
    grad_norm: gradNorm,
    learning_rate: learningRate,
    ...(config.entropy_coef !== 0 && { policy_loss: policyLoss, entropy_coef: config.entropy_coef }),
    ...(grammarLoss !== undefined && { grammar_loss: grammarLoss }),
    ...tokenMetrics(config, lengths, losses, entropies),
  };
}

function tokenMetrics(
  config: SharedConfig,
  lengths: readonly number[],
  losses: readonly CompletionLoss[],
  /** Summed over each rollout's tokens. */
  entropies: readonly number[],
): Metrics {
  const tokens = Math.max(sum(lengths), 1);
  const [low, high] = [losses.map(({ clippedLow }) => clippedLow), losses.map(({ clippedHigh }) => clippedHigh)];
  const shares = (clipped: readonly number[]): number[] => clipped.map((count, i) => count / Math.max(lengths[i], 1));
  const share = (clipped: readonly number[]): number =>
    config.importance_sampling_level === 'sequence' ? mean(shares(clipped)) : sum(clipped) / tokens;
  return {
    entropy: sum(entropies) / tokens,
    ...(config.beta > 0 && { kl: sum(losses.map(({ kl }) => kl)) / tokens }),
    'clip_ratio/low_mean': share(low),
    'clip_ratio/low_min': Math.min(...shares(low)),
    'clip_ratio/high_mean': share(high),
    'clip_ratio/high_max': Math.max(...shares(high)),
    'clip_ratio/region_mean': share(low) + share(high),
  };
}
