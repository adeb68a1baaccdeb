/** The folders of a run that hold weights: `final/`, and `checkpoint-N/` with all that an exact resume needs. */
import { z } from 'zod';
import { textFile, type ByteSource, type OutputFile } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import type { TrainConfig } from '../../config/keys.ts';
import { configToYaml } from '../config/yaml.ts';
import { readTrainedWeights } from '../../model/adapter.ts';
import { adapterFiles, mergedFiles } from '../../model/export.ts';
import { readJson } from '../../model/file-contents.ts';
import { openSafetensors, readAll, safetensorsFile } from '../../model/safetensors.ts';
import type { ModelFiles, PretrainedModel, TrainedWeights } from '../../model/types.ts';
import type { Snapshot } from '../../rl/events.ts';
import { CONFIG_FILE } from './logs.ts';
import { TRAINED_WITH_FILE, trainedWithFile, type TrainedWith } from './trained-with.ts';
import { readVersioned, versionedFile } from './versioned.ts';

export const FINAL_FOLDER = 'final';

/** Of a model of Verifiable RL, without what a resume needs. The first marks such a folder. */
export const TABLE_MODEL_FILES = [
  'meta.json',
  'table.json',
  'policy.safetensors',
  'classifier.safetensors',
  TRAINED_WITH_FILE,
];

/** Those files without the training rows' hashes, with which anyone could test whether a record was trained on. */
export function exportedTableFiles(folder: ModelFiles): Promise<OutputFile[]> {
  return Promise.all(
    TABLE_MODEL_FILES.map(async (path) => {
      const source = await folder.open(path);
      if (!source) throw new InputError(`${folder.name}: there is no ${path}.`);
      if (path === 'table.json') {
        const table = await readJson(source, z.looseObject({}));
        return textFile(path, `${JSON.stringify({ ...table, training_rows: undefined })}\n`);
      }
      const bytes = await source.read(0, source.size);
      return { path, chunks: () => [bytes] };
    }),
  );
}

const CHECKPOINT_VERSION = 2;
export const STATE_FILE = 'checkpoint.json';
const OPTIMIZER_FILE = 'optimizer.safetensors';

const stateSchema = z.object({ step: z.int().nonnegative(), state: z.unknown() });

export function checkpointName(step: number): string {
  return `checkpoint-${step}`;
}

/** The steps of the checkpoints among a run folder's entries, oldest first. */
export function checkpointSteps(names: readonly string[]): number[] {
  return names
    .flatMap((name) => /^checkpoint-(0|[1-9]\d*)$/.exec(name)?.[1] ?? [])
    .map(Number)
    .sort((a, b) => a - b);
}

/** As in transformers, the last step is saved too, so that a finished run can be made longer. */
export function isCheckpointDue(
  config: Pick<TrainConfig, 'save_strategy' | 'save_steps'>,
  step: number,
  run: { readonly totalSteps: number; readonly stepsPerEpoch: number },
): boolean {
  if (config.save_strategy === 'no' || step === 0) return false;
  const period = config.save_strategy === 'epoch' ? run.stepsPerEpoch : config.save_steps;
  return step % period === 0 || step === run.totalSteps;
}

/** PEFT's layout or, fully tuned, Hugging Face's. */
export function weightFiles(model: PretrainedModel, trained: TrainedWeights): Promise<OutputFile[]> {
  return trained.lora ? adapterFiles(model, trained) : mergedFiles(model, trained);
}

export type PromptAndData = Omit<TrainedWith, 'config' | 'step'>;

/** The weights, and what they were trained with. */
export async function finalFiles(
  model: PretrainedModel,
  config: TrainConfig,
  { step, weights }: Pick<Snapshot, 'step' | 'weights'>,
  more?: PromptAndData,
): Promise<OutputFile[]> {
  return [...(await weightFiles(model, weights)), trainedWithFile({ config, step, ...more })];
}

export async function checkpointFiles(
  model: PretrainedModel,
  config: TrainConfig,
  { step, weights, optimizer, state }: Snapshot,
  more?: PromptAndData,
): Promise<OutputFile[]> {
  return [
    ...(await finalFiles(model, config, { step, weights }, more)),
    safetensorsFile(OPTIMIZER_FILE, optimizer),
    textFile(CONFIG_FILE, configToYaml(config)),
    versionedFile(STATE_FILE, CHECKPOINT_VERSION, { step, state }),
  ];
}

export function readCheckpointState(source: ByteSource): Promise<z.infer<typeof stateSchema>> {
  return readVersioned(source, CHECKPOINT_VERSION, stateSchema);
}

export async function readCheckpoint(files: ModelFiles, base: PretrainedModel): Promise<Snapshot> {
  const [stateFile, optimizerFile] = await Promise.all([files.open(STATE_FILE), files.open(OPTIMIZER_FILE)]);
  if (!stateFile || !optimizerFile) {
    throw new InputError(
      `${files.name}: there is no ${stateFile ? OPTIMIZER_FILE : STATE_FILE}, so the run cannot go on from here.`,
    );
  }
  const { step, state } = await readCheckpointState(stateFile);
  const weights = await readTrainedWeights(files, base);
  return { step, state, weights, optimizer: await readAll(await openSafetensors(optimizerFile)) };
}
