/** Trains `starter-rlpr` beside a rule reward on three seeds, then its ablations on one, and fails on a missed bar. */
import { printResult } from '../src/cli/terminal.ts';
import { SUMS_PROMPTS } from '../src/methods/presets.ts';
import type { TrainConfig } from '../src/methods/registry.ts';
import { PROBLEM_PLACE } from '../src/tasks/think-answer.ts';
import { rlprMisses } from './learning/bars.ts';
import { markdownTable, startToEnd, type FinishedRun } from './learning/results.ts';
import { conclude, SEEDS, trainerFor } from './learning/runs.ts';

const RULE = { reward_funcs: ['accuracy', 'format'], reward_weights: [0.9, 0.1] };

const ABLATIONS: Readonly<Record<string, Partial<TrainConfig>>> = {
  'No debiasing': { rlpr_debias: false },
  'No filter': { std_filter_beta: 0 },
  Likelihood: { rlpr_aggregation: 'geometric_mean' },
  'Another template': {
    rlpr_format_mode: 'R1_nothink',
    system_prompt: '',
    rlpr_template: PROBLEM_PLACE + SUMS_PROMPTS.inUserTurn,
  },
};

const KEYS = ['accuracy', 'rlpr_raw', 'format_rate'];

const train = await trainerFor('learn-rlpr');
const rows: string[][] = [];
const misses: string[] = [];

function rowOf(name: string, run: FinishedRun): string[] {
  return [name, String(run.seed), ...KEYS.map((key) => startToEnd(run, key))];
}

for (const seed of SEEDS) {
  const [rlpr, rule] = [await train('starter-rlpr', seed), await train('starter-rlpr', seed, RULE)];
  rows.push(rowOf('RLPR', rlpr), rowOf('Rule', rule));
  misses.push(...rlprMisses(rlpr, rule));
}
for (const [name, changes] of Object.entries(ABLATIONS)) {
  rows.push(rowOf(name, await train('starter-rlpr', SEEDS[0], changes)));
}
printResult(markdownTable(['Start → end', 'Seed', ...KEYS], rows));
conclude(misses);
