/** One run of a preset against its start and its baselines, at one budget, with paired intervals over rows. */
import { basename, join } from 'node:path';
import { printResult } from '../../src/cli/terminal.ts';
import type { TrainConfig } from '../../src/methods/registry.ts';
import { checkpointName, FINAL_FOLDER } from '../../src/runs/folder/checkpoint.ts';
import { prepareToMatch } from '../../src/tasks/matching/match.ts';
import { rowMeanOf, type Statistics } from '../../src/tasks/metrics/statistic.ts';
import { readOutputs } from '../../src/tasks/tagged/outputs.ts';
import { sampleShareBrier } from '../../src/tasks/tagged/shares.ts';
import { soundStatistics } from '../../src/tasks/tagged/sound-metrics.ts';
import { Contest } from './intervals.ts';
import { repliesOf, type ScoredRow } from './replies.ts';
import { missed } from './results.ts';
import {
  backEndOf,
  configIn,
  dataFile,
  flagsOf,
  PYTORCH,
  SEEDS,
  trainedFolder,
  type Experiments,
  type Options,
} from './runs.ts';
import { PLAIN_GRADIENT, RULE_REWARD } from './starters.ts';

interface Comparison {
  readonly preset: string;
  /** A folder of --data, with train.parquet and test.parquet. Without it, the preset's rows are generated. */
  readonly data?: string;
  /** The changes that make each run. The first is set against the others. */
  readonly runs: Readonly<Record<string, Partial<TrainConfig>>>;
  /** The weights that RL starts from, each with the name of its run. */
  readonly starts: Readonly<Record<string, string>>;
  /** All are scored under the last run's config, which needs no judge or reference policy, and these. */
  readonly scoring?: Partial<TrainConfig>;
  readonly keys: readonly string[];
  readonly bars: (contest: Contest) => Record<string, boolean>;
}

/** Of generated data: those that follow the rows which a run holds out. */
const TEST_ROWS = 288;
const EVERY_ROW = 100_000;
const CALIBRATION = ['coverage', 'candidate_brier', 'brier_less_rank_constant', 'brier_skill', 'sample_share_brier'];

function statisticsOf(config: TrainConfig, rows: readonly ScoredRow[]): Statistics {
  const means = Object.keys(rows[0].metrics).map((key) => [key, rowMeanOf(rows.map(({ metrics }) => metrics[key]))]);
  const statistics = Object.fromEntries(means) as Statistics;
  if (!config.reward_funcs.includes('brier')) return statistics;
  const read = readOutputs(config, rows);
  const sound = soundStatistics(config, read);
  return {
    ...statistics,
    ...sound,
    brier_less_rank_constant: (weights) => sound.candidate_brier(weights) - sound.rank_constant_brier(weights),
    sample_share_brier: sampleShareBrier(read),
  };
}

async function compare(
  { preset, data, runs, starts, scoring, keys, bars }: Comparison,
  options: Options,
): Promise<string[]> {
  const { test, torch } = options;
  const file = (split: string): string | undefined => data && dataFile(options, `${data}/${split}.parquet`);
  const set = [...flagsOf({ save_total_limit: 0, ...(data && { dataset_name: file('train') }) }), ...options.set];
  const folders: Record<string, string> = {};
  for (const [name, changes] of Object.entries(runs)) {
    folders[name] = await trainedFolder({ ...options, set }, preset, SEEDS[0], changes);
  }

  const trained = await configIn(Object.values(folders).at(-1)!);
  const skipped = test && !data ? trained.eval_sample_size : 0;
  const rows = test && {
    eval_dataset_name: file('test') ?? null,
    eval_sample_size: data ? EVERY_ROW : skipped + TEST_ROWS,
  };
  const config = { ...trained, ...scoring, ...rows, sft_steps: 0 };
  const unaided = keys.includes('unaided_format_rate');
  const contenders: Record<string, Statistics> = {};
  let size = 0;
  for (const [name, run] of Object.entries({
    ...Object.fromEntries(Object.keys(runs).map((own) => [own, own])),
    ...starts,
  })) {
    const place = name in runs ? FINAL_FOLDER : checkpointName(0);
    const weights = name in runs || trained.sft_steps > 0 ? join(folders[run], place) : null;
    const kept = [basename(folders[run]), place, test ? 'test' : 'held-out', torch ? 'torch' : 'engine'].join('.');
    const request = { config: { ...config, init_weights_from: weights }, skipped, unaided, torch };
    const replies = await repliesOf(join(options.folder, `${kept}.json`), request);
    await prepareToMatch(replies.flatMap(({ row }) => row.answers));
    [contenders[name], size] = [statisticsOf(config, replies), replies.length];
  }

  const contest = new Contest(contenders, size);
  const backEnds = new Set(await Promise.all(Object.values(folders).map(backEndOf)));
  printResult(
    `${contest.table(keys)}\n\n${preset}, seed ${SEEDS[0]}: ${size} ${test ? 'test' : 'held-out'} rows x ${config.num_generations_eval}, ` +
      `with 95% intervals. Trained by ${[...backEnds].join(' and ')}; scored by ${torch ? PYTORCH : "the studio's engine"}.\n`,
  );
  return missed(bars(contest)).map((bar) => `${preset}, ${bar}`);
}

