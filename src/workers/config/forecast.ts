/** What a run or an evaluation will download, and how long it will take, from what this browser already holds. */
import { isStarterData, STARTER } from '../../base/starters.ts';
import { sum } from '../../base/statistics.ts';
import type { Dataset } from '../../data/dataset.ts';
import { heldOutKeys } from '../../data/resolve.ts';
import { localJudges, type TrainConfig } from '../../methods/registry.ts';
import { openTokenizer } from '../../model/tokenizer.ts';
import type { Architecture, ModelFiles, Tokenizer } from '../../model/types.ts';
import { scheduleOf } from '../../rl/schedule.ts';
import { DEFAULT_CONFIG } from '../../runs/config/resolve.ts';
import { knownModel } from '../../runs/estimate/known-models.ts';
import { lengthRange, sampleRows, type Lengths } from '../../runs/estimate/lengths.ts';
import { memoryVerdict, narrowWaveNotice, planFor } from '../../runs/estimate/memory.ts';
import { suggestedModels, type Suggestion } from '../../runs/estimate/suggestions.ts';
import { modelSwitches } from '../../runs/estimate/switch.ts';
import { samplingTime, totalSeconds, trainingTime, type TimeParts } from '../../runs/estimate/time.ts';
import { openStoredSplit } from '../data/sources.ts';
import { withLazyDatabase } from '../database.ts';
import { modelFiles, type ModelAccess } from '../models/sources.ts';
import { cachedModelSummary, modelSummary } from '../models/summary.ts';
import type { AdapterSpeed, Forecast, ForecastOptions, RunForecast, SamplingJob } from './protocol.ts';

interface ModelFacts {
  readonly architecture: Architecture;
  readonly downloadBytes: number;
  /** Of an adapter. */
  readonly base?: string;
  readonly trainedWith?: TrainConfig;
  /** Only for a vocabulary as small as the starter's, whose tokens cannot be guessed from the text. */
  readonly tokenizer?: Tokenizer;
}

type Access = ForecastOptions & ModelAccess;

const SMALL_VOCABULARY = 2000;

/** What the Hub said when it was asked, by address, revision and name, so that one click serves every later change. */
const asked = new Map<string, ModelFacts>();

/** Counting tokens needs no chat template, whose renderer would be 15 kB more for every first visit. */
function withoutTemplate(files: ModelFiles): ModelFiles {
  return {
    ...files,
    open: async (path) => (/^(tokenizer_config|chat_template)\./.test(path) ? undefined : files.open(path)),
  };
}

async function modelFacts(given: string, revision: string, access: Access): Promise<ModelFacts | undefined> {
  const name = given.trim();
  if (name === '') return undefined;
  const key = JSON.stringify([access.hub.endpoint, revision, name]);
  const summary = await (access.askHub ? modelSummary : cachedModelSummary)(name, access, { revision });
  if (!summary) {
    const known = knownModel(name);
    return asked.get(key) ?? (known && { architecture: known.architecture, downloadBytes: known.weightBytes });
  }
  const { architecture, downloadBytes, base, trainedWith } = summary;
  const tokenizer =
    architecture.vocabSize < SMALL_VOCABULARY && downloadBytes === 0
      ? await openTokenizer(
          withoutTemplate(await modelFiles(base ?? name, { ...access, cachedOnly: true }, revision)),
        ).catch(() => undefined)
      : undefined;
  const facts = { architecture, downloadBytes, base, trainedWith: trainedWith?.config, tokenizer };
  if (access.askHub) asked.set(key, facts);
  return facts;
}

function shapeOf({ layers, width, mlpWidth, vocabSize }: Architecture): string {
  return [layers, width, mlpWidth, vocabSize].join('x');
}

function corrected(parts: TimeParts, architecture: Architecture, { corrections }: AdapterSpeed): number {
  const correction = corrections[shapeOf(architecture)] ?? 1;
  return parts.compiling + correction * (totalSeconds(parts) - parts.compiling);
}

function onThisMachine(config: TrainConfig, speed?: AdapterSpeed): TrainConfig {
  return {
    ...config,
    gpu_memory_gib: config.gpu_memory_gib ?? (speed?.budgetBytes ? speed.budgetBytes / 2 ** 30 : null),
  };
}

export function suggestModels(config: TrainConfig, speed?: AdapterSpeed): Suggestion[] {
  return suggestedModels(onThisMachine(config, speed));
}

