/** Trains the named starter presets, or all of them, on three seeds, prints the held-out scores, and fails on a missed bar. */
import { InputError } from '../src/base/errors.ts';
import { printResult } from '../src/cli/terminal.ts';
import { missed, type FinishedRun } from './learning/results.ts';
import { conclude, SEEDS, trainerFor } from './learning/runs.ts';
import { gapClosed, missedBars, resultsTable } from './starter/verdict.ts';

const PRESETS = ['starter', 'starter-long', 'starter-rlvr', 'starter-single'] as const;

function missesOf(run: FinishedRun): string[] {
  if (run.preset === 'starter') return missedBars(run);
  return run.preset === 'starter-long' ? missed({ 'half of the gap is closed': gapClosed(run) >= 0.5 }) : [];
}

const named = process.argv.slice(2);
const chosen = PRESETS.filter((preset) => named.length === 0 || named.includes(preset));
if (chosen.length < named.length) throw new InputError(`The presets are ${PRESETS.join(', ')}.`);

const train = await trainerFor('learn-starter');
const runs: FinishedRun[] = [];
for (const preset of chosen) {
  // The ablations need all three seeds too: ungraded confidences drift, and one seed can drift the right way.
  for (const seed of SEEDS) runs.push(await train(preset, seed));
  printResult(`${resultsTable(runs.slice(-SEEDS.length))}\n`);
}

conclude(runs.flatMap((run) => missesOf(run).map((bar) => `${run.preset} at seed ${run.seed}, ${bar}`)));
