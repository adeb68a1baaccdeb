/** Trains ROSA's presets beside their baselines, and fails on a missed bar. Arguments name the experiments to run. */
import { InputError } from '../src/base/errors.ts';
import { printResult } from '../src/cli/terminal.ts';
import type { Metrics } from '../src/tasks/task.ts';
import { ANSWERS, answersMisses, BANDS, lengthsMisses, parityMisses, PREFERENCES } from './learning/bars.ts';
import { scoresTable } from './learning/results.ts';
import { conclude, SEEDS, trainerFor } from './learning/runs.ts';

const PLAIN = { rosa_objective: 'mean' } as const;
const PASS = ['rosa_pass@1', 'rosa_pass@4', 'rosa_pass@16'];
const [SEED] = SEEDS;

const train = await trainerFor('learn-rosa');

function each(prefix: string, rewards: readonly string[]): string[] {
  return rewards.map((name) => `${prefix}/${name}`);
}

/** Each prints its table, and gives the bars that it missed. */
const EXPERIMENTS: Readonly<Record<string, () => Promise<string[]>>> = {
  async answers() {
    const lines: [string, Metrics][] = [];
    const misses: string[] = [];
    for (const seed of SEEDS) {
      const [rosa, plain] = [await train('starter-rosa', seed), await train('starter-rosa', seed, PLAIN)];
      if (seed === SEED) lines.push(['Start', rosa.start]);
      lines.push([`ROSA, seed ${seed}`, rosa.end], [`Plain, seed ${seed}`, plain.end]);
      misses.push(...answersMisses(rosa, plain));
    }
    printResult(`${scoresTable([...each('rosa_mass', ANSWERS), 'rosa_distance'], lines)}\n`);
    return misses;
  },
  async parity() {
    const [rosa, plain] = [await train('rosa-parity', SEED), await train('rosa-parity', SEED, PLAIN)];
    const keys = [...each('rosa_mass', PREFERENCES), ...each('rosa_pass@16', PREFERENCES)];
    printResult(`${scoresTable(keys, Object.entries({ Start: rosa.start, ROSA: rosa.end, Plain: plain.end }))}\n`);
    return parityMisses(rosa, plain);
  },
  async lengths() {
    const [rosa, plain] = [await train('rosa-lengths', SEED), await train('rosa-lengths', SEED, PLAIN)];
    const keys = [...each('rosa_mass', BANDS), ...PASS];
    printResult(`${scoresTable(keys, Object.entries({ Start: rosa.start, ROSA: rosa.end, Plain: plain.end }))}\n`);
    return lengthsMisses(rosa);
  },
  async judges() {
    const lines: [string, Metrics][] = [];
    for (const objective of ['max', 'softmax', 'mean', 'ensemble_min', 'mean_minus_std'] as const) {
      const { start, end } = await train('rosa-judges', SEED, { rosa_objective: objective });
      if (lines.length === 0) lines.push(['Start', start]);
      lines.push([objective, end]);
    }
    printResult(`${scoresTable(PASS, lines)}\n`);
    return [];
  },
};

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(EXPERIMENTS);
const unknown = wanted.find((name) => !Object.hasOwn(EXPERIMENTS, name));
if (unknown) throw new InputError(`There is no experiment ${unknown}: choose ${Object.keys(EXPERIMENTS).join(', ')}.`);
const misses: string[] = [];
for (const name of wanted) misses.push(...(await EXPERIMENTS[name]()));
conclude(misses);
