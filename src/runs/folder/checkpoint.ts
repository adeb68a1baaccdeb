/** The folders of a run that hold weights: `final/`, and `checkpoint-N/` with all that an exact resume needs. */
import { z } from 'zod';
import type { ByteSource, OutputFile } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import { readTrainedWeights } from '../../model/adapter.ts';
import { adapterFiles, mergedFiles } from '../../model/export.ts';
import { readVersioned, versionedFile } from '../../model/file-contents.ts';
import { openSafetensors, readAll, safetensorsFile } from '../../model/safetensors.ts';
import type { ModelFiles, PretrainedModel, TrainedWeights } from '../../model/types.ts';
import type { Snapshot } from '../../rl/state.ts';

export const FINAL_FOLDER = 'final';

const CHECKPOINT_VERSION = 2;
const STATE_FILE = 'checkpoint.json';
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

/** What a language model's checkpoint has besides its weights. */
export function resumeFiles({ step, optimizer, state }: Snapshot): OutputFile[] {
  return [safetensorsFile(OPTIMIZER_FILE, optimizer), versionedFile(STATE_FILE, CHECKPOINT_VERSION, { step, state })];
}

function readCheckpointState(source: ByteSource): Promise<z.infer<typeof stateSchema>> {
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
