/** Evaluation, from a config or a model to metrics and rows. The package, the app and the command line all come in here. */
import { textFile, type OutputFile } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { isStarterModel } from '../base/starters.ts';
import type { Dataset } from '../data/dataset.ts';
import { datasetOfRecords } from '../data/records.ts';
import { needsAnswers, taskFor } from '../methods/registry.ts';
import type { CustomReward } from '../rewards/custom.ts';
import type { Environment, Tools } from '../rewards/sandbox/script.ts';
import type { Progress } from '../rl/events.ts';
import type { ConfigLayer } from '../runs/config/layers.ts';
import { readTrainedWith } from '../runs/folder/trained-with.ts';
import { ownSettings, resolveSamplingConfig } from '../runs/generate.ts';
import type { Host } from '../runs/host.ts';
import { describeModel, findOtherKind, type OtherKindOfModel } from '../runs/open-model.ts';
import { PASSED_ROWS } from '../runs/splits.ts';
import { hasTags } from '../tasks/task.ts';
import { findUnbound, openRows } from './binding.ts';
import { evalConfigFor } from './checkpoint-config.ts';
import { parseEvalConfig } from './config.ts';
import { bind, withKeys, type EvalJson } from './eval-json.ts';
import {
  METRICS_FILE,
  metricsFile,
  metricsOf,
  RESULT_FILES,
  resultFiles,
  ROWS_CSV_FILE,
  type ModelMetrics,
} from './files.ts';
import { dataNeedsOf, settingsOfAll } from './inherit.ts';
import { withOverrides } from './overrides.ts';
import { resultTable, setUpLines } from './report.ts';
import { caveatsOf } from './results.ts';
import { runEvaluation, type RunnerOptions } from './run.ts';
import { summarise } from './summary.ts';
import type { EvalConfig, EvalStore, EvaluatedRow, ModelEntry, Unbound } from './types.ts';

export interface EvaluateOptions<Columns extends object = Readonly<Record<string, unknown>>> {
  /** An eval config. Without one, `model` is asked as it was trained, and so is the model that its run began from. */
  readonly config?: EvalJson;
  /** A run's weights, a folder, a starter or a Hub id. With a `config`, it is every entry's. */
  readonly model?: string;
  /** A data set's name, or the rows themselves. By default, the config's, or those that the model's run held out. */
  readonly dataset?: string | readonly Columns[];
  /** Every judged entry's `judge_model`. */
  readonly judge?: string;
  /** As `train` takes them. One that `reward_funcs` does not list is reported, and stays out of the total. */
  readonly rewards?: Readonly<Record<string, CustomReward<Columns>>>;
  /** As `train` takes them, for every model. */
  readonly tools?: Tools<Columns>;
  readonly environment?: Environment<Columns>;
  /** On Node, a folder for the files of `rollout eval`. Its finished rows are reused. Without it, nothing is stored. */
  readonly output?: string;
  /** Generates every row again. */
  readonly fresh?: boolean;
  /** The call then rejects with the signal's reason. `output` keeps the finished rows. */
  readonly signal?: AbortSignal;
  /** It counts rows, over all models. */
  readonly onProgress?: (progress: Progress) => void;
}

/** What the app and the command line need besides. */
export interface EvaluateClientOptions extends Partial<
  Pick<RunnerOptions, 'store' | 'resuming' | 'begunAs' | 'onSetUp' | 'onRows' | 'onJudgeWait'>
> {
  /** What messages call `config`, and the notices from reading its file, which know their lines. */
  readonly file?: Pick<EvalConfig, 'source' | 'notices'> & { readonly path?: string };
  /** Keys on top of the config's. */
  readonly overrides?: readonly ConfigLayer[];
  /** A folder for the finished rows, in place of `output`. */
  readonly cache?: string;
  /** With no `config`, the name of a `model` that is no language model. */
  readonly name?: string;
  /** Where the held-out table of such a model is, if the client knows better than its config. */
  readonly heldOutOf?: (model: string) => Promise<string | undefined>;
  /** A sentence on how to choose another. */
  readonly bindingAdvice?: (kind: Unbound['kind']) => string;
  /** Hears the scores, laid out for a terminal. */
  readonly onReport?: (text: string) => void;
}

