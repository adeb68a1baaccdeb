/** Verifiable RL in the studio: a second kind of run, which trains small networks on a table and no language model. */
import { z } from 'zod';
import { textFile, type OutputFile } from '../../base/bytes.ts';
import { neededFile, readJson } from '../../model/file-contents.ts';
import type { ModelFiles } from '../../model/types.ts';
import { departure } from '../../rewards/reward.ts';
import type { Method } from '../method.ts';
import {
  TABLE_SCORES,
  unreadForTables,
  VERIFIABLE_RL,
  VERIFIABLE_RL_PRESET,
  verifiableRlConflicts,
  verifiableRlKeys,
  type TableRunConfig,
} from './studio/config.ts';
import type { ComparisonFile } from './studio/training.ts';

const CONTENDERS = {
  policy: 'This policy',
  bestFixed: 'Best fixed set',
  allSlots: 'All slots',
  random: 'Random policy',
};

function comparisonLines(comparison: ComparisonFile): string[] {
  return (Object.keys(CONTENDERS) as (keyof typeof CONTENDERS)[]).map((name) => {
    const { f05, meanCost, slots } = comparison[name];
    const set = name === 'bestFixed' ? `  (${slots?.join(', ') || 'no slot'})` : '';
    return `${CONTENDERS[name].padEnd(16)}F0.5 ${f05.toFixed(3)}  cost ${meanCost.toFixed(2)}${set}`;
  });
}

/** Of a model of Verifiable RL, without what a resume needs. The first marks such a folder. */
const TABLE_MODEL_FILES = ['meta.json', 'table.json', 'policy.safetensors', 'classifier.safetensors'];

/** Those files without the training rows' hashes, with which anyone could test whether a record was trained on. */
function exportedTableFiles(folder: ModelFiles): Promise<OutputFile[]> {
  return Promise.all(
    TABLE_MODEL_FILES.map(async (path) => {
      const source = await neededFile(folder, path);
      if (path === 'table.json') {
        const table = await readJson(source, z.looseObject({}));
        return textFile(path, `${JSON.stringify({ ...table, training_rows: undefined })}\n`);
      }
      const bytes = await source.read(0, source.size);
      return { path, chunks: () => [bytes] };
    }),
  );
}

export const verifiableRl: Method<TableRunConfig> = {
  name: VERIFIABLE_RL,
  title: 'Verifiable RL',
  presets: { [VERIFIABLE_RL]: VERIFIABLE_RL_PRESET },
  keys: verifiableRlKeys,
  keyPrefix: 'vrl_',
  defaults: () => ({ metric_for_best_model: 'f05' }),
  conflicts: verifiableRlConflicts,
  unread: unreadForTables,
  fileKeys: { vrl_slots: async (file) => (await import('./tables/slots-file.ts')).readSlotsFile(file) },
  freeKeys: ['vrl_n_iterations', 'vrl_device', 'vrl_compare', 'vrl_supervisor_url'],
  lengthKeys: ['vrl_n_iterations'],

  files: { 'comparison.json': {} },
  kind: {
    format: 'networks',
    lacks: 'no language model, and so no prompt or completion. Score a table with it instead.',
    warmUpSteps: (config) => config.vrl_pretrain_epochs,
    open: async (config, inputs) => (await import('./studio/training.ts')).openTableTraining(config, inputs),
    modelMark: TABLE_MODEL_FILES[0],
    evaluate: async (...given) => (await import('./studio/scoring.ts')).scoreTable(...given),
    exportFiles: exportedTableFiles,
    modelCard: (origin) =>
      [
        '# A classifier that decides which test to order next',
        `A policy and a classifier, ${origin}. They take a table's rows, and no prompt.`,
        '## Use',
        'Drop this folder on Rollout Studio, or score a table with the same columns:',
        '```sh\nrollout eval --model . --dataset cases.csv --output scores\n```\n',
      ].join('\n\n'),
  },

  departures: ({ vrl_supervisor_url: url }) =>
    departure(url, 'supervisor', 'the names of the slots, and the cells of training and held-out rows'),
  headlineMetrics: TABLE_SCORES,
  describeRound: ({ files }) => comparisonLines(files['comparison.json'] as ComparisonFile),
  trl: { obstacle: () => 'Verifiable RL trains no language model, so TRL cannot go on with it.' },
};
