/** `rollout eval`: scores the models of an eval config. Run again, it goes on from the rows that it has. */
import { join, parse, resolve } from 'node:path';
import { InputError } from '../../base/errors.ts';
import { bind } from '../../eval/eval-json.ts';
import type { Dataset } from '../../data/dataset.ts';
import { findUnbound, openRows } from '../../eval/binding.ts';
import { parseEvalConfig } from '../../eval/config.ts';
import { METRICS_FILE, ROWS_CSV_FILE, ROWS_JSONL_FILE, SUMMARY_FILE, resultFiles } from '../../eval/files.ts';
import { readEvalFile } from '../../eval/read.ts';
import { runEvaluation } from '../../eval/run.ts';
import { summarise } from '../../eval/summary.ts';
import type { EvalConfig, ModelRun } from '../../eval/types.ts';
import { describeModel, openNamedModel } from '../../runs/open-model.ts';
import { JudgeError } from '../../rewards/judge/endpoint.ts';
import { loadSplit } from '../datasets.ts';
import { checkOutput } from '../eval-output.ts';
import { caveatLines, resultTable, setUpLines } from '../eval-report.ts';
import { folderStore } from '../eval-store.ts';
import { lockFolder } from '../folder-lock.ts';
import { makeFolder, namesIn, writeFiles } from '../folder.ts';
import { withGpu } from '../gpu.ts';
import { sightAids } from '../images.ts';
import { inputFile } from '../input-file.ts';
import { judgeKey, withKeysAdvice } from '../judge-key.ts';
import { resolveModel } from '../models.ts';
import { tableJobOf } from '../table-job.ts';
import { printResult, say, showProgress } from '../terminal.ts';

export interface EvalOptions {
  readonly config?: string;
  readonly model?: string;
  readonly dataset?: string;
  readonly judge?: string;
  readonly output?: string;
  readonly fresh?: boolean;
  readonly resume?: boolean;
}

type ConfiguredOptions = EvalOptions & { readonly config: string };

const STORE_FOLDER = 'eval-cache';
const ROW_FILES: readonly string[] = [ROWS_JSONL_FILE, ROWS_CSV_FILE];

export async function evaluate(options: EvalOptions): Promise<void> {
  const job = await tableJobOf(options);
  if (job) return (await import('./eval-table.ts')).evaluateTables(job);
  if (options.config === undefined) {
    throw new InputError(
      'Give an eval config with --config FILE. Only a model of Verifiable RL can do with --model alone.',
    );
  }
  return evaluateModels({ ...options, config: options.config });
}

async function evaluateModels(options: ConfiguredOptions): Promise<void> {
  const config = await boundConfig(options);
  for (const notice of config.notices) say(notice);
  const dataset = await findInputs(config);
  const { results: folder, store } = await checkedFolders(config, options);
  await lockFolder(folder);
  await makeFolder(store);

  const runs = await run(config, dataset, join(store, STORE_FOLDER), options.resume);
  const results = summarise(runs);
  const files = resultFiles(runs, results);
  const rowFiles = files.filter(({ path }) => ROW_FILES.includes(path));
  // Hours may have passed.
  await checkedFolders(config, options);
  if (resolve(store) !== resolve(folder)) await writeFiles(store, rowFiles);
  await writeFiles(folder, files);

  if (results.some(({ scores }) => scores)) printResult(resultTable(results));
  for (const line of results.flatMap(caveatLines)) say(line);
  say(`Wrote ${METRICS_FILE} and the rows to ${folder}.`);
}

