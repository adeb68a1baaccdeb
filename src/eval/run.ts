/** Runs an eval config: one model after another, a batch of rows at a time, each stored before the next begins. */
import { prepareToMatch } from '../tasks/matching/match.ts';
import { sum } from '../base/statistics.ts';
import type { Gpu } from '../gpu/device.ts';
import { TextGenerator } from '../model/generator.ts';
import { endpointJudge } from '../rewards/judge/endpoint.ts';
import { Judge } from '../rewards/judge/judge.ts';
import { localJudge } from '../rewards/judge/local.ts';
import { encoderBytes } from '../model/vision/encoder.ts';
import { Sight, type SightAids } from '../model/vision/sight.ts';
import { generateRows } from './batch.ts';
import { budgetOf, setUpJobs, type Job, type SetUpOptions } from './set-up.ts';
import type { EvalProgress, EvalStore, EvaluatedRow, ModelRun, ModelSetUp } from './types.ts';
import { judgeRows } from './verdicts.ts';

export interface EvaluationOptions extends SetUpOptions {
  readonly gpu: Gpu;
  readonly store: EvalStore;
  readonly sightAids?: SightAids;
  readonly judgeKey?: (baseUrl: string) => string | undefined;
  /** Goes on from the store even where the config says `fresh`. */
  readonly resuming?: boolean;
  /** Awaited before the store is touched. It may throw. */
  readonly onSetUp?: (setUps: readonly ModelSetUp[]) => unknown;
  readonly onProgress?: (progress: EvalProgress) => void;
  /** Called with the rows that the store already had, if any, and then with each batch once it is stored. */
  readonly onRows?: (model: number, rows: readonly EvaluatedRow[], wereStored: boolean) => void;
  /** An endpoint failed, and will be tried again. */
  readonly onJudgeWait?: (seconds: number, cause: string) => void;
}

type Report = (phase: EvalProgress['phase'], done: number) => void;

const JUDGE_POSITIONS = 4096;
const LARGEST_TINY_WIDTH = 128;

/** Enough to fill a card, but few enough on a CPU that stopping loses little. */
function outputsPerBatch(gpu: Gpu, { model }: Job): number {
  if (!gpu.adapter.software) return 256;
  return model.base.architecture.width <= LARGEST_TINY_WIDTH ? 32 : 8;
}

/** When `signal` aborts, this rejects with its reason. Whatever stops it, the store keeps every finished batch. */
export function runEvaluation(options: EvaluationOptions): Promise<ModelRun[]> {
  return new Evaluation(options).run();
}

class Evaluation {
  private tokens = 0;
  /** One for each endpoint and model, so that an answer that several models give is judged once, and alike. */
  private readonly endpoints = new Map<string, Judge>();

  constructor(private readonly options: EvaluationOptions) {}

  async run(): Promise<ModelRun[]> {
    const { config, dataset, store, resuming, onSetUp, onProgress, onRows } = this.options;
    const total = Math.min(dataset.size, config.shared.sample_size ?? Infinity);
    const reportOf =
      (model: number): Report =>
      (phase, done) =>
        onProgress?.({ phase, model, done, total, tokens: this.tokens });

    const jobs = await setUpJobs(this.options, (model) => reportOf(model)('opening', 0));
    await onSetUp?.(jobs.map(({ setUp }) => setUp));
    // All at once, or a resumed evaluation would take up the rows that it was meant to replace.
    for (const [index, { fresh }] of config.models.entries()) {
      if (!resuming && (fresh || config.shared.fresh)) await store.clear(jobs[index].setUp.key);
    }

    const runs: ModelRun[] = [];
    for (const [index, job] of jobs.entries()) {
      const rows = [...(await store.rows(job.setUp.key))];
      if (rows.length > 0) onRows?.(index, [...rows], true);
      for await (const batch of this.batches(job, rows.length, reportOf(index))) {
        await store.append(job.setUp.key, batch);
        rows.push(...batch);
        onRows?.(index, batch, false);
      }
      reportOf(index)('generating', total);
      runs.push({ setUp: job.setUp, rows });
    }
    // For whoever scores them.
    await prepareToMatch(runs.flatMap(({ rows }) => rows.flatMap(({ answers }) => answers)));
    return runs;
  }

  /** Batches start at the same rows however often the work is stopped, so that even the rounding is the same. */
  private async *batches(job: Job, from: number, report: Report): AsyncGenerator<EvaluatedRow[]> {
    const { gpu, config, sightAids, signal } = this.options;
    const { rowCount, samples } = job.setUp;
    if (from >= rowCount) return;
    const size = Math.min(rowCount, Math.ceil(outputsPerBatch(gpu, job) / samples));
    const { base } = job.model;
    const gate = (): void => signal?.throwIfAborted();
    const sight = new Sight(gpu, base, { ...sightAids, budgetBytes: budgetOf(config), gate });
    const budgetBytes = budgetOf(config) - (job.rows.image && base.architecture.vision ? encoderBytes(base) : 0);
    const loaded: TextGenerator[] = [];
    const load = async (model: Job['model'], sequenceLength: number, inFourBits?: boolean): Promise<TextGenerator> => {
      report('loading weights', from);
      const workload = { sequenceLength, inFourBits, rollouts: size * samples, budgetBytes, signal };
      loaded.unshift(await TextGenerator.create(gpu, model, workload));
      return loaded[0];
    };

    try {
      const generator = await load(job.model, job.sequenceLength, job.inFourBits);
      const judge = job.judgeModel
        ? new Judge(
            localJudge(await load(job.judgeModel, JUDGE_POSITIONS, job.judgeModel.trainedWith?.config.load_in_4bit)),
          )
        : this.endpointOf(job.setUp);
      for (let first = from; first < rowCount; first += size) {
        const indices = Array.from({ length: Math.min(size, rowCount - first) }, (_, place) => first + place);
        report('generating', first);
        const onProgress = (done: number, all: number): void =>
          report('generating', first + (indices.length * done) / Math.max(1, all));
        const rows = await generateRows(job, generator, indices, { sight, signal, onProgress });
        this.tokens += sum(rows.flatMap(({ outputs }) => outputs.map(({ tokens }) => tokens)));
        if (judge) report('judging', first + indices.length);
        yield judge ? await judgeRows(judge, job.setUp, rows, signal) : rows;
      }
    } finally {
      for (const generator of loaded) generator.dispose();
      sight.dispose();
    }
  }

  private endpointOf({ judge: choice }: ModelSetUp): Judge | undefined {
    if (choice?.kind !== 'endpoint') return undefined;
    const { judgeKey, onJudgeWait: onWait } = this.options;
    const id = JSON.stringify(choice);
    const judge =
      this.endpoints.get(id) ?? new Judge(endpointJudge({ ...choice, key: judgeKey?.(choice.baseUrl), onWait }));
    this.endpoints.set(id, judge);
    return judge;
  }
}