export interface EvaluatedModel {
  /** Its entry's, and its key in `metrics.json`. */
  readonly name: string;
  readonly model: string;
  /** As in `metrics.json`. Null where there was nothing to measure. */
  readonly metrics: ModelMetrics;
  /** Each prompt with the model's outputs. A model that is no language model has `csv` instead. */
  readonly rows: readonly EvaluatedRow[];
  /** The table, with what the model made of each row. */
  readonly csv?: string;
  /** What a reader of the metrics must know to trust them. */
  readonly notices: readonly string[];
}

/** An evaluation's place on disk, checked and locked. */
export interface ResultsFolder {
  readonly store: EvalStore;
  write(files: readonly OutputFile[]): Promise<void>;
  release(): Promise<void>;
}

export interface ResultsRequest {
  readonly output: string;
  readonly cache?: string;
  /** Of the files that will be written. */
  readonly names: readonly string[];
  /** Paths that must not be written over. */
  readonly inputs: readonly string[];
}

export interface EvalHost extends Host {
  /** A browser has no folders. */
  readonly openResults?: (request: ResultsRequest) => Promise<ResultsFolder>;
}

type Options = EvaluateOptions & EvaluateClientOptions;

/** What `dataset_name` says of rows that a program passed. */
const OWN_ROWS = 'dataset';

/** The config for a `model` that came alone. */
async function madeConfig(host: Host, model: string, { dataset, rewards }: Options): Promise<EvalJson> {
  const { trainedWith } = await describeModel(model, host.resolveModel);
  const trained = trainedWith?.config ?? resolveSamplingConfig([ownSettings(model, undefined)]);
  // Nobody reads this config, so it cannot agree to an address that came with the weights.
  const written = withKeys(evalConfigFor(model, trained), 0, { judge_url: undefined });
  if (dataset === undefined && Object.values<unknown>(PASSED_ROWS).includes(written[0].dataset_name)) {
    throw new InputError(`${model}: its rows came from the program that trained it. Give a dataset to evaluate it on.`);
  }
  // All of a program's own rows count.
  const json = typeof dataset === 'object' ? withKeys(written, 0, { sample_size: undefined }) : written;
  const isTagged = hasTags(taskFor(trained));
  // No run chose its rewards.
  if (!trainedWith && !isStarterModel(model))
    return withKeys(json, 0, { reward_funcs: undefined, reward_weights: undefined });
  if (!isTagged || needsAnswers(trained) || !rewards) return json;
  // The checks need reference answers, which this model was trained without.
  return json.map((entry, index) => (index === 0 ? entry : { ...entry, check_fn: null }));
}

function boundConfig(given: EvalJson, { model, dataset, judge, fresh, file, overrides = [] }: Options): EvalConfig {
  const source = file?.source ?? 'config';
  const { notices: own } = parseEvalConfig(given, source);
  const written = withOverrides(given, overrides);
  const config = parseEvalConfig(written, source);
  const paysJudge = ({ taskKeys }: ModelEntry): boolean => taskKeys.reward_funcs?.includes('judge') ?? false;
  if (judge !== undefined && !config.models.some((entry) => entry.judge ?? paysJudge(entry))) {
    throw new InputError(
      `${config.source}: no model has the reward judge or check_fn llm_confidence_verifier, so a judge has no use.`,
    );
  }
  const datasetName = typeof dataset === 'object' ? OWN_ROWS : dataset;
  let json = datasetName === undefined ? written : bind(written, { kind: 'dataset' }, datasetName);
  config.models.forEach((each, entry) => {
    if (model !== undefined) json = bind(json, { kind: 'model', entry }, model);
    if (judge !== undefined && each.judge) json = bind(json, { kind: 'judge', entry }, judge);
    if (judge !== undefined && paysJudge(each)) json = withKeys(json, entry + 1, { judge_model: judge });
  });
  const { shared, models } = parseEvalConfig(json, config.source);
  const notices = [...(file?.notices ?? own)];
  if (config.shared.held_out && !shared.held_out) {
    notices.push(`held_out is about ${config.shared.dataset_name}, so no row of ${datasetName} is left out.`);
  }
  if (model !== undefined && models.length > 1) notices.push(`All ${models.length} entries are bound to ${model}.`);
  return { source: config.source, shared: { ...shared, fresh: fresh ?? shared.fresh }, models, notices };
}

