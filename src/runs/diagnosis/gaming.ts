/** A reward that climbs for the wrong reason. */
import { meanAround } from '../../base/curves.ts';
import { differenceInterval } from '../../base/intervals.ts';
import { columnOf, nearestIndex, type Column } from '../../base/metric-log.ts';
import { correlation, mean } from '../../base/statistics.ts';
import { methodOf } from '../../methods/registry.ts';
import {
  heldOutRowCount,
  percent,
  persisting,
  rounded,
  stepsNamed,
  windowOf,
  type Finding,
  type LoggedRun,
} from './finding.ts';

const LEAST_WINDOW = 4;
/** Of accuracy: a change counts if it is this large, and this many standard errors. The peak is the best of many tries. */
const [LEAST_CHANGE, LEAST_ERRORS] = [0.05, 2.5];
/** Of the reward's variance from step to step. */
const LEAST_EXPLAINED = 0.8;
const LEAST_LENGTH_RATIO = 1.25;
/** A longer log is read at a stride, since it is read again at every step. */
const MOST_STEPS_READ = 400;

const DEBUG = "The app's reward debugger ranks the stored rollouts again under a mended reward.";

/** The means of some steps from `index`, and of as many at the end. Undefined unless they differ beyond their noise. */
function changeSince(run: LoggedRun, { y }: Column, index: number): [from: number, to: number] | undefined {
  const window = Math.min(windowOf(run.config), Math.floor((y.length - index) / 2));
  const [before, after] = [y.subarray(index, index + window), y.subarray(y.length - window)].map((part) =>
    [...part].filter(Number.isFinite),
  );
  if (Math.min(before.length, after.length) < LEAST_WINDOW) return undefined;
  const { low, high } = differenceInterval(after, before);
  return low > 0 || high < 0 ? [mean(before), mean(after)] : undefined;
}

function isClearlyAbove(run: LoggedRun, share: number, other: number): boolean {
  const error = Math.sqrt((share * (1 - share) + other * (1 - other)) / heldOutRowCount(run));
  return share - other >= Math.max(LEAST_CHANGE, LEAST_ERRORS * error);
}

/** An episode's success takes the place of a right answer. */
function accuracyName({ metrics }: LoggedRun): string {
  return metrics.has('success') ? 'success' : 'accuracy';
}

function fallingAccuracy(run: LoggedRun): Finding | undefined {
  const name = `eval_${accuracyName(run)}`;
  const { x, y } = columnOf(run.metrics, name);
  const peak = y.reduce((best, value, i) => (value >= y[best] ? i : best), 0);
  const fallen = persisting(run, ({ step, metrics }) => step > x[peak] && isClearlyAbove(run, y[peak], metrics[name]));
  const reward = columnOf(run.metrics, 'reward');
  const change =
    fallen && changeSince(run, reward, Math.max(0, nearestIndex(reward.x, x[peak] - windowOf(run.config) / 2)));
  if (!fallen || !change || change[1] < change[0]) return undefined;
  return {
    title: 'The reward climbs while held-out accuracy falls',
    evidence:
      `From ${stepsNamed(x[peak])} to ${stepsNamed(fallen.step)}, the training reward rose from ${rounded(change[0])} to ${rounded(change[1])}, ` +
      `and held-out ${accuracyName(run)} fell from ${percent(y[peak])} to ${percent(fallen.metrics[name])}.`,
    advice: `The model has found a way to be paid without being right, or has learned its training rows by heart. ${DEBUG}`,
    changes: {},
    soundUntil: x[peak],
  };
}

/** Undefined in a run that has no right answers. */
function hasAccuracyRisen(run: LoggedRun): boolean | undefined {
  const [training, { y }] = ['', 'eval_'].map((prefix) => columnOf(run.metrics, prefix + accuracyName(run)));
  if (training.y.length === 0) return y.length > 1 ? isClearlyAbove(run, y[y.length - 1], y[0]) : undefined;
  const [from = 0, to = 0] = changeSince(run, training, 0) ?? [];
  return to > from;
}

function paidForLength(run: LoggedRun): Finding | undefined {
  const { config, metrics } = run;
  const [reward, length] = ['reward', 'completions/mean_length'].map((name) => columnOf(metrics, name));
  const [paid, written] = [changeSince(run, reward, 0), changeSince(run, length, 0)];
  if (!paid || !written || paid[1] < paid[0] || methodOf(config).paysForLength?.(config)) return undefined;
  const hasRisen = hasAccuracyRisen(run);
  if (hasRisen || Math.max(...written) < LEAST_LENGTH_RATIO * Math.min(...written)) return undefined;

  const stride = Math.ceil(reward.x.length / MOST_STEPS_READ);
  const read: number[] = [];
  for (let i = 0; i < reward.x.length; i += stride) if (Number.isFinite(reward.y[i] + length.y[i])) read.push(i);
  const [rewards, lengths] = [reward, length].map(({ y }) => read.map((i) => y[i]));
  const fit = correlation(rewards, lengths);
  // Any two curves that drift go together. With no accuracy to clear the reward, their ups and downs must too.
  const moves = (values: number[]): number[] => values.slice(1).map((value, i) => value - values[i]);
  const isCoincidence =
    hasRisen === undefined && !(correlation(moves(rewards), moves(lengths)) * Math.sign(fit) >= 0.5);
  if (!(fit ** 2 >= LEAST_EXPLAINED) || isCoincidence) return undefined;

  // The last step at which the length had gone under a tenth of its way.
  const hasBarelyMoved = (i: number): boolean =>
    (meanAround(length, i, stride) - mean(lengths.slice(0, 2))) / (written[1] - written[0]) < 0.1;
  const lastSound = read.findLast(hasBarelyMoved);
  return {
    title: 'Length alone explains the reward',
    evidence:
      `The reward rose from ${rounded(paid[0])} to ${rounded(paid[1])} as replies went from ${rounded(written[0])} to ${rounded(written[1])} tokens. ` +
      `Length accounts for ${percent(fit ** 2)} of how it varied between steps${hasRisen === false ? ', and accuracy did not rise' : ''}.`,
    advice: `Unless ${fit > 0 ? 'long' : 'short'} replies are all that you want, find the reward that pays for them. ${DEBUG}`,
    changes: {},
    // A step's rollouts are drawn by the weights of the step before.
    soundUntil: lastSound === undefined ? 0 : length.x[lastSound] - 1,
  };
}

export function gamedReward(run: LoggedRun): Finding[] {
  return [fallingAccuracy(run), paidForLength(run)].filter((finding) => finding !== undefined);
}
