/** Trains the Evo-PI starter with no, fixed and evolving principles, under GRPO and GSPO, and fails on a missed bar. */
import { mean } from '../src/base/statistics.ts';
import { printResult } from '../src/cli/terminal.ts';
import { evoPiMisses } from './learning/bars.ts';
import { heldOut, markdownTable, type FinishedRun } from './learning/results.ts';
import { conclude, SEEDS, trainerFor } from './learning/runs.ts';

const PRESETS = { GRPO: 'starter-evo-pi', GSPO: 'starter-evo-pi-gspo' } as const;

const train = await trainerFor('learn-evo-pi');
const rows: string[][] = [];
const misses: string[] = [];

for (const [loss, preset] of Object.entries(PRESETS)) {
  for (const mode of ['none', 'fixed', 'evolving'] as const) {
    const runs: FinishedRun[] = [];
    for (const seed of SEEDS) runs.push(await train(preset, seed, { evo_mode: mode }));
    const over = (line: 'start' | 'end', key: string): number[] => runs.map((run) => heldOut(run[line], key));
    const means = [over('start', 'accuracy'), over('end', 'accuracy'), over('end', 'shuffled_images/accuracy')].map(
      mean,
    );
    const [start, end, shuffled] = means.map((value) => value.toFixed(3));
    rows.push([
      loss,
      mode,
      start,
      end,
      over('end', 'accuracy')
        .map((value) => value.toFixed(3))
        .join(', '),
      shuffled,
    ]);
    if (preset === 'starter-evo-pi' && mode === 'evolving') misses.push(...runs.flatMap(evoPiMisses));
  }
}
printResult(
  markdownTable(['Loss', 'Principles', 'Start', 'End', `End, seeds ${SEEDS.join(', ')}`, 'Images shuffled'], rows),
);
conclude(misses);
