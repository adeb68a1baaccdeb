/** Troubles that show in the rollouts of recent steps. */
import { columnOf } from '../../base/metric-log.ts';
import { valueText } from '../../config/diff.ts';
import { taskFor, type ConfigKey, type TrainConfig } from '../../methods/registry.ts';
import {
  heldOutRowCount,
  LEAST_ROWS,
  percent,
  recently,
  rounded,
  stepsNamed,
  type Finding,
  type LoggedRun,
  type Remedy,
} from './finding.ts';

const MOST_VALID = 0.05;
/** A run that is paid for right answers alone, and mostly gives them, learns with 80 to 90% flat. */
const LEAST_FLAT = 0.95;
const LEAST_TRUNCATED = 0.25;
const SOLVED = 0.9;
const WARM_UP_STEPS = 60;
/** In nats a token. Entropy has collapsed below the first, or below the second and a share of where it began. */
const [NO_ENTROPY, LOW_ENTROPY, ENTROPY_LEFT] = [0.01, 0.1, 0.25];

function longerCompletions({ max_completion_length: length }: TrainConfig): Remedy {
  return {
    advice: `Raise max_completion_length from ${length} to ${2 * length}, or have system_prompt ask for less.`,
    changes: { max_completion_length: 2 * length },
  };
}

/** A bonus for entropy, and smaller steps. */
export function moreExploration({ entropy_coef: bonus, learning_rate: rate }: TrainConfig): Remedy {
  const changes = { entropy_coef: Math.max(0.01, rounded(3 * bonus)), learning_rate: rounded(rate / 2) };
  return {
    advice: `Raise entropy_coef from ${bonus} to ${changes.entropy_coef}, and lower learning_rate from ${rate} to ${changes.learning_rate}.`,
    changes,
  };
}

export function longerWarmUp({ sft_steps: steps }: TrainConfig): Remedy {
  const longer = Math.max(WARM_UP_STEPS, 2 * steps);
  return { advice: `Raise sft_steps from ${steps} to ${longer}`, changes: { sft_steps: longer } };
}

export function truncation(run: LoggedRun): Finding | undefined {
  const truncated = recently(run, 'completions/clipped_ratio');
  if (!truncated || truncated.low < LEAST_TRUNCATED) return undefined;
  const { max_completion_length: length, mask_truncated_completions: masked } = run.config;
  return {
    title: 'Completions are truncated',
    evidence:
      `In ${truncated.steps}, ${percent(truncated.mean)} of them were cut off at ${length} tokens. ` +
      (masked ? 'Those are masked, and teach nothing.' : 'Those are scored unfinished.'),
    ...longerCompletions(run.config),
  };
}

/** From the format reward or, until there is enough of that, the latest held-out rows. */
function validShare(run: LoggedRun): { share: number; most: number; where: string } | undefined {
  const valid = recently(run, 'rewards/format_reward/mean');
  if (valid) return { share: valid.mean, most: valid.high, where: `completions in ${valid.steps}` };
  const { x, y } = columnOf(run.metrics, 'eval_format_rate');
  if (x.length === 0 || heldOutRowCount(run) < LEAST_ROWS) return undefined;
  const step = x[x.length - 1];
  const where = `held-out completions at ${stepsNamed(step)}`;
  return { share: y[y.length - 1], most: Math.max(...y.subarray(-2)), where };
}

export function formatRemedy(run: LoggedRun): Remedy {
  const { config } = run;
  if (columnOf(run.metrics, 'eval_format_rate').y[0] > 0.5) {
    const rate = rounded(config.learning_rate / 3);
    return {
      advice: `The model had the format at the start, and lost it. Lower learning_rate from ${config.learning_rate} to ${rate}.`,
      changes: { learning_rate: rate },
    };
  }
  // A grammar writes the format itself, if it is given the room.
  if (config.constrained_decoding || (recently(run, 'completions/clipped_ratio')?.mean ?? 0) > 0.5) {
    return longerCompletions(config);
  }
  const { advice, changes } = longerWarmUp(config);
  return {
    advice:
      `${advice} to teach the format, and set constrained_decoding to true. ` +
      `Check that system_prompt asks for it, and that max_completion_length (${config.max_completion_length}) has room for it.`,
    changes: { ...changes, constrained_decoding: true },
  };
}

export function noValidFormats(run: LoggedRun): Finding | undefined {
  const valid = validShare(run);
  if (!valid || !(valid.most <= MOST_VALID)) return undefined;
  const key = taskFor(run.config).formatKey as ConfigKey | undefined;
  return {
    title: 'No valid formats',
    evidence:
      `${valid.share === 0 ? 'None' : `Only ${rounded(valid.share * 100)}%`} of the ${valid.where} had the layout ` +
      `${key ? `of ${key} ${valueText(run.config[key])}` : 'that was asked for'}, so their answers earn nothing.`,
    ...formatRemedy(run),
  };
}

function flatRemedy(run: LoggedRun): Remedy {
  const { temperature, num_generations: size } = run.config;
  const format = noValidFormats(run);
  if (format) return { advice: `Mend the format first. ${format.advice}`, changes: format.changes };
  const hotter = Number((temperature + 0.3).toFixed(2));
  const variety = `temperature from ${temperature} to ${hotter}, or num_generations from ${size}`;
  const isSolved = (recently(run, 'rewards/accuracy_reward/mean')?.mean ?? 0) >= SOLVED;
  return {
    advice: isSolved
      ? `The model gets nearly every prompt right. Choose harder prompts with dataset_name, or raise ${variety}.`
      : `Raise ${variety}, so that a prompt's rollouts differ.`,
    changes: { temperature: hotter },
  };
}

export function flatGroups(run: LoggedRun): Finding | undefined {
  const flat = recently(run, 'frac_reward_zero_std');
  // With rewards scaled by the batch, that metric sees only a flat batch. Flat groups still give no gradient.
  const isStill = run.config.scale_rewards === 'batch' && recently(run, 'grad_norm')?.mean === 0;
  if (!flat || (flat.low < LEAST_FLAT && !isStill)) return undefined;
  return {
    title: 'Flat groups',
    evidence:
      `In ${flat.steps}, ${percent(isStill ? 1 : flat.mean)} of the prompts gave all of their rollouts the same reward. ` +
      'Only differences within a group teach anything.',
    ...flatRemedy(run),
  };
}

export function entropyCollapse(run: LoggedRun): Finding | undefined {
  const entropy = recently(run, 'entropy');
  // The middle one of the first three.
  const atFirst = columnOf(run.metrics, 'entropy').y.slice(0, 3).sort()[1];
  const limit = Math.max(NO_ENTROPY, Math.min(LOW_ENTROPY, ENTROPY_LEFT * atFirst) || 0);
  if (!entropy || entropy.high >= limit) return undefined;
  const { temperature } = run.config;
  const hotter = Math.max(1, Number((temperature + 0.3).toFixed(2)));
  const hasFallen = atFirst >= NO_ENTROPY;
  return {
    title: 'Entropy collapse',
    evidence:
      `Entropy was ${rounded(entropy.mean)} nats a token in ${entropy.steps}` +
      `${hasFallen ? `, down from ${rounded(atFirst)}` : ', and no higher at the start'}. ` +
      'The model writes the same thing every time, and cannot find anything better.',
    ...(hasFallen
      ? moreExploration(run.config)
      : { advice: `Raise temperature from ${temperature} to ${hotter}.`, changes: { temperature: hotter } }),
  };
}
