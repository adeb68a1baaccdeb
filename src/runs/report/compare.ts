/** Runs that differ only in their seed are one *setting*. Settings are compared by their final held-out scores. */
import { differenceInterval, meanInterval, type Interval } from '../../base/intervals.ts';
import { groupBy } from '../../base/lists.ts';
import { columnOf, heldOutSteps, latestStep, metricsAt, type Band, type MetricLog } from '../../base/metric-log.ts';
import { differingKeys, settingTitle, valueText } from '../../config/diff.ts';
import { ENVIRONMENT_REWARD } from '../../config/turns.ts';
import { rewardKindsOf, type ConfigKey, type TrainConfig } from '../../methods/registry.ts';
import { loggedRewards } from '../logged-rewards.ts';

export interface ComparedRun {
  readonly title: string;
  readonly config: TrainConfig;
  readonly metrics: MetricLog;
  readonly totalSteps: number;
}

export interface Setting<Run extends ComparedRun = ComparedRun> {
  /** Unique. It gives the values that set it apart. */
  readonly title: string;
  /** With no name, and its first run's seed. */
  readonly config: TrainConfig;
  /** Each has a seed of its own. */
  readonly runs: readonly Run[];
}

const MOST_KEYS_IN_A_TITLE = 4;
const LONGEST_VALUE = 60;

export function hasFinished({ metrics, totalSteps }: ComparedRun): boolean {
  return metrics.size > 0 && latestStep(metrics) >= totalSteps;
}

/** The keys that tell settings apart. */
export function settingKeys(configs: readonly TrainConfig[]): ConfigKey[] {
  return differingKeys(configs).filter((key) => key !== 'seed' && key !== 'run_name');
}

function titlesOf(groups: readonly (readonly ComparedRun[])[]): string[] {
  const keys = settingKeys(groups.map(([{ config }]) => config));
  const shortened = (value: unknown): string => {
    const characters = [...valueText(value).replace(/\s+/g, ' ')];
    return characters.slice(0, LONGEST_VALUE).join('') + (characters.length > LONGEST_VALUE ? '…' : '');
  };
  const titles = groups.map(([{ config, title }, ...others]) => {
    if (keys.length === 0 && others.length > 0) return 'All seeds';
    if (keys.length === 0 || keys.length > MOST_KEYS_IN_A_TITLE) return title;
    return settingTitle(Object.fromEntries(keys.map((key) => [key, shortened(config[key])])));
  });
  const taken = new Set<string>();
  return titles.map((title) => {
    let unique = title;
    for (let copy = 2; taken.has(unique); copy++) unique = `${title} (${copy})`;
    taken.add(unique);
    return unique;
  });
}

/** In the order of the runs. A seed that was run twice is no new evidence, so the run that came less far stands apart. */
export function settingsOf<Run extends ComparedRun>(runs: readonly Run[]): Setting<Run>[] {
  const keys = settingKeys(runs.map(({ config }) => config));
  const alike = groupBy(runs, ({ config }) => JSON.stringify(keys.map((key) => config[key] ?? null)));
  const groups = [...alike.values()].flatMap((same) => {
    const bySeed = [...groupBy(same, ({ config }) => config.seed)]
      .sort(([a], [b]) => a - b)
      .map(([, repeats]) => repeats.sort((a, b) => latestStep(b.metrics) - latestStep(a.metrics)));
    return same.map((_, copy) => bySeed.flatMap((repeats) => repeats[copy] ?? [])).filter(({ length }) => length > 0);
  });
  const titles = titlesOf(groups);
  return groups.map((own, i) => ({ title: titles[i], config: { ...own[0].config, run_name: null }, runs: own }));
}

