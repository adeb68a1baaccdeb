/** The starters' presets beside their baselines, over seeds. */
import { join } from 'node:path';
import { mean } from '../../src/base/statistics.ts';
import { printResult } from '../../src/cli/terminal.ts';
import { SUMS_PROMPTS } from '../../src/methods/presets.ts';
import type { TrainConfig } from '../../src/methods/registry.ts';
import { CALCULATOR, GUESSING_GAME } from '../../src/tasks/starters/scripts.ts';
import type { Metrics } from '../../src/tasks/task.ts';
import { PROBLEM_PLACE } from '../../src/tasks/think-answer.ts';
import { gapClosed, missedBars, resultsTable } from '../starter/verdict.ts';
import {
  ANSWERS,
  answersMisses,
  BANDS,
  evoPiMisses,
  grpoMisses,
  lengthsMisses,
  parityMisses,
  PREFERENCES,
  rlprMisses,
  turnsMisses,
} from './bars.ts';
import { heldOut, markdownTable, missed, scoresTable, startToEnd, type FinishedRun } from './results.ts';
import { flagsOf, SEEDS, train, trainedFolder, type Experiments, type Options } from './runs.ts';

export const RULE_REWARD = { reward_funcs: ['accuracy', 'format'], reward_weights: [0.9, 0.1] };
export const PLAIN_GRADIENT = { rosa_objective: 'mean' } as const;

const RLPR_ABLATIONS: Readonly<Record<string, Partial<TrainConfig>>> = {
  'No debiasing': { rlpr_debias: false },
  'No filter': { std_filter_beta: 0 },
  Likelihood: { rlpr_aggregation: 'geometric_mean' },
  'Another template': {
    rlpr_format_mode: 'R1_nothink',
    system_prompt: '',
    rlpr_template: PROBLEM_PLACE + SUMS_PROMPTS.inUserTurn,
  },
};
const PASS = ['rosa_pass@1', 'rosa_pass@4', 'rosa_pass@16'];
const [SEED] = SEEDS;

const each = (prefix: string, rewards: readonly string[]): string[] => rewards.map((name) => `${prefix}/${name}`);
const print = (table: string): void => printResult(`${table}\n`);

async function onEverySeed(options: Options, preset: string, changes?: Partial<TrainConfig>): Promise<FinishedRun[]> {
  const runs: FinishedRun[] = [];
  for (const seed of SEEDS) runs.push(await train(options, preset, seed, changes));
  return runs;
}

/** The ablations need all three seeds too: ungraded confidences drift, and one seed can drift the right way. */
function multiAnswer(preset: string, missesOf: (run: FinishedRun) => string[] = () => []): Experiments {
  return {
    async [preset](options) {
      const runs = await onEverySeed(options, preset);
      print(resultsTable(runs));
      return runs.flatMap((run) => missesOf(run).map((bar) => `${preset} at seed ${run.seed}, ${bar}`));
    },
  };
}

async function besidePlain(options: Options, preset: string, keys: string[]): Promise<[FinishedRun, FinishedRun]> {
  const [rosa, plain] = [await train(options, preset, SEED), await train(options, preset, SEED, PLAIN_GRADIENT)];
  print(scoresTable(keys, Object.entries({ Start: rosa.start, ROSA: rosa.end, Plain: plain.end })));
  return [rosa, plain];
}

/** Each trained model is scored again, on the same episodes, with what it is told `scrambled`. */
function severalTurns(preset: string, scrambled: Partial<TrainConfig>): Experiments {
  return {
    async [preset](options) {
      const [rows, misses]: [string[][], string[]] = [[], []];
      for (const run of await onEverySeed(options, preset)) {
        const changes = {
          ...scrambled,
          init_weights_from: join(await trainedFolder(options, preset, run.seed), 'final'),
          max_steps: 0,
        };
        const control = await train(
          { ...options, folder: join(options.folder, 'scrambled'), set: [...options.set, ...flagsOf(changes)] },
          preset,
          run.seed,
        );
        rows.push([String(run.seed), startToEnd(run, 'success'), heldOut(control.start, 'success').toFixed(3)]);
        misses.push(...turnsMisses(run, control));
      }
      print(markdownTable(['Seed', 'success', 'scrambled'], rows));
      return misses;
    },
  };
}

