/** The zips that a run gives: its whole folder, or one set of weights. Only the merge of a 4-bit run needs a GPU. */
import { textFile, type OutputFile } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import type { TrainConfig } from '../../config/keys.ts';
import { ADAPTER_CONFIG_FILE, ADAPTER_WEIGHTS_FILE, adaptsVisionModel, declaredBase } from '../../model/adapter.ts';
import { TOKENIZER_FILES } from '../../model/tokenizer.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { configToYaml } from '../../runs/config/yaml.ts';
import { exportFiles } from '../../runs/export/export.ts';
import { modelCard } from '../../runs/export/model-card.ts';
import { exportedTableFiles } from '../../runs/folder/checkpoint.ts';
import {
  CONFIG_FILE,
  LOG_FILES,
  methodFilesIn,
  METRICS_FILE,
  ROUNDS_FILE,
  stepOfLine,
} from '../../runs/folder/logs.ts';
import { runFile } from '../../runs/folder/run-file.ts';
import { exportedWithFile, readTrainedWith, type TrainedWith } from '../../runs/folder/trained-with.ts';
import { openNamedModel } from '../../runs/open-model.ts';
import type { Database } from '../../storage/database.ts';
import { openFolder, type StoredFolder } from '../../storage/files.ts';
import type { StoredRun } from '../../storage/records.ts';
import { loggedSteps, readLog, readSteps } from '../../storage/run-logs.ts';
import { checkpointModel, getRun } from '../../storage/runs.ts';
import { browserGpu } from '../browser-gpu.ts';
import { modelResolver, type ModelAccess } from '../models/sources.ts';
import type { Origins } from '../protocol.ts';
import type { ExportedZip, ExportFormat } from './protocol.ts';
import { summaryOf } from './stored.ts';
import { blobFile, zipFiles, type OnBytes } from './zip.ts';

type Lines = AsyncIterable<readonly string[]> | Iterable<readonly string[]>;

function logFile(path: string, lines: Lines, lastStep = Infinity): OutputFile {
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for await (const texts of lines) {
      yield new TextEncoder().encode(texts.filter((text) => stepOfLine(text) <= lastStep).join(''));
    }
  }
  return { path, chunks };
}

/** With any key that is newer than the run. */
function configOf({ title, config }: StoredRun): TrainConfig {
  return resolveConfig([{ source: title, values: config }]).config;
}

interface Weights {
  readonly folder: string;
  readonly config: TrainConfig;
  readonly step: number;
  readonly format: ExportFormat;
  readonly files: readonly OutputFile[];
  readonly metrics: Lines;
}

export async function weightsZip(weights: Weights, onProgress: OnBytes): Promise<ExportedZip> {
  const { folder, config, step, format, files, metrics } = weights;
  const logs = [textFile(CONFIG_FILE, configToYaml(config)), logFile(METRICS_FILE, metrics, step)];
  return { fileName: `${folder}-step-${step}-${format}.zip`, zip: await zipFiles([...files, ...logs], onProgress) };
}

async function requireFolder(database: Database, name: string): Promise<StoredFolder> {
  const folder = await openFolder(database, name);
  if (!folder) throw new InputError(`${name}: this checkpoint has just been replaced or deleted. Try again.`);
  return folder;
}

async function storedWeights(
  name: string,
  format: ExportFormat,
  otherwise: TrainedWith,
  access: ModelAccess,
): Promise<OutputFile[]> {
  if (format === 'merged') {
    const model = await openNamedModel(name, modelResolver(access));
    const { trainedWith = otherwise, base } = model;
    return [
      ...(await exportFiles(model, format, browserGpu)),
      modelCard({ trainedWith, format, seesImages: !!base.architecture.vision }),
    ];
  }
  // A copy, which needs no base model.
  const folder = await requireFolder(await access.database(), name);
  const trainedWith = (await readTrainedWith(folder)) ?? otherwise;
  if (format === 'networks')
    return [...(await exportedTableFiles(folder)), modelCard({ trainedWith, format, seesImages: false })];
  const copied = [ADAPTER_CONFIG_FILE, ADAPTER_WEIGHTS_FILE, ...TOKENIZER_FILES];
  const base = { commit: (await declaredBase(folder))?.revision, hasOwnTokenizer: folder.blobs.has('tokenizer.json') };
  return [
    ...[...folder.blobs].flatMap(([path, blob]) => (copied.includes(path) ? [blobFile(path, blob)] : [])),
    exportedWithFile(trainedWith, format),
    modelCard({ trainedWith, format, base, seesImages: await adaptsVisionModel(folder) }),
  ];
}

export interface CheckpointExport extends Origins {
  readonly id: number;
  /** By default, the latest weights. */
  readonly model?: string;
  readonly format: ExportFormat | 'trl';
}

export async function checkpointZip(
  database: Database,
  { id, model: wanted, format, ...origins }: CheckpointExport,
  onProgress: OnBytes,
): Promise<ExportedZip> {
  const run = await getRun(database, id);
  const config = configOf(run);
  const checkpoint = summaryOf(run, false).checkpoints.findLast(({ model }) => model === (wanted ?? model));
  if (!checkpoint) throw new InputError(`${wanted ?? run.title}: there is no such checkpoint.`);
  const { model, step } = checkpoint;
  const access = { ...origins, database: () => Promise.resolve(database) };
  if (format === 'trl') {
    const { storedClusterFiles } = await import('./cluster.ts');
    const zip = await zipFiles(await storedClusterFiles(model, config, run.facts, access), onProgress);
    return { fileName: `${run.folder}-step-${step}-${format}.zip`, zip };
  }
  const files = await storedWeights(model, format, { config, step }, access);
  const metrics = readLog(database, id, METRICS_FILE);
  return weightsZip({ folder: run.folder, config, step, format, files, metrics }, onProgress);
}

/** The weights are opened first, so the logs of a run that is still training reach at least as far as they do. */
export async function runZip(database: Database, id: number, onProgress: OnBytes): Promise<ExportedZip> {
  const run = await getRun(database, id);
  const { folder, title, facts, checkpoints, finalBytes } = run;
  const weights: OutputFile[] = [];
  for (const step of [
    ...checkpoints.map(({ step }) => step),
    ...(finalBytes === undefined ? [] : ['final' as const]),
  ]) {
    const { name, blobs } = await requireFolder(database, checkpointModel(run, step));
    for (const [path, blob] of blobs) weights.push(blobFile(`${name}/${path}`, blob));
  }
  const files = [runFile({ ...facts, title }), textFile(CONFIG_FILE, configToYaml(configOf(run)))];
  for (const file of LOG_FILES) {
    const isThere = file === METRICS_FILE || (await loggedSteps(database, id, file)).length > 0;
    if (isThere) files.push(logFile(file, readLog(database, id, file)));
  }
  const [latest] = await readSteps(database, id, ROUNDS_FILE, (await loggedSteps(database, id, ROUNDS_FILE)).slice(-1));
  for (const [name, json] of latest ? methodFilesIn(latest) : []) files.push(textFile(name, json));
  const logs = files.map((file) => ({ ...file, path: `${folder}/${file.path}` }));
  const zip = await zipFiles([...logs, ...weights], onProgress);
  // Throws if another tab has deleted the run from under the logs.
  await getRun(database, id);
  return { fileName: `${folder}.zip`, zip };
}
