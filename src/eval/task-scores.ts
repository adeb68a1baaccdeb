/** The metrics that need no format pattern, under the names that training logs for held-out rows. */
import { storedBins } from '../tasks/metrics/calibration.ts';
import { deviationOf, meanOf, type Statistics } from '../tasks/metrics/statistic.ts';
import { forecastsOf, plainStatistics, type PlainRow } from '../tasks/plain-metrics.ts';
import { episodeStatistics } from '../tasks/turns/episode.ts';
import type { Bootstrap, Sampled } from './bootstrap.ts';
import { descriptionOf } from './reading.ts';
import type { Estimates, TaskScores } from './results.ts';
import { isTagged, type EvaluatedRow, type ModelRun, type Output, type RewardsSetUp } from './types.ts';

interface Measured extends Sampled, Pick<TaskScores, 'reliability'> {
  readonly rewards?: RewardsSetUp;
}

/** An output for which a reward gave no value counts in none of that reward's. */
function rewardStatistics({ each, hasTotal }: RewardsSetUp, rows: readonly EvaluatedRow[]): Statistics {
  const known = (valueOf: (output: Output) => number | null | undefined): number[][] =>
    rows.map(({ outputs }) => outputs.flatMap((output) => valueOf(output) ?? []));
  const totals = known(({ reward }) => reward);
  const statistics: Statistics = hasTotal ? { reward: meanOf(totals, Number) } : {};
  for (const { name, logName } of each) {
    const values = known(({ rewards }) => rewards?.[name]);
    statistics[`rewards/${logName}/mean`] = meanOf(values, Number);
    statistics[`rewards/${logName}/std`] = deviationOf(values, Number);
  }
  return statistics;
}

function measure({ setUp, rows: all }: ModelRun): Measured | undefined {
  const { rewards } = setUp;
  const rows = all.filter(({ outputs }) => outputs.length > 0);
  if (rows.length === 0 || (isTagged(setUp) && !rewards)) return undefined;
  const read = (isTagged(setUp) ? [] : rows).map((row): PlainRow => ({
    row,
    outputs: row.outputs.map((output) => ({ ...output, description: descriptionOf(row, output) })),
  }));
  const forecasts = read.flatMap(forecastsOf);
  return {
    rewards,
    indices: rows.map(({ index }) => index),
    statistics: {
      ...(rewards && rewardStatistics(rewards, rows)),
      ...(read.length > 0 && plainStatistics(read)),
      ...episodeStatistics(rows.map(({ outputs }) => outputs)),
    },
    reliability: forecasts.length > 0 ? storedBins(forecasts) : undefined,
  };
}

function measurable(estimates: Estimates, isWanted: (name: string) => boolean = () => true): Estimates {
  return Object.fromEntries(Object.entries(estimates).filter(([name, { value }]) => value !== null && isWanted(name)));
}

/** One for each run. */
export function taskScoresOf(runs: readonly ModelRun[], bootstrap: Bootstrap): (TaskScores | undefined)[] {
  const measured = runs.map(measure);
  const first = measured.find((each) => each !== undefined);
  return measured.map((own) => {
    if (!own || !first) return undefined;
    const hasOtherRewards = !!own.rewards && !!first.rewards && own.rewards.digest !== first.rewards.digest;
    const isComparable = (name: string): boolean => !(hasOtherRewards && name.startsWith('reward'));
    return {
      metrics: measurable(bootstrap.estimates(own)),
      versusFirst: own === first ? {} : measurable(bootstrap.differences(own, first), isComparable),
      ...(hasOtherRewards && { hasOtherRewards }),
      reliability: own.reliability,
    };
  });
}
