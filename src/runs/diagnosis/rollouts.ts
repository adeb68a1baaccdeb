/** Troubles that show in the rollouts of recent steps. */
import { columnOf } from '../../base/metric-log.ts';
import { valueText } from '../../config/diff.ts';
import { taskFor, type ConfigKey } from '../../methods/registry.ts';
import {
  areAlike,
  hasLearned,
  latestShare,
  NEARLY_NONE,
  ofThe,
  paysForTask,
  percent,
  recently,
  rounded,
  type Finding,
  type LoggedRun,
  type Remedy,
} from './finding.ts';
import { longerCompletions, longerWarmUp, moreExploration } from './remedies.ts';

const LEAST_TRUNCATED = 0.25;
/** In nats a token. Entropy has collapsed below the first, or below the second and a share of where it began. */
const [NO_ENTROPY, LOW_ENTROPY, ENTROPY_LEFT] = [0.01, 0.1, 0.25];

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

/** Of a task that asks for a format. The plain task does not. */
export function noValidFormats(run: LoggedRun): Finding | undefined {
  const valid = paysForTask(run.config) && latestShare(run, 'rewards/format_reward/mean', 'eval_format_rate');
  if (!valid || !(valid.most <= NEARLY_NONE)) return undefined;
  const key = taskFor(run.config).formatKey as ConfigKey | undefined;
  return {
    title: 'No valid formats',
    evidence:
      `${ofThe(valid)} had the layout ` +
      `${key ? `of ${key} ${valueText(run.config[key])}` : 'that was asked for'}, so their answers earn nothing.`,
    ...formatRemedy(run),
  };
}

export function entropyCollapse(run: LoggedRun): Finding | undefined {
  const entropy = recently(run, 'entropy');
  // The middle one of the first three.
  const atFirst = columnOf(run.metrics, 'entropy').y.slice(0, 3).sort()[1];
  const limit = Math.max(NO_ENTROPY, Math.min(LOW_ENTROPY, ENTROPY_LEFT * atFirst) || 0);
  // A model that has learned its task is rightly sure, and one doubtful token is enough to make replies differ.
  if (!entropy || entropy.high >= limit || hasLearned(run) || areAlike(run) === false) return undefined;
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