/** At each step, the mean, the lowest and the highest of the seeds that measured it there. */
export function bandOf({ runs }: Setting, metric: string): Band {
  const columns = runs.map(({ metrics }) => columnOf(metrics, metric));
  if (columns.length === 1) return columns[0];
  const steps = Float64Array.from(new Set(columns.flatMap(({ x }) => Array.from(x)))).sort();
  const [y, counts, low, high] = [0, 0, NaN, NaN].map((first) => new Float64Array(steps.length).fill(first));
  for (const column of columns) {
    let place = 0;
    column.y.forEach((value, i) => {
      while (steps[place] < column.x[i]) place++;
      if (!Number.isFinite(value)) return;
      y[place] += value;
      counts[place]++;
      if (!(low[place] <= value)) low[place] = value;
      if (!(high[place] >= value)) high[place] = value;
    });
  }
  return { x: steps, y: y.map((total, place) => total / counts[place]), band: { low, high } };
}

/** `unclear`: the interval holds 0. The last two: the settings mean different things by the metric, or were asked different things. */
type Verdict = 'higher' | 'lower' | 'unclear' | 'too few seeds' | 'other reward' | 'other data';

export interface Score extends Interval {
  /** The finished seeds that measured it. */
  readonly n: number;
  /** From the first setting. */
  readonly difference?: Interval & { readonly verdict: Verdict };
}

/** Each held-out metric that any finished run has, with a score for each setting. */
export type Scores = ReadonlyMap<string, readonly Score[]>;

/** The held-out scores of a finished run's last evaluation. */
export function finalScores(run: ComparedRun): Record<string, number> {
  const step = heldOutSteps(run.metrics).at(-1);
  // The scores of the start are not those of a run that went on from there.
  if (step === undefined || !hasFinished(run) || (step === 0 && run.totalSteps > 0)) return {};
  const scores = Object.entries(metricsAt(run.metrics, step));
  return Object.fromEntries(scores.filter(([name, value]) => name.startsWith('eval_') && Number.isFinite(value)));
}

/** What the user has defined a metric to be. */
function definitionOf(config: TrainConfig, metric: string): string {
  const { reward_funcs: names, reward_weights: weights, custom_rewards: code } = config;
  const kinds = new Map(rewardKindsOf(config));
  const meaningOf = (name = ''): string => {
    const keys = name === ENVIRONMENT_REWARD ? ['environment'] : Object.keys(kinds.get(name)?.keys ?? {});
    return JSON.stringify([code[name], ...keys.map((key) => config[key as ConfigKey])]);
  };
  const paid = names.flatMap((name, i) => (weights[i] === 0 ? [] : [name, weights[i], meaningOf(name)].join()));
  return metric === 'eval_reward' ? paid.sort().join() : meaningOf(loggedRewards(config, [metric]).at(0)?.name);
}

/** Where its held-out rows come from. */
function heldOutDataOf(config: TrainConfig): string {
  return (
    config.eval_dataset_name ?? JSON.stringify([config.dataset_name, config.dataset_config, config.dataset_test_split])
  );
}

function verdictOf({ low, high }: Interval): Verdict {
  return low > 0 ? 'higher' : high < 0 ? 'lower' : Number.isNaN(low) ? 'too few seeds' : 'unclear';
}

/** The first setting is the baseline. */
export function scoresOf(settings: readonly Setting[]): Scores {
  const finals = settings.map(({ runs }) => runs.map(finalScores));
  const scoresFor = (metric: string): Score[] => {
    const values = finals.map((seeds) => seeds.flatMap((scores) => scores[metric] ?? []));
    const comparisons = values.slice(1).filter(({ length }) => length > 1).length;
    return values.map((own, i) => {
      const score = { n: own.length, ...meanInterval(own) };
      if (i === 0 || own.length === 0 || values[0].length === 0) return score;
      const difference = differenceInterval(own, values[0], comparisons);
      const differs = (read: typeof definitionOf): boolean =>
        read(settings[i].config, metric) !== read(settings[0].config, metric);
      const verdict = differs(heldOutDataOf)
        ? 'other data'
        : differs(definitionOf)
          ? 'other reward'
          : verdictOf(difference);
      return { ...score, difference: { ...difference, verdict } };
    });
  };
  return new Map([...new Set(finals.flat().flatMap(Object.keys))].map((metric) => [metric, scoresFor(metric)]));
}
