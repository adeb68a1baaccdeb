/** What a run gives: a zip of its whole folder or of one set of weights, or an upload of those. */
import { textFile, type OutputFile } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { PUBLIC_HUB } from '../../base/hub.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import { configToYaml } from '../../runs/config/yaml.ts';
import { exportFiles } from '../../runs/export/export.ts';
import type { Pushed, PushedFile } from '../../runs/export/push.ts';
import {
  CONFIG_FILE,
  LOG_FILES,
  methodFilesIn,
  METRICS_FILE,
  ROUNDS_FILE,
  stepOfLine,
} from '../../runs/folder/logs.ts';
import { runFile } from '../../runs/folder/run-file.ts';
import type { Database } from '../../storage/database.ts';
import { blobFile, gathered, openFolder } from '../../storage/files.ts';
import { loggedSteps, readLog, readSteps } from '../../storage/run-logs.ts';
import { getRun } from '../../storage/runs.ts';
import { browserHost } from '../host.ts';
import type { Activity, Origins } from '../protocol.ts';
import type { ExportedZip } from './protocol.ts';
import { storedConfig, summaryOf } from './stored.ts';
import { zipFiles, type OnBytes } from './zip.ts';

type Lines = AsyncIterable<readonly string[]> | Iterable<readonly string[]>;

function logFile(path: string, lines: Lines, lastStep = Infinity): OutputFile {
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for await (const texts of lines) {
      yield new TextEncoder().encode(texts.filter((text) => stepOfLine(text) <= lastStep).join(''));
    }
  }
  return { path, chunks };
}

interface Weights {
  readonly folder: string;
  readonly config: TrainConfig;
  readonly step: number;
  readonly format: string;
  readonly files: readonly OutputFile[];
  /** Whole only once the files have been read. */
  readonly notes: readonly string[];
  readonly metrics: Lines;
}

export async function weightsZip(weights: Weights, onProgress: OnBytes): Promise<ExportedZip> {
  const { folder, config, step, format, files, notes, metrics } = weights;
  const logs = [textFile(CONFIG_FILE, configToYaml(config)), logFile(METRICS_FILE, metrics, step)];
  // The folder for TRL has a config of its own, and its dialog has given its notes.
  const zip = await zipFiles(format === 'trl' ? files : [...files, ...logs], onProgress);
  return { fileName: `${folder}-step-${step}-${format}.zip`, zip, notes: format === 'trl' ? [] : notes };
}

export interface CheckpointExport extends Origins {
  readonly id: number;
  /** By default, the latest weights. */
  readonly model?: string;
  readonly format: string;
  readonly dtype?: string;
}

async function checkpointWeights(
  database: Database,
  { id, model: wanted, format, dtype, hub, appUrl }: CheckpointExport,
): Promise<Weights> {
  const run = await getRun(database, id);
  const config = storedConfig(run);
  const checkpoint = summaryOf(run, false).checkpoints.findLast(({ model }) => model === (wanted ?? model));
  if (!checkpoint) throw new InputError(`${wanted ?? run.title}: there is no such checkpoint.`);
  const { model, step } = checkpoint;
  const notes: string[] = [];
  const host = browserHost({ hub, appUrl, database: () => Promise.resolve(database), log: (text) => notes.push(text) });
  const files = await exportFiles(host, { model, format, dtype, run: { config, facts: run.facts }, step });
  const metrics = readLog(database, id, METRICS_FILE);
  return { folder: run.folder, config, step, format, files, notes, metrics };
}

export async function checkpointZip(
  database: Database,
  request: CheckpointExport,
  onProgress: OnBytes,
): Promise<ExportedZip> {
  return weightsZip(await checkpointWeights(database, request), onProgress);
}

export interface CheckpointPush extends CheckpointExport {
  readonly repo: string;
  /** For the upload alone. The one in `hub` fetches the base. */
  readonly token: string;
  readonly isPublic: boolean;
}

export async function pushCheckpoint(
  database: Database,
  request: CheckpointPush,
  onActivity: (activity: Activity) => void,
  signal: AbortSignal,
): Promise<Pushed> {
  const { checkedTarget, pushFiles } = await import('../../runs/export/push.ts');
  const { repo, token, isPublic, hub } = request;
  const onWait = (seconds: number): void => onActivity({ label: `trying the Hub again in ${seconds} s` });
  const target = checkedTarget({ id: repo, endpoint: hub.endpoint || PUBLIC_HUB, token, isPublic, signal, onWait });
  const blobs: PushedFile[] = [];
  for (const file of (await checkpointWeights(database, request)).files) {
    const content = await gathered(file.chunks(), () => onActivity({ label: `writing ${file.path}` }));
    blobs.push({ path: file.path, content, size: content.size });
  }
  return pushFiles(blobs, target, ({ phase, done = 0, total = 1 }) =>
    onActivity({ label: phase, fraction: done / total }),
  );
}

/** The weights are opened first, so the logs of a run that is still training reach at least as far as they do. */
export async function runZip(database: Database, id: number, onProgress: OnBytes): Promise<ExportedZip> {
  const run = await getRun(database, id);
  const { folder, title, facts, error, pairs = facts.pairs } = run;
  const weights: OutputFile[] = [];
  for (const { model } of summaryOf(run, false).checkpoints) {
    const stored = await openFolder(database, model);
    if (!stored) throw new InputError(`${model}: this checkpoint has just been replaced or deleted. Try again.`);
    for (const [path, blob] of stored.blobs) weights.push(blobFile(`${model}/${path}`, blob));
  }
  const files = [runFile({ ...facts, title, error, pairs }), textFile(CONFIG_FILE, configToYaml(storedConfig(run)))];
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
