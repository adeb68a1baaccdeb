/** Trains `starter-grpo` on three seeds, and fails on a missed bar. */
import { printResult } from '../src/cli/terminal.ts';
import { grpoMisses } from './learning/bars.ts';
import { markdownTable, startToEnd, type FinishedRun } from './learning/results.ts';
import { conclude, SEEDS, trainerFor } from './learning/runs.ts';

const KEYS = ['accuracy', 'answer_brier', 'distinct_completions'];

const train = await trainerFor('learn-grpo');
const runs: FinishedRun[] = [];
for (const seed of SEEDS) runs.push(await train('starter-grpo', seed));
const rows = runs.map((run) => [String(run.seed), ...KEYS.map((key) => startToEnd(run, key))]);
printResult(markdownTable(['Seed', ...KEYS], rows));
conclude(runs.flatMap(grpoMisses));
