/** Runs an eval config: one model after another, a batch of rows at a time, each stored before the next begins. */
import { usingGpu, type Gpu } from '../gpu/device.ts';
import { budgetOn } from '../model/engine/budget.ts';
import { TextGenerator } from '../model/generator.ts';
import { encoderBytes } from '../model/vision/encoder.ts';
import { Sight } from '../model/vision/sight.ts';
import { endpointJudge } from '../rewards/judge/endpoint.ts';
import { Judge } from '../rewards/judge/judge.ts';
import { localJudge } from '../rewards/judge/local.ts';
import { JUDGE_POSITIONS } from '../rewards/judge/open.ts';
import type { Host } from '../runs/host.ts';
import { frozenContext } from '../runs/rewards.ts';
import { prepareToMatch } from '../tasks/matching/match.ts';
import { generateRows, judgeRows } from './batch.ts';
import { repaid } from './rewards.ts';
import { setUpJobs, type Job, type SetUpOptions } from './set-up.ts';
import type { EvalStore, EvaluatedRow, ModelRun, ModelSetUp } from './types.ts';

export interface RunnerOptions extends SetUpOptions {
  /** Without one, no row is kept. */
  readonly store?: EvalStore;
  /** Goes on from the store even where the config says `fresh`. */
  readonly resuming?: boolean;
  /** Awaited before the store is touched, with the data set's name. It may throw. */
  readonly onSetUp?: (setUps: readonly ModelSetUp[], dataset: string) => unknown;
  /** Called with each new batch, once it is stored. */
  readonly onRows?: (rows: readonly EvaluatedRow[]) => void;
  /** An endpoint failed, and will be tried again. By default, the host's log hears of it. */
  readonly onJudgeWait?: (text: string) => void;
}

interface Runner extends RunnerOptions {
  readonly host: Host;
  readonly gpu: Gpu;
  /** One for each endpoint and model, so that an answer that several models give is judged once, and alike. */
  readonly endpoints: Map<string, Judge>;
}

/** `done` counts one model's rows. */
type Report = (phase: string, done: number) => void;

const LARGEST_TINY_WIDTH = 128;

/** Enough to fill a card, but few enough on a CPU that stopping loses little. */
function outputsPerBatch(gpu: Gpu, { model }: Job): number {
  if (!gpu.adapter.software) return 256;
  return model.base.architecture.width <= LARGEST_TINY_WIDTH ? 32 : 8;
}

/** When `signal` aborts, this rejects with its reason. Whatever stops it, the store keeps every finished batch. */
export function runEvaluation(host: Host, options: RunnerOptions): Promise<ModelRun[]> {
  const { config, dataset, store, resuming, onSetUp, onRows } = options;
  return usingGpu(host.requestGpu(config.shared.device), async (gpu) => {
    const jobs = await setUpJobs(host, options);
    const setUps = jobs.map(({ setUp }) => setUp);
    await onSetUp?.(setUps, dataset.name);
    // All at once, or a resumed evaluation would take up the rows that it was meant to replace.
    for (const [index, { fresh }] of config.models.entries()) {
      if (!resuming && (fresh || config.shared.fresh)) await store?.clear(setUps[index].key);
    }

    const runner = { ...options, host, gpu, endpoints: new Map<string, Judge>() };
    const runs: ModelRun[] = [];
    for (const [index, job] of jobs.entries()) {
      const { name, key, rowCount } = job.setUp;
      const [before, total] = [index * rowCount, jobs.length * rowCount];
      const report: Report = (phase, done) =>
        host.onProgress({ phase: `${phase} (${name})`, done: before + Math.floor(done), total });
      const rows = await storedRows(runner, job);
      if (rows.length > 0) host.log(`${name}: ${rows.length} rows were already in the cache.`);
      for await (const batch of batches(runner, job, rows.length, report)) {
        await store?.append(key, batch);
        rows.push(...batch);
        onRows?.(batch);
      }
      report('generating', rowCount);
      runs.push({ setUp: job.setUp, rows });
    }
    // For whoever scores them.
    await prepareToMatch(runs.flatMap(({ rows }) => rows.flatMap(({ answers }) => answers)));
    return runs;
  });
}

async function storedRows({ host, store, signal }: Runner, { setUp, rewards, rows }: Job): Promise<EvaluatedRow[]> {
  const stored = (await store?.rows(setUp.key)) ?? [];
  if (rewards) return repaid(rewards, stored, rows, frozenContext(host, signal));
  // An earlier call's functions may have paid them.
  return stored.map((row) => ({ ...row, outputs: row.outputs.map(({ rewards: each, reward, ...output }) => output) }));
}

/** Batches start at the same rows however often the work is stopped, so that even the rounding is the same. */
async function* batches(runner: Runner, job: Job, from: number, report: Report): AsyncGenerator<EvaluatedRow[]> {
  const { host, gpu, config, signal } = runner;
  const { model, judgeModel, setUp } = job;
  const { rowCount, samples } = setUp;
  if (from >= rowCount) return;
  const size = Math.min(rowCount, Math.ceil(outputsPerBatch(gpu, job) / samples));
  const { base } = model;
  const gate = (): void => signal?.throwIfAborted();
  const budget = await budgetOn(gpu, config.shared.gpu_memory_gib, base.architecture);
  const sight = new Sight(gpu, base, { ...host.sightAids, budgetBytes: budget, gate });
  const budgetBytes = budget - (job.rows.image && base.architecture.vision ? encoderBytes(base) : 0);
  const context = frozenContext({ requestGpu: () => host.requestGpu(config.shared.device) }, signal);
  const loaded: TextGenerator[] = [];
  const load = async (opened: Job['model'], sequenceLength: number, inFourBits?: boolean): Promise<TextGenerator> => {
    report('loading weights', from);
    const workload = { sequenceLength, inFourBits, rollouts: size * samples, budgetBytes, signal };
    loaded.unshift(await TextGenerator.create(gpu, opened, workload));
    return loaded[0];
  };

  try {
    const generator = await load(model, job.sequenceLength, job.config.load_in_4bit);
    const judge = judgeModel
      ? new Judge(localJudge(await load(judgeModel, JUDGE_POSITIONS, judgeModel.trainedWith?.config.load_in_4bit)))
      : endpointOf(runner, setUp);
    for (let first = from; first < rowCount; first += size) {
      const indices = Array.from({ length: Math.min(size, rowCount - first) }, (_, place) => first + place);
      report('generating', first);
      const onProgress = (done: number, all: number): void =>
        report('generating', first + (indices.length * done) / Math.max(1, all));
      const rows = await generateRows(job, generator, indices, sight, onProgress, context);
      if (judge) report('judging', first + indices.length);
      yield judge ? await judgeRows(judge, setUp, rows, signal) : rows;
    }
  } finally {
    for (const generator of loaded) generator.dispose();
    sight.dispose();
    context.close();
  }
}

function endpointOf({ host, endpoints, onJudgeWait = host.log }: Runner, { judge }: ModelSetUp): Judge | undefined {
  if (judge?.kind !== 'endpoint') return undefined;
  const onWait = (seconds: number, cause: string): void =>
    onJudgeWait(`The judge ${cause} Trying again in ${Math.ceil(seconds)} s.`);
  const id = JSON.stringify(judge);
  if (!endpoints.has(id))
    endpoints.set(id, new Judge(endpointJudge({ ...judge, key: host.judgeKey(judge.baseUrl), onWait })));
  return endpoints.get(id);
}
