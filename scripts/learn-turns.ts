/** Trains `starter-tools` and `starter-game` on three seeds, scores each again with what it is told scrambled, and fails on a missed bar. */
import { printResult } from '../src/cli/terminal.ts';
import { CALCULATOR, GUESSING_GAME } from '../src/tasks/starters/scripts.ts';
import { turnsMisses } from './learning/bars.ts';
import { heldOut, markdownTable, startToEnd } from './learning/results.ts';
import { conclude, SEEDS, trainerFor } from './learning/runs.ts';

const SCRAMBLED = {
  'starter-tools': { tools: CALCULATOR.replace('eval(expression)', '3 + Math.floor(Math.random() * 57)') },
  'starter-game': { environment: GUESSING_GAME.replace('guess < state.secret', 'Math.random() < 0.5') },
};

const train = await trainerFor('learn-turns');
const [rows, misses]: [string[][], string[]] = [[], []];
for (const [preset, scrambled] of Object.entries(SCRAMBLED)) {
  for (const seed of SEEDS) {
    const run = await train(preset, seed);
    // Its scores at step 0 are those of the trained weights, on the same episodes.
    const control = await train(preset, seed, { ...scrambled, init_weights_from: `${run.folder}/final`, max_steps: 1 });
    const scores = ['success', 'turns'].map((key) => startToEnd(run, key));
    rows.push([preset, String(seed), ...scores, heldOut(control.start, 'success').toFixed(2)]);
    misses.push(...turnsMisses(run, control));
  }
}
printResult(markdownTable(['Preset', 'Seed', 'success', 'turns', 'success, scrambled'], rows));
conclude(misses);