/** The config's rows. If anything that it names is missing, one error lists all that is. */
async function openInputs(host: Host, config: EvalConfig, options: Options): Promise<Dataset> {
  const { shared, models, source } = config;
  const settled = await Promise.allSettled(models.map(({ model }) => describeModel(model, host.resolveModel)));
  const described = settled.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []));
  // A model that is missing may be the one that another takes its settings from.
  const settings = described.length < models.length ? [] : settingsOfAll(models, described);
  const keys = {
    ...shared,
    seesImages: described.some(({ architecture }) => architecture.vision),
    ...dataNeedsOf(models, settings),
  };
  // Rows are set aside from all of a split, and its reference answers may have to serve as labels.
  const needsAll = shared.held_out !== null || models.some((entry) => entry.answer_slot === 'labels');
  const limit = needsAll ? undefined : (shared.sample_size ?? undefined);
  const records = typeof options.dataset === 'object' ? options.dataset : undefined;
  let dataset = records && (await datasetOfRecords(OWN_ROWS, records, keys, { onNotice: host.log }));
  const unbound = await findUnbound(config, {
    model: (name) => described.find((each) => each.name === name) ?? describeModel(name, host.resolveModel),
    dataset: async (name) =>
      (dataset ??= await openRows(shared, (split) => host.openSplit(name, split, keys, limit), described)),
  });
  if (dataset && unbound.length === 0) return dataset;
  const lines = unbound.map((each) => {
    const place = each.kind === 'dataset' ? 'dataset_name' : `the ${each.kind} of ${models[each.entry].name}`;
    const advice = options.bindingAdvice?.(each.kind) ?? '';
    return `${source}, ${place}: ${each.reason.replace(/\.?$/, '.')} ${advice}`.trim();
  });
  throw new InputError(lines.join('\n'));
}

/** Without an `output`, `work` is given no folder. */
async function inFolder<Result>(
  host: EvalHost,
  { output, cache, file }: Options,
  { names, dataset }: { readonly names: readonly string[]; readonly dataset: string },
  work: (folder?: ResultsFolder) => Promise<Result>,
): Promise<Result> {
  if (output === undefined) return work();
  if (!host.openResults) throw new InputError('output names a folder, and a browser has none. Leave it out.');
  const folder = await host.openResults({ output, cache, names, inputs: [file?.path ?? '', dataset] });
  try {
    const result = await work(folder);
    host.log(`Wrote ${METRICS_FILE} and the rows to ${output}.`);
    return result;
  } finally {
    await folder.release();
  }
}

async function evaluateLanguageModels(host: EvalHost, config: EvalConfig, options: Options): Promise<EvaluatedModel[]> {
  const { onReport } = options;
  const dataset = await openInputs(host, config, options);
  return inFolder(host, options, { names: RESULT_FILES, dataset: config.shared.dataset_name ?? '' }, async (folder) => {
    const runs = await runEvaluation(host, {
      ...{ ...options, config, dataset },
      store: options.store ?? folder?.store,
      async onSetUp(setUps, name) {
        host.log(`${name}: ${setUps[0].rowCount} rows.`);
        setUps.flatMap(setUpLines).forEach(host.log);
        await options.onSetUp?.(setUps, name);
      },
    });
    // The intervals take seconds, and only the files and the report have them.
    const results = summarise(runs, (folder ?? onReport) ? {} : { resamples: 0 });
    await folder?.write(resultFiles(runs, results));
    if (results.some(({ scores, taskScores }) => scores ?? taskScores)) onReport?.(resultTable(results));
    return results.map((result, index) => {
      const { name, model, notices } = result.setUp;
      const caveats = caveatsOf(result);
      for (const line of caveats) host.log(`${name}: ${line}`);
      return { name, model, metrics: metricsOf(result), rows: runs[index].rows, notices: [...notices, ...caveats] };
    });
  });
}

