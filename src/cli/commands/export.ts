/** `rollout export`. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../base/errors.ts';
import { isStarterModel } from '../../base/starters.ts';
import { ADAPTER_CONFIG_FILE } from '../../model/adapter.ts';
import { exportModel } from '../export-folder.ts';
import { nodeHost } from '../host.ts';
import { located, RunFolder } from '../run-folder.ts';
import { adviseBase, printResult } from '../terminal.ts';

export interface ExportFlags {
  readonly run: string;
  readonly checkpoint?: number;
  readonly format: 'adapter' | 'merged' | 'gguf' | 'trl';
  readonly dtype?: string;
  readonly output: string;
  readonly base?: string;
}

async function weightsFolder(run: RunFolder, checkpoint: number | undefined): Promise<string> {
  const steps = await run.checkpoints();
  if (checkpoint === undefined && run.isFinished) return run.finalPath;
  if (checkpoint !== undefined && steps.includes(checkpoint)) return run.checkpointPath(checkpoint);
  const lack = checkpoint === undefined ? 'the run has not finished' : `there is no checkpoint ${checkpoint}`;
  const choice = steps.length > 0 ? `--checkpoint can be ${steps.join(', ')}` : 'It has no checkpoints';
  throw new InputError(`${run.path}: ${lack}. ${choice}.`);
}

/** A run from the app names its base as the browser did, which is a folder beside the run once both are unpacked. */
function baseNear(run: string, named: string): string | undefined {
  return (isStarterModel(named) ? [] : [named, join(run, '..', named)]).find((place) => existsSync(place));
}

export async function exportCommand(flags: ExportFlags): Promise<void> {
  const { run: path, checkpoint: step, format, dtype, output } = flags;
  const folder = new RunFolder(path);
  const saved = await folder.read();
  const run = { ...saved, config: located(saved) };
  const model = await weightsFolder(folder, step);
  const isAdapter = existsSync(join(model, ADAPTER_CONFIG_FILE));
  const base = flags.base ?? (isAdapter ? baseNear(path, run.config.model_name_or_path) : undefined);
  await exportModel(nodeHost(), { model, format, dtype, output, run, step, base }).catch(adviseBase);
  printResult(output);
}
