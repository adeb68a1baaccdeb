/** Stored runs, as the page is told of them. */
import { EMPTY_LOG, withSteps } from '../../base/metric-log.ts';
import { sum } from '../../base/statistics.ts';
import { isMapping } from '../../config/fields.ts';
import { configKeys, isConfigKey, type TrainConfig } from '../../methods/registry.ts';
import type { ConfigLayer } from '../../runs/config/layers.ts';
import { DEFAULT_CONFIG, resolveConfig } from '../../runs/config/resolve.ts';
import { HELD_OUT_FILE, METRICS_FILE, ROUNDS_FILE, SAMPLES_FILE, WARM_UP_FILE } from '../../runs/folder/logs.ts';
import { bestMetric, bestOf } from '../../runs/folder/retention.ts';
import type { ShownGroup } from '../../runs/folder/shown.ts';
import type { Database } from '../../storage/database.ts';
import type { StoredRun } from '../../storage/records.ts';
import { loggedSteps, readLog, readSteps, wholeLog } from '../../storage/run-logs.ts';
import { checkpointModel, getRun, listRuns, RUN_LOCK } from '../../storage/runs.ts';
import { withLockedIds } from '../../storage/tabs.ts';
import type { Metrics } from '../../tasks/task.ts';
import type {
  HeldOutPoint,
  LoadedRun,
  Point,
  RoundPoint,
  RunHistory,
  RunInfo,
  RunSummary,
  StepGroups,
} from './protocol.ts';

/** More than a slider has positions. */
const MOST_HELD_OUT_POINTS = 400;

/** With any key that is newer than the run. */
function completed(config: TrainConfig): TrainConfig {
  return { ...DEFAULT_CONFIG, ...config };
}

/** A method that a program added is unknown here. Its name and its own keys are kept as they are, and not checked. */
export function runConfig(layer: ConfigLayer, below: readonly ConfigLayer[] = []): TrainConfig {
  const { method, ...values } = isMapping(layer.values) ? layer.values : {};
  if (typeof method !== 'string' || configKeys.method.safeParse(method).success)
    return resolveConfig([...below, layer]).config;
  const shared = { ...layer, values: Object.fromEntries(Object.entries(values).filter(([key]) => isConfigKey(key))) };
  return { ...values, ...resolveConfig([...below, shared], { checkConflicts: false }).config, method };
}

/** Checked, with any key that is newer than the run at its method's default. */
export function storedConfig({ title, config }: StoredRun): TrainConfig {
  return runConfig({ source: title, values: config });
}

export function infoOf(run: Pick<StoredRun, 'title' | 'folder' | 'config' | 'facts' | 'step'>): RunInfo {
  const { title, folder, config, facts, step } = run;
  return {
    title,
    name: folder,
    config: completed(config),
    totalSteps: facts.total_steps ?? Math.max(config.max_steps, step),
    trainRows: facts.train_rows ?? NaN,
    heldOutRows: facts.held_out_rows ?? NaN,
    recordedWith: facts.recorded_with,
  };
}

export function summaryOf(run: StoredRun, isLocked: boolean): RunSummary {
  const { id, folder, title, config, state, error, step, createdAt, trainedAt, finalBytes, queuedAs } = run;
  const best = bestOf(run.checkpoints, config);
  const checkpoints = run.checkpoints.map((checkpoint) => {
    const { step, score, bytes } = checkpoint;
    return { model: checkpointModel(run, step), step, isFinal: false, isBest: checkpoint === best, score, bytes };
  });
  if (finalBytes !== undefined) {
    const score = checkpoints.find((checkpoint) => checkpoint.step === step)?.score;
    const model = checkpointModel(run, 'final');
    checkpoints.push({ model, step, isFinal: true, isBest: false, score, bytes: finalBytes });
  }
  const cutOff = state === 'hidden' || (state === 'training' && !isLocked);
  return {
    ...{ id, folder, title, error, step, createdAt, trainedAt, checkpoints, queuedAs },
    config: completed(config),
    status: cutOff ? 'interrupted' : state,
    totalSteps: infoOf(run).totalSteps,
    bytes: run.logBytes + sum(checkpoints.map(({ bytes }) => bytes)),
    bestMetric: bestMetric(config),
    recordedWith: run.facts.recorded_with,
  };
}

/** Newest first. */
export async function runSummaries(database: Database): Promise<RunSummary[]> {
  const [runs, locked] = await withLockedIds(RUN_LOCK, () => listRuns(database));
  return runs.map((run) => summaryOf(run, locked.has(run.id))).reverse();
}

function pointOf(line: string): Point {
  const { step, ...metrics } = JSON.parse(line) as Metrics;
  for (const name in metrics) metrics[name] ??= NaN;
  return { step, metrics };
}

function detailOf(line = '{}'): unknown {
  return (JSON.parse(line) as { detail?: unknown }).detail;
}

/** Evenly, with the first and the last. */
function thinned<Item>(items: readonly Item[], most: number): readonly Item[] {
  if (items.length <= most) return items;
  return Array.from({ length: most }, (_, i) => items[Math.round((i * (items.length - 1)) / (most - 1))]);
}

async function heldOutPoints(database: Database, id: number, steps: readonly number[]): Promise<HeldOutPoint[]> {
  const lines = await readSteps(database, id, METRICS_FILE, steps);
  const details = await readSteps(database, id, HELD_OUT_FILE, steps);
  // Another tab may have taken the run back to a checkpoint since.
  return lines.flatMap((line, i) => (line ? [{ ...pointOf(line), detail: detailOf(details[i]) }] : []));
}

export async function storedGroups(database: Database, id: number, step: number): Promise<StepGroups> {
  const [line] = await readSteps(database, id, SAMPLES_FILE, [step]);
  return { step, groups: line ? (JSON.parse(line) as { cases: ShownGroup[] }).cases : [] };
}

export async function storedDetail(database: Database, id: number, step: number): Promise<unknown> {
  return detailOf((await readSteps(database, id, HELD_OUT_FILE, [step]))[0]);
}

export async function historyOf(database: Database, { id, facts }: StoredRun): Promise<RunHistory> {
  let metrics = EMPTY_LOG;
  const scored: number[] = [];
  for await (const lines of readLog(database, id, METRICS_FILE)) {
    const points = lines.map(pointOf);
    metrics = withSteps(metrics, points);
    for (const [i, line] of lines.entries()) if (line.includes('"eval_')) scored.push(points[i].step);
  }
  const sampled = (await loggedSteps(database, id, SAMPLES_FILE)).at(-1);
  return {
    notices: facts.notices,
    warmUp: (await wholeLog(database, id, WARM_UP_FILE)).map(pointOf),
    rounds: (await wholeLog(database, id, ROUNDS_FILE)).map((line) => JSON.parse(line) as RoundPoint),
    metrics,
    heldOut: await heldOutPoints(database, id, thinned(scored, MOST_HELD_OUT_POINTS)),
    latestGroups: sampled === undefined ? undefined : await storedGroups(database, id, sampled),
  };
}

export async function loadedRun(database: Database, id: number): Promise<LoadedRun> {
  const [run, locked] = await withLockedIds(RUN_LOCK, () => getRun(database, id));
  const { status, error } = summaryOf(run, locked.has(id));
  return { ...(await historyOf(database, run)), id, info: infoOf(run), status, error };
}