/** Models of a `RunKind`, which scores a table in its own way. */
async function evaluateOtherKinds(
  host: EvalHost,
  models: readonly (OtherKindOfModel & { readonly name: string })[],
  options: Options,
): Promise<EvaluatedModel[]> {
  const [{ model: first, files, kind }] = models;
  if (options.store ?? options.rewards ?? (options.config ? undefined : options.overrides?.at(0)))
    throw new InputError(`${first} has ${kind.lacks}`);
  const { dataset = (await options.heldOutOf?.(first)) ?? (await readTrainedWith(files))?.config.eval_dataset_name } =
    options;
  if (!dataset) {
    const advice = options.bindingAdvice?.('dataset') ?? 'Give a dataset.';
    throw new InputError(`${first}: its run had no eval_dataset_name, so there are no rows to score. ${advice}`);
  }
  const csvNames = models.map((_, index) => (index === 0 ? ROWS_CSV_FILE : `rows-${index + 1}.csv`));
  const place = { names: [...csvNames, METRICS_FILE], dataset: typeof dataset === 'string' ? dataset : '' };
  return inFolder(host, options, place, async (folder) => {
    const results: (EvaluatedModel & { readonly csv: string })[] = [];
    for (const { name, model, files: weights, kind: own } of models) {
      options.signal?.throwIfAborted();
      const config = (await readTrainedWith(weights))?.config;
      const { metrics, headline, csv, notices } = await own.evaluate(weights, { dataset, config }, host);
      if (headline) options.onReport?.(`${name}  ${headline}`);
      notices.forEach(host.log);
      results.push({ name, model, metrics, rows: [], csv, notices });
    }
    await folder?.write([...results.map(({ csv }, index) => textFile(csvNames[index], csv)), metricsFile(results)]);
    return results;
  });
}

/** Gives the models in the config's order. With no config, the one that the run began from comes before `model`. */
export async function evaluate(given: EvalHost, options: Options): Promise<EvaluatedModel[]> {
  const { config: json, model, signal } = options;
  signal?.throwIfAborted();
  const onProgress = (progress: Progress): void => {
    given.onProgress(progress);
    options.onProgress?.(progress);
  };
  const host = { ...given, onProgress };

  if (json === undefined) {
    if (model === undefined) throw new InputError('Give a model to evaluate, or an eval config.');
    const other = await findOtherKind(model, host.resolveModel);
    if (other) return evaluateOtherKinds(host, [{ ...other, name: options.name ?? model }], options);
    const made = await madeConfig(host, model, options);
    const config = boundConfig(made, { ...options, model: undefined, file: { source: model, notices: [] } });
    return evaluateLanguageModels(host, config, options);
  }

  const config = boundConfig(json, options);
  config.notices.forEach(host.log);
  const found = await Promise.all(config.models.map((entry) => findOtherKind(entry.model, host.resolveModel)));
  const others = found.flatMap((other, index) => (other ? { ...other, name: config.models[index].name } : []));
  if (others.length === 0) return evaluateLanguageModels(host, config, options);
  if (others.length < found.length) {
    throw new InputError(`${config.source}: it mixes language models with models of ${others[0].title}.`);
  }
  const dataset = options.dataset ?? config.shared.dataset_name ?? undefined;
  return evaluateOtherKinds(host, others, { ...options, dataset });
}