export function forecastRun(config: TrainConfig, options: ForecastOptions): Promise<RunForecast> {
  return withLazyDatabase(async (database) => {
    const access = { ...options, database };
    const { model_name_or_path: name, dataset_name: dataName, eval_dataset_name: testName } = config;
    const model = await modelFacts(name, config.model_revision, access);
    const keys = { ...config, needsAnswers: false };
    const train = await openStoredSplit(dataName, config.dataset_train_split, database, keys);
    const test = testName
      ? await openStoredSplit(testName, config.dataset_test_split, database, heldOutKeys(keys))
      : undefined;
    const unknownData = [...(train ? [] : [dataName]), ...(testName && !test ? [testName] : [])].filter(Boolean);
    const judges = localJudges(config);
    const models = new Map([[name, model]]);
    for (const judge of judges) if (judge !== name) models.set(judge, await modelFacts(judge, 'main', access));
    const sizes = {
      config,
      downloadBytes: sum([...models.values()].map((facts) => facts?.downloadBytes ?? 0)),
      unknownData,
      unknownModels: [...models].flatMap(([each, facts]) => (facts ? [] : each)),
      leavesOutJudge: judges.length > 0,
      switches: [],
    };
    if (!model) return sizes;

    const { architecture, tokenizer } = model;
    const { speed } = options;
    const roomy = onThisMachine(config, speed);
    const verdict = memoryVerdict(roomy, architecture);
    if (!verdict.fits) {
      const starter = dataName === STARTER ? await modelFacts(STARTER, 'main', access) : undefined;
      return { ...sizes, verdict, switches: modelSwitches(config, architecture, starter?.architecture) };
    }
    // Without the rows, there are taken to be enough for the run and for its held-out scores.
    const size = train?.size ?? Number.MAX_SAFE_INTEGER;
    const available = test?.size ?? (isStarterData(dataName) ? size : Math.floor(size / 5));
    const rows = { train: size, heldOut: Math.min(config.eval_sample_size, available) };
    const taught = tokenizer !== undefined || config.sft_steps > 0;
    const [shortest, longest] = lengthRange(config, await sampleRows(train), { taught, tokenizer });
    const plan = planFor(roomy, architecture, shortest.longestPrompt, rows.heldOut);
    const memory = { verdict, gpuBytes: plan.bytes, notice: narrowWaveNotice(config, architecture, plan) };
    if (!speed || (!train && config.max_steps < 0)) return { ...sizes, ...memory };

    const timeFor = (lengths: Lengths): TimeParts => trainingTime(roomy, architecture, lengths, rows, speed);
    const [least, most] = [timeFor(shortest), timeFor(longest)];
    const stepSeconds = (least.steps + least.sampling) / scheduleOf(config, size).totalSteps;
    return {
      ...sizes,
      ...memory,
      seconds: [corrected(least, architecture, speed), corrected(most, architecture, speed)],
      pace: shortest === longest && train ? { shape: shapeOf(architecture), stepSeconds } : undefined,
    };
  });
}

async function samplingRange(
  job: SamplingJob,
  { architecture, tokenizer, trainedWith }: ModelFacts,
  rows: Dataset | undefined,
  speed: AdapterSpeed,
): Promise<TimeParts[] | undefined> {
  const given = Object.entries<unknown>(job.settings ?? {}).filter(([, value]) => value !== undefined);
  const config: TrainConfig = {
    ...(trainedWith ?? DEFAULT_CONFIG),
    ...Object.fromEntries(given),
    max_completion_length: Math.min(job.maxTokens, architecture.maxPositions),
  };
  const prompts = Math.min(job.prompts ?? Infinity, rows?.size ?? Infinity);
  if (prompts === Infinity) return undefined;
  const taught = tokenizer !== undefined || config.sft_steps > 0;
  return lengthRange(config, await sampleRows(rows), { taught, tokenizer }).map((lengths) =>
    samplingTime(config, architecture, lengths, { prompts, samples: job.samples }, speed),
  );
}

export function forecastSampling(jobs: readonly SamplingJob[], options: ForecastOptions): Promise<Forecast> {
  return withLazyDatabase(async (database) => {
    const access = { ...options, database };
    const { speed } = options;
    const downloads = new Map<string, number>();
    const [unknownModels, unknownData] = [new Set<string>(), new Set<string>()];
    const times: number[][] = [];
    for (const job of jobs) {
      const model = await modelFacts(job.model, 'main', access);
      const rows = await openStoredSplit(job.dataset, job.split ?? 'test', database, {
        ...job.settings,
        needsAnswers: false,
      });
      if (!rows) unknownData.add(job.dataset);
      if (!model) {
        unknownModels.add(job.model);
        continue;
      }
      // Checkpoints of one base share its download, and all share the pipelines.
      downloads.set(model.base ?? job.model, model.downloadBytes);
      const range = speed && (await samplingRange(job, model, rows, speed));
      const once = (parts: TimeParts): TimeParts => (times.length > 0 ? { ...parts, compiling: 0 } : parts);
      if (range) times.push(range.map((parts) => corrected(once(parts), model.architecture, speed)));
    }
    const total = (end: 0 | 1): number => sum(times.map((range) => range[end]));
    return {
      downloadBytes: sum(downloads.values()),
      unknownModels: [...unknownModels],
      unknownData: [...unknownData],
      seconds: times.length === jobs.length ? [total(0), total(1)] : undefined,
    };
  });
}
