/** `rollout train`, for Verifiable RL. */
import type { Gpu } from '../../gpu/device.ts';
import { inputsFor } from '../../methods/verifiable-rl/studio/inputs.ts';
import { SavedTableRun } from '../../methods/verifiable-rl/studio/saved-table-run.ts';
import type { ComparisonFile } from '../../methods/verifiable-rl/studio/types.ts';
import type { TrainingEvent } from '../../rl/events.ts';
import { Recorder } from '../../runs/recorder.ts';
import { diskStore } from '../disk-store.ts';
import { folderFiles } from '../folder.ts';
import { namedGpu } from '../gpu.ts';
import { inputFile } from '../input-file.ts';
import { Interrupt } from '../interrupt.ts';
import { judgeKey } from '../judge-key.ts';
import { openNamed } from '../models.ts';
import { located, type Opening } from '../run-folder.ts';
import { listed } from '../step-report.ts';
import { nodeEmbedder, offerWebGpu } from '../tables.ts';
import { printResult, say, showProgress } from '../terminal.ts';

export const TABLE_SCORES = ['f05', 'precision', 'recall', 'mean_cost', 'mean_slots'];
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

/** Updates take a moment, so only those with held-out scores get a line. */
function linesOf(event: TrainingEvent, totalSteps: number): string[] {
  if (event.type === 'notice') return [event.text];
  if (event.type === 'interlude') return comparisonLines(event.files['comparison.json'] as ComparisonFile);
  if (event.type !== 'step' || event.evaluation === undefined) return [];
  return [
    [`step ${event.step}/${totalSteps}`, 'held out:', ...listed(event.metrics, TABLE_SCORES, 'eval_')].join('  '),
  ];
}

export async function trainTable({ folder, config, saved, from, beforeWriting }: Opening): Promise<void> {
  let gpu: Gpu | undefined;
  await offerWebGpu(config);
  const inputs = await inputsFor(saved ? located({ config, facts: saved.facts }) : config, {
    openTable: inputFile,
    embed: nodeEmbedder(config.vrl_embedding_model),
    openModel: (name, options) => openNamed(name, { ...options, stored: from !== undefined }),
    requestGpu: async () => (gpu = await namedGpu()),
    judgeKey,
  });
  const checkpoint = from === undefined ? undefined : folderFiles(folder.checkpointPath(from));
  const run = await SavedTableRun.open(config, inputs, checkpoint, (label, share) =>
    showProgress(`${label}: ${Math.floor(100 * share)}%`),
  );
  try {
    say(
      `Data: ${inputs.train.name}, ${run.facts.train_rows} rows to train on and ${run.facts.held_out_rows} held out.`,
    );
    await beforeWriting();
    const facts = { working_directory: process.cwd(), notices: [], ...saved?.facts, ...run.facts };
    const recorder = new Recorder(diskStore(folder), config, facts, { casesOf: () => [] });
    await recorder.begin(run, run.start);
    const interrupt = new Interrupt(run);
    const outcome = await run.train(recorder, (event) => {
      if (event.type !== 'notice') interrupt.afterStep();
      linesOf(event, run.totalSteps).forEach(say);
    });
    if (outcome === 'finished') return printResult(folder.finalPath);
    process.exitCode = interrupt.exitCode;
    say(`Stopped after step ${run.step}. To go on: rollout train --output ${folder.path} --resume`);
    printResult(folder.checkpointPath(run.step));
  } finally {
    run.dispose();
    gpu?.destroy();
  }
}