const STARTER_WARM_UP = { sft_steps: 120, sft_learning_rate: 3e-3 };

const LIST: Readonly<Record<string, Comparison>> = {
  'starter-self': {
    preset: 'starter',
    runs: {
      'Self, then RL': { ...STARTER_WARM_UP, sft_confidences: 'self', sft_self_steps: 120 },
      'Descending, then RL': { ...STARTER_WARM_UP, sft_confidences: 'descending' },
    },
    starts: { Self: 'Self, then RL', Descending: 'Descending, then RL' },
    scoring: { num_generations_eval: 8 },
    keys: CALIBRATION,
    bars: (contest) => ({
      'with no RL, its own samples teach better confidences than sorted ones do':
        contest.score('candidate_brier', 'Self').high < contest.score('candidate_brier', 'Descending').low,
    }),
  },
  smollm2: {
    preset: 'smollm2',
    data: 'ddxplus',
    runs: { RLCR: {} },
    starts: { 'Warm-up': 'RLCR' },
    keys: [...CALIBRATION, 'unaided_format_rate'],
    bars: (contest) => ({
      'the Brier score is below that of a constant for each rank': contest.score('brier_less_rank_constant').high < 0,
      'Brier skill reaches 0.2': contest.score('brier_skill').value >= 0.2,
      'coverage reaches 2.2': contest.score('coverage').value >= 2.2,
      '95% of unaided replies are valid': contest.score('unaided_format_rate').value >= 0.95,
    }),
  },
  'smollm2-grpo': {
    preset: 'smollm2-grpo',
    runs: { GRPO: {} },
    starts: { Start: 'GRPO' },
    keys: ['accuracy'],
    bars: (contest) => ({ 'accuracy rises': contest.lead('accuracy', 'Start').low > 0 }),
  },
  'smollm2-rlpr': {
    preset: 'smollm2-rlpr',
    runs: { RLPR: {}, Rule: RULE_REWARD },
    starts: { 'Warm-up': 'RLPR' },
    keys: ['accuracy'],
    bars: (contest) => ({ 'accuracy rises': contest.lead('accuracy', 'Warm-up').low > 0 }),
  },
  'smollm2-rosa': {
    preset: 'smollm2-rosa',
    runs: { ROSA: {}, Plain: PLAIN_GRADIENT },
    starts: { 'Warm-up': 'ROSA' },
    keys: ['distinct_right_answers', 'accuracy', 'reward'],
    bars: (contest) => ({
      'ROSA keeps more distinct right answers than plain policy gradient':
        contest.lead('distinct_right_answers', 'Plain').low > 0,
    }),
  },
  'smolvlm-evo-pi': {
    preset: 'smolvlm-evo-pi',
    data: 'vqa-rad',
    runs: { Principles: {}, None: { evo_mode: 'none' } },
    starts: { 'Warm-up': 'None' },
    scoring: { num_generations_eval: 4 },
    keys: ['accuracy', 'shuffled_images_accuracy', 'question_only_accuracy'],
    bars: (contest) => ({ 'accuracy rises': contest.lead('accuracy', 'Warm-up').low > 0 }),
  },
};

export const COMPARISONS: Experiments = Object.fromEntries(
  Object.entries(LIST).map(([name, comparison]) => [name, (options: Options) => compare(comparison, options)]),
);
