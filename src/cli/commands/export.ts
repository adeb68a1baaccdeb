/** `rollout export`. It needs the run's base model, and no GPU. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { OutputFile } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { isStarterModel } from '../../base/starters.ts';
import { isTableRun } from '../../config/verifiable-rl.ts';
import { exportFiles } from '../../inference/export.ts';
import type { OpenedModel } from '../../inference/open.ts';
import { ADAPTER_CONFIG_FILE } from '../../model/adapter.ts';
import { TABLE_MODEL_FILES } from '../../run-folder/checkpoint.ts';
import { namesIn, writeFiles } from '../folder.ts';
import { inputFile } from '../input-file.ts';
import { openNamed } from '../models.ts';
import { located, RunFolder } from '../run-folder.ts';
import { printResult, say } from '../terminal.ts';

export interface ExportOptions {
  readonly run: string;
  readonly checkpoint?: number;
  readonly format: 'adapter' | 'merged';
  readonly output: string;
  readonly base?: string;
}

/** Also the other format's: transformers would apply an adapter again to the merged model beside it. */
const MODEL_MARKS = ['config.json', ADAPTER_CONFIG_FILE];

async function weightsFolder(run: RunFolder, checkpoint: number | undefined): Promise<string> {
  const steps = await run.checkpoints();
  if (checkpoint === undefined && run.isFinished) return run.finalPath;
  if (checkpoint !== undefined && steps.includes(checkpoint)) return run.checkpointPath(checkpoint);
  const lack = checkpoint === undefined ? 'the run has not finished' : `there is no checkpoint ${checkpoint}`;
  const choice = steps.length > 0 ? `--checkpoint can be ${steps.join(', ')}` : 'It has no checkpoints';
  throw new InputError(`${run.path}: ${lack}. ${choice}.`);
}

/** A run from the app names its base as the browser did, which is a folder beside the run once both are unpacked. */
async function openWeights({ run: runPath, checkpoint, base }: ExportOptions): Promise<OpenedModel> {
  const run = new RunFolder(runPath);
  const { model_name_or_path: named } = located(await run.read());
  const folder = await weightsFolder(run, checkpoint);
  if (!existsSync(join(folder, ADAPTER_CONFIG_FILE))) return openNamed(folder, { base });
  const places = isStarterModel(named) ? [] : [named, join(runPath, '..', named)];
  return openNamed(folder, { base: base ?? places.find((place) => existsSync(place)) });
}

/** Verifiable RL's networks are whole, so `merged` is a copy of them. */
async function networkFiles({ run, checkpoint, format }: ExportOptions): Promise<OutputFile[]> {
  if (format === 'adapter') throw new InputError(`${run}: Verifiable RL has no adapter. Use --format merged.`);
  const folder = await weightsFolder(new RunFolder(run), checkpoint);
  return Promise.all(
    TABLE_MODEL_FILES.map(async (path) => {
      const source = await inputFile(join(folder, path));
      const bytes = await source.read(0, source.size);
      return { path, chunks: () => [bytes] };
    }),
  );
}

async function modelFiles(options: ExportOptions): Promise<OutputFile[]> {
  const model = await openWeights(options);
  if (options.format === 'adapter' && !model.adapter) {
    throw new InputError(`${options.run}: this run tuned every weight, so it has no adapter. Use --format merged.`);
  }
  if (model.trainedWith?.config.load_in_4bit)
    say(
      'This was trained on 4-bit weights. On the unrounded base, as in a merge or in PyTorch, it answers a little differently.',
    );
  return exportFiles(model, options.format);
}

export async function exportRun(options: ExportOptions): Promise<void> {
  const { run, output } = options;
  const files = await (isTableRun((await new RunFolder(run).read()).config) ? networkFiles : modelFiles)(options);

  const present = await namesIn(output);
  const clash = [...MODEL_MARKS, ...files.map((file) => file.path)].find((name) => present.includes(name));
  if (clash) throw new InputError(`${output}: the folder already has ${clash}. Remove it, or choose another --output.`);
  await writeFiles(output, files);
  printResult(output);
}