async function boundConfig({ config: path, model, dataset, judge, fresh }: ConfiguredOptions): Promise<EvalConfig> {
  const { json: written, config } = await readEvalFile(await inputFile(path));
  if (judge !== undefined && config.models.every((entry) => !entry.judge)) {
    throw new InputError(`${config.source}: no model has check_fn llm_confidence_verifier, so --judge has no use.`);
  }
  let json = dataset === undefined ? written : bind(written, { kind: 'dataset' }, dataset);
  config.models.forEach((each, entry) => {
    if (model !== undefined) json = bind(json, { kind: 'model', entry }, model);
    if (judge !== undefined && each.judge) json = bind(json, { kind: 'judge', entry }, judge);
  });
  const { shared, models } = parseEvalConfig(json, config.source);
  const notices = [...config.notices];
  if (config.shared.held_out && !shared.held_out) {
    notices.push(`held_out is about ${config.shared.dataset_name}, so no row of ${dataset} is left out.`);
  }
  if (model !== undefined && models.length > 1) notices.push(`--model binds all ${models.length} entries to ${model}.`);
  return { source: config.source, shared: { ...shared, fresh: fresh ?? shared.fresh }, models, notices };
}

/** Names everything that is missing at once, each with the flag that binds it. */
async function findInputs(config: EvalConfig): Promise<Dataset> {
  const { shared, source } = config;
  let dataset: Dataset | undefined;
  const described = await Promise.allSettled(config.models.map(({ model }) => describeModel(model, resolveModel)));
  const seesImages = described.some((each) => each.status === 'fulfilled' && each.value.architecture.vision);
  const unbound = await findUnbound(config, {
    model: (name) => describeModel(name, resolveModel),
    async dataset(name) {
      // Rows are set aside from all of a split, and its golds may have to serve as labels.
      const needsAll = shared.held_out !== null || config.models.some((entry) => entry.answer_slot === 'labels');
      const limit = needsAll ? undefined : (shared.sample_size ?? undefined);
      dataset = await openRows(
        shared,
        (split) => loadSplit({ ...shared, dataset_name: name, seesImages }, split, limit),
        described.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : [])),
      );
    },
  });
  if (dataset && unbound.length === 0) return dataset;
  const lines = unbound.map((each) => {
    const place = each.kind === 'dataset' ? 'dataset_name' : `the ${each.kind} of ${config.models[each.entry].name}`;
    return `${source}, ${place}: ${each.reason.replace(/\.?$/, '.')} To choose another, use --${each.kind}.`;
  });
  throw new InputError(lines.join('\n'));
}

/** `--output` holds everything. Without it, the config's `log_path` and `store_name` each stand in for the other. */
async function checkedFolders(
  { shared }: EvalConfig,
  options: ConfiguredOptions,
): Promise<{ results: string; store: string }> {
  const results = options.output ?? shared.log_path ?? shared.store_name ?? join('results', parse(options.config).name);
  const store = options.output ?? shared.store_name ?? results;
  const inputs = [options.config, shared.dataset_name ?? ''];
  await checkOutput(results, [...ROW_FILES, SUMMARY_FILE, METRICS_FILE], inputs);
  await checkOutput(store, ROW_FILES, inputs);
  // Refuses a file of that name.
  await namesIn(join(store, STORE_FOLDER));
  return { results, store };
}

async function run(config: EvalConfig, dataset: Dataset, folder: string, resuming?: boolean): Promise<ModelRun[]> {
  const nameOf = (model: number): string => config.models[model].name;
  try {
    return await withGpu((gpu) =>
      runEvaluation({
        ...{ config, dataset, gpu, judgeKey, resuming },
        sightAids: sightAids(),
        store: folderStore(folder),
        openModel: (name, options) => openNamedModel(name, resolveModel, options),
        onSetUp(setUps) {
          say(`${dataset.name}: ${setUps[0].rowCount} rows.`);
          for (const line of setUps.flatMap(setUpLines)) say(line);
        },
        onProgress: ({ phase, model, done, total }) =>
          showProgress(`${nameOf(model)}: ${phase}, ${Math.floor(done)} of ${total} rows`),
        onRows(model, rows, wereStored) {
          if (wereStored) say(`${nameOf(model)}: ${rows.length} rows were already in ${folder}.`);
        },
        onJudgeWait: (seconds, cause) => say(`The judge ${cause} Trying again in ${Math.ceil(seconds)} s.`),
      }),
    );
  } catch (error) {
    if (!(error instanceof JudgeError)) throw error;
    throw new InputError(`${withKeysAdvice(error.message)}\nThe finished rows are kept: run this again with --resume.`);
  }
}
