/** Troubles that show in the held-out scores. */
import { methodOf, type TrainConfig } from '../../methods/registry.ts';
import {
  heldOutRowCount,
  persisting,
  rounded,
  stepsNamed,
  type Finding,
  type HeldOut,
  type LoggedRun,
  type Remedy,
} from './finding.ts';
import { longerWarmUp, moreExploration } from './remedies.ts';
import { formatRemedy } from './rollouts.ts';

/** Confidences are written in tenths, so this is about one in ten differing by one. */
const LEAST_SPREAD = 0.03;
const WORST_SKILL = -0.1;
/** A model starts out overconfident. It is given half of the run to mend that, within these many steps. */
const [LEAST_GRACE, MOST_GRACE] = [20, 200];

function brierWeight(config: TrainConfig): number {
  const index = config.reward_funcs.indexOf('brier');
  if (index < 0) return 0;
  return config.enable_adaptive_brier ? config.adaptive_brier_weight_end : config.reward_weights[index];
}

function withWeight(config: TrainConfig, name: string, weight: number): Partial<TrainConfig> {
  const funcs = config.reward_funcs.includes(name) ? config.reward_funcs : [...config.reward_funcs, name];
  return {
    reward_funcs: funcs,
    reward_weights: funcs.map((each, index) => (each === name ? weight : config.reward_weights[index])),
  };
}

function moreBrier(config: TrainConfig): Remedy {
  const weight = brierWeight(config);
  if (weight <= 0) {
    return {
      advice: 'Nothing grades them. Put brier in reward_funcs, with a weight of 1 in reward_weights.',
      changes: { ...withWeight(config, 'brier', 1), enable_adaptive_brier: false },
    };
  }
  const doubled = rounded(2 * weight);
  return config.enable_adaptive_brier
    ? {
        advice: `Raise adaptive_brier_weight_end from ${rounded(weight)} to ${doubled}.`,
        changes: { adaptive_brier_weight_end: doubled },
      }
    : {
        advice: `Raise brier's weight in reward_weights from ${rounded(weight)} to ${doubled}.`,
        changes: withWeight(config, 'brier', doubled),
      };
}

/** Within a rank, so that 0.7, 0.2 and 0.1 for every row counts as constant. Older logs have only the overall one. */
function spreadOf({ metrics }: HeldOut): number {
  return metrics.eval_candidate_confidence_rank_std ?? metrics.eval_candidate_confidence_std;
}

export function constantConfidences(run: LoggedRun): Finding | undefined {
  const found = persisting(run, (evaluation) => spreadOf(evaluation) < LEAST_SPREAD);
  if (!found) return undefined;
  const { config } = run;
  return {
    title: 'Constant confidences',
    evidence:
      `At ${stepsNamed(found.step)}, held-out confidences varied by only ${spreadOf(found).toFixed(3)} from ` +
      'prompt to prompt. They say nothing about which answers are right, however low the ECE is.',
    // A reward cannot favour confidences that are never tried.
    ...(brierWeight(config) > 0 ? moreExploration(config) : moreBrier(config)),
  };
}

function coverageRemedy(config: TrainConfig): Remedy {
  if (!methodOf(config).whyUnpaid?.(config) && !(config.reward_weights[config.reward_funcs.indexOf('accuracy')] > 0)) {
    return {
      advice: 'Put accuracy in reward_funcs, with a weight of 1 in reward_weights.',
      changes: withWeight(config, 'accuracy', 1),
    };
  }
  const { advice, changes } = longerWarmUp(config);
  return { advice: `${advice} to teach it the answers, or choose a larger model with model_name_or_path.`, changes };
}

export function answersBelowBaseline(run: LoggedRun): Finding | undefined {
  const found = persisting(run, ({ metrics }) => {
    const baseline = metrics.eval_constant_baseline_coverage;
    // About a standard error.
    const noise = Math.sqrt(baseline / heldOutRowCount(run)) / 2;
    return metrics.eval_coverage < baseline - noise;
  });
  if (!found) return undefined;
  const { eval_coverage: coverage, eval_constant_baseline_coverage: baseline, eval_format_rate: valid } = found.metrics;
  return {
    title: 'Worse than the constant baseline',
    evidence:
      `At ${stepsNamed(found.step)}, the model found ${coverage.toFixed(2)} right answers a held-out prompt. ` +
      `Giving the commonest answers to every prompt finds ${baseline.toFixed(2)}.` +
      (valid < 0.5 ? ' Most of its completions could not be parsed.' : ''),
    ...(valid < 0.5 ? formatRemedy(run) : coverageRemedy(run.config)),
  };
}

export function confidencesBelowBaseline(run: LoggedRun): Finding | undefined {
  const { config, totalSteps } = run;
  const found = persisting(run, ({ metrics }) => metrics.eval_brier_skill < WORST_SKILL);
  const grace = Math.max(LEAST_GRACE, Math.min(MOST_GRACE, totalSteps / 2));
  if (!found || found.step < grace || brierWeight(config) <= 0) return undefined;
  const { eval_brier_skill: skill, eval_candidate_confidence: stated, eval_candidate_accuracy: right } = found.metrics;
  // Confidences that sum to more than 1 earn no Brier reward under the rule, and so get no gradient.
  const breaksSumRule = config.confidences_sum_to_less_than_1 !== false && stated * (config.num_candidates ?? 1) > 1;
  return {
    title: 'Confidences are worse than the constant baseline',
    evidence:
      `At ${stepsNamed(found.step)}, held-out Brier skill was ${skill.toFixed(2)}. ` +
      `Stating ${right.toFixed(2)} for every answer would score better.`,
    ...(breaksSumRule
      ? {
          advice: 'They sum to more than 1, which earns nothing. Set confidences_sum_to_less_than_1 to false.',
          changes: { confidences_sum_to_less_than_1: false },
        }
      : moreBrier(config)),
  };
}