export const STARTERS: Experiments = {
  ...severalTurns('starter-tools', {
    tools: CALCULATOR.replace('eval(expression)', '3 + Math.floor(Math.random() * 57)'),
  }),
  ...severalTurns('starter-game', {
    environment: GUESSING_GAME.replace('guess < state.secret', 'Math.random() < 0.5'),
  }),
  ...multiAnswer('starter', missedBars),
  ...multiAnswer('starter-long', (run) => missed({ 'half of the gap is closed': gapClosed(run) >= 0.5 })),
  ...multiAnswer('starter-rlvr'),
  ...multiAnswer('starter-single'),

  async 'starter-grpo'(options) {
    const keys = ['accuracy', 'answer_brier', 'distinct_completions'];
    const runs = await onEverySeed(options, 'starter-grpo');
    const rows = runs.map((run) => [String(run.seed), ...keys.map((key) => startToEnd(run, key))]);
    print(markdownTable(['Seed', ...keys], rows));
    return runs.flatMap(grpoMisses);
  },

  async 'starter-rlpr'(options) {
    const keys = ['accuracy', 'rlpr_raw', 'format_rate'];
    const rowOf = (name: string, run: FinishedRun): string[] => [
      name,
      String(run.seed),
      ...keys.map((key) => startToEnd(run, key)),
    ];
    const [rlpr, rule] = [
      await onEverySeed(options, 'starter-rlpr'),
      await onEverySeed(options, 'starter-rlpr', RULE_REWARD),
    ];
    const rows = rlpr.flatMap((run, i) => [rowOf('RLPR', run), rowOf('Rule', rule[i])]);
    for (const [name, changes] of Object.entries(RLPR_ABLATIONS)) {
      rows.push(rowOf(name, await train(options, 'starter-rlpr', SEED, changes)));
    }
    print(markdownTable(['Start → end', 'Seed', ...keys], rows));
    return rlpr.flatMap((run, i) => rlprMisses(run, rule[i]));
  },

  async 'starter-rosa'(options) {
    const [rosa, plain] = [
      await onEverySeed(options, 'starter-rosa'),
      await onEverySeed(options, 'starter-rosa', PLAIN_GRADIENT),
    ];
    const lines = SEEDS.flatMap((seed, i) =>
      Object.entries({ [`ROSA, seed ${seed}`]: rosa[i].end, [`Plain, seed ${seed}`]: plain[i].end }),
    );
    print(scoresTable([...each('rosa_mass', ANSWERS), 'rosa_distance'], [['Start', rosa[0].start], ...lines]));
    return rosa.flatMap((run, i) => answersMisses(run, plain[i]));
  },

  async 'rosa-parity'(options) {
    const keys = [...each('rosa_mass', PREFERENCES), ...each('rosa_pass@16', PREFERENCES)];
    return parityMisses(...(await besidePlain(options, 'rosa-parity', keys)));
  },

  async 'rosa-lengths'(options) {
    const [rosa] = await besidePlain(options, 'rosa-lengths', [...each('rosa_mass', BANDS), ...PASS]);
    return lengthsMisses(rosa);
  },

  async 'rosa-judges'(options) {
    const lines: [string, Metrics][] = [];
    for (const objective of ['max', 'softmax', 'mean', 'ensemble_min', 'mean_minus_std'] as const) {
      const { start, end } = await train(options, 'rosa-judges', SEED, { rosa_objective: objective });
      if (lines.length === 0) lines.push(['Start', start]);
      lines.push([objective, end]);
    }
    print(scoresTable(PASS, lines));
    return [];
  },

  async 'starter-evo-pi'(options) {
    const [rows, misses]: [string[][], string[]] = [[], []];
    for (const [loss, preset] of Object.entries({ GRPO: 'starter-evo-pi', GSPO: 'starter-evo-pi-gspo' })) {
      for (const mode of ['none', 'fixed', 'evolving'] as const) {
        const runs = await onEverySeed(options, preset, { evo_mode: mode });
        const over = (line: 'start' | 'end', key: string): number[] => runs.map((run) => heldOut(run[line], key));
        const scores = [over('start', 'accuracy'), over('end', 'accuracy'), over('end', 'shuffled_images/accuracy')];
        const [start, end, shuffled] = scores.map((values) => mean(values).toFixed(3));
        rows.push([loss, mode, start, end, scores[1].map((value) => value.toFixed(3)).join(', '), shuffled]);
        if (loss === 'GRPO' && mode === 'evolving') misses.push(...runs.flatMap(evoPiMisses));
      }
    }
    print(
      markdownTable(['Loss', 'Principles', 'Start', 'End', `End, seeds ${SEEDS.join(', ')}`, 'Images shuffled'], rows),
    );
    return misses;
  },
};
