/** Verifiable RL beside its baselines. */
import { indices } from '../../src/base/lists.ts';
import { inputFile } from '../../src/cli/input-file.ts';
import { printResult, say } from '../../src/cli/terminal.ts';
import {
  CLINIC_SLOTS,
  clinicTable,
  readCaseTable,
  readSlotsFile,
  STUDIO_PRESET,
  TableRun,
  type RunInputs,
  type TableSettings,
} from '../../src/methods/verifiable-rl/index.ts';
import { stream } from '../../src/methods/verifiable-rl/streams.ts';
import { someRows } from '../../src/methods/verifiable-rl/tables/cells.ts';
import { dataFile, type Experiments, type Options } from './runs.ts';
import { clinicMisses, pointsTable, pooled, thyroidMisses, type Point, type Points } from './vrl-bars.ts';

const SEEDS = [1, 2, 3, 4, 5];
const FOLDS = 5;
/** Every key at its default, with the rewards and thresholds as think-reason-learn has them. */
const ORIGINAL = { objective: 'rewards' } as const;

async function tablesOf(options: Options, name: string): Promise<RunInputs> {
  const slots = await readSlotsFile(await inputFile(dataFile(options, `tabular/${name}.slots.json`)));
  return { train: await readCaseTable(await inputFile(dataFile(options, `tabular/${name}.csv`))), slots };
}

async function thyroid(options: Options): Promise<RunInputs> {
  return { ...(await tablesOf(options, 'thyroid-train')), heldOut: (await tablesOf(options, 'thyroid-test')).train };
}

/** Each fold is encoded, pretrained and fitted on its own training rows. */
async function heartFolds(options: Options): Promise<RunInputs[]> {
  const { train: whole, slots } = await tablesOf(options, 'heart');
  const order = stream(SEEDS[0], 'split').shuffled(indices(whole.rows.length));
  return indices(FOLDS).map((fold) => ({
    slots,
    train: someRows(
      whole,
      order.filter((_, place) => place % FOLDS !== fold),
    ),
    heldOut: someRows(
      whole,
      order.filter((_, place) => place % FOLDS === fold),
    ),
  }));
}

/** Gives `finish` the trained run, and the policy's last held-out scores. */
async function trained<Result>(
  inputs: RunInputs,
  settings: Partial<TableSettings>,
  finish: (run: TableRun, policy: Point) => Result | Promise<Result>,
): Promise<Result> {
  const began = performance.now();
  const run = await TableRun.open({ ...inputs, settings: { ...settings, eval_steps: 0 } });
  try {
    let policy!: Point;
    for await (const event of run.events()) {
      if (event.type !== 'step' || !event.evaluation) continue;
      const { metrics, counts } = event.evaluation;
      policy = { f05: metrics.f05, meanCost: metrics.mean_cost, meanSlots: metrics.mean_slots, counts };
    }
    const seconds = Math.round((performance.now() - began) / 1000);
    say(`${inputs.train.name}, seed ${settings.seed}: ${brief(policy)}, in ${seconds} s on ${run.backend}`);
    return await finish(run, policy);
  } finally {
    run.dispose();
  }
}

function brief({ f05, meanCost, slots }: Point): string {
  return `F0.5 ${f05.toFixed(3)} at ${meanCost.toFixed(1)}${slots ? ` (${slots.join(', ')})` : ''}`;
}

async function compared(inputs: RunInputs, seed: number): Promise<Points> {
  const points = await trained(inputs, { ...STUDIO_PRESET, seed }, (run) => run.compare());
  say(`  all slots: ${brief(points.allSlots)}; best fixed set: ${brief(points.bestFixed)}`);
  return points;
}

async function alone(name: string, runs: readonly RunInputs[], settings: Partial<TableSettings>): Promise<string[]> {
  const points: Point[] = [];
  for (const inputs of runs) points.push(await trained(inputs, { ...settings, seed: SEEDS[0] }, (_, policy) => policy));
  printResult(`${pointsTable({ [name]: [pooled(points)] })}\n`);
  return [];
}

function printComparison(pointsOf: (who: keyof Points) => Point[]): void {
  const names = { policy: "The studio's preset", allSlots: 'All slots', bestFixed: 'Best fixed set', random: 'Random' };
  const lines = Object.entries(names).map(([who, name]) => [name, pointsOf(who as keyof Points)] as const);
  printResult(`${pointsTable(Object.fromEntries(lines))}\n`);
}

export const VERIFIABLE_RL: Experiments = {
  async thyroid(options) {
    const runs: Points[] = [];
    for (const seed of SEEDS) runs.push(await compared(await thyroid(options), seed));
    printComparison((who) => runs.map((run) => run[who]));
    return thyroidMisses(runs);
  },
  async heart(options) {
    const folds: Points[] = [];
    for (const inputs of await heartFolds(options)) folds.push(await compared(inputs, SEEDS[0]));
    printComparison((who) => [pooled(folds.map((fold) => fold[who]))]);
    return [];
  },
  async clinic() {
    const points = await compared({ train: clinicTable(), slots: CLINIC_SLOTS }, SEEDS[0]);
    printComparison((who) => [points[who]]);
    return clinicMisses(points);
  },
  'thyroid-without-expected-return': async (options) =>
    alone('Without expected_return', [await thyroid(options)], { ...STUDIO_PRESET, expected_return: false }),
  'thyroid-original': async (options) => alone("think-reason-learn's defaults", [await thyroid(options)], ORIGINAL),
  'heart-original': async (options) => alone("think-reason-learn's defaults", await heartFolds(options), ORIGINAL),
};
