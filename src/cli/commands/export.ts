/** `rollout export`. It needs the run's base model. Only the merge of a 4-bit run needs a GPU. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { textFile, type OutputFile } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { isStarterModel } from '../../base/starters.ts';
import { rulesOf } from '../../data/keys.ts';
import { isTableRun } from '../../methods/verifiable-rl/studio/config.ts';
import { ADAPTER_CONFIG_FILE } from '../../model/adapter.ts';
import { exportFiles } from '../../runs/export/export.ts';
import { MODEL_CARD_FILE, modelCard, type CardSubject } from '../../runs/export/model-card.ts';
import { staysBehind } from '../../runs/export/trl-compatibility.ts';
import { checkTravels, clusterFiles } from '../../runs/export/trl.ts';
import { exportedTableFiles } from '../../runs/folder/checkpoint.ts';
import { dataDigest } from '../../runs/folder/data-digest.ts';
import type { OpenedModel } from '../../runs/open-model.ts';
import { checkSameData } from '../../runs/resume.ts';
import { loadSplits } from '../datasets.ts';
import { writeExport } from '../export-folder.ts';
import { folderFiles } from '../folder.ts';
import { namedGpu } from '../gpu.ts';
import { openNamed } from '../models.ts';
import { packagePath } from '../package-folder.ts';
import { located, RunFolder, type RunOnDisk } from '../run-folder.ts';
import { printResult, say } from '../terminal.ts';

export interface ExportOptions {
  readonly run: string;
  readonly checkpoint?: number;
  readonly format: 'adapter' | 'merged' | 'trl';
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
async function openWeights({ run: runPath, checkpoint, base }: ExportOptions): Promise<OpenedModel> {
  const run = new RunFolder(runPath);
  const { model_name_or_path: named } = located(await run.read());
  const folder = await weightsFolder(run, checkpoint);
  if (!existsSync(join(folder, ADAPTER_CONFIG_FILE))) return openNamed(folder, { base });
  const places = isStarterModel(named) ? [] : [named, join(runPath, '..', named)];
  return openNamed(folder, { base: base ?? places.find((place) => existsSync(place)) });
}

/** The user's own README is neither replaced nor a reason to refuse the folder. */
function cardIn({ output }: ExportOptions, subject: CardSubject): OutputFile {
  return modelCard(subject, existsSync(join(output, MODEL_CARD_FILE)) ? 'MODEL_CARD.md' : MODEL_CARD_FILE);
}

/** Verifiable RL's networks are whole, so `merged` is a copy of them. */
async function networkFiles(options: ExportOptions, { config }: RunOnDisk): Promise<OutputFile[]> {
  const { run, checkpoint, format } = options;
  if (format === 'adapter') throw new InputError(`${run}: Verifiable RL has no adapter. Use --format merged.`);
  const folder = await weightsFolder(new RunFolder(run), checkpoint);
  return [
    ...(await exportedTableFiles(folderFiles(folder))),
    cardIn(options, { trainedWith: { config, step: checkpoint }, format: 'networks', seesImages: false }),
  ];
}

async function modelFiles(options: ExportOptions, { config }: RunOnDisk): Promise<OutputFile[]> {
  const model = await openWeights(options);
  const format = options.format === 'adapter' ? 'adapter' : 'merged';
  if (format === 'adapter' && !model.adapter) {
    throw new InputError(`${options.run}: this run tuned every weight, so it has no adapter. Use --format merged.`);
  }
  const { trainedWith = { config }, base } = model;
  if (format === 'adapter' && trainedWith.config.load_in_4bit) {
    say('This adapter was trained on 4-bit weights. For the same replies in PyTorch, use --format merged.');
  }
  const card = cardIn(options, { trainedWith, format, base, seesImages: !!base.architecture.vision });
  return [...(await exportFiles(model, format, namedGpu)), card];
}

function clusterProgram(): OutputFile[] {
  const folder = packagePath('python/cluster');
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((path) => /\.(py|yaml|txt)$/.test(path))
    .map((path) => textFile(path.replaceAll(sep, '/'), readFileSync(join(folder, path), 'utf8')));
}

async function trlFiles(options: ExportOptions, saved: RunOnDisk): Promise<OutputFile[]> {
  const config = located(saved);
  checkTravels(options.run, config);
  const [model, data] = [await openWeights(options), await loadSplits(config, rulesOf(saved.facts ?? {}))];
  checkSameData(config.dataset_name, saved.facts, await dataDigest(data));
  const files = await clusterFiles({ config, model, data, program: clusterProgram() });
  say(['These stay behind:', ...staysBehind(config).map((text) => `- ${text}`)].join('\n'));
  return files;
}

export async function exportRun(options: ExportOptions): Promise<void> {
  const { run, output, format } = options;
  const saved = await new RunFolder(run).read();
  const filesOf = format === 'trl' ? trlFiles : isTableRun(saved.config) ? networkFiles : modelFiles;
  await writeExport(output, () => filesOf(options, saved));
  printResult(output);
}
