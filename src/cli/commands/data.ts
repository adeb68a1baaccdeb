/** `rollout data`: how a data set is read, or its rows. Either takes constant memory. */
import { once } from 'node:events';
import { isStarterData } from '../../base/starters.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import type { TrainConfig } from '../../config/keys.ts';
import { parseOverride } from '../../runs/config/yaml.ts';
import { BadRows } from '../../data/bad-rows.ts';
import { scan, type Row } from '../../data/dataset.ts';
import { inspectFile } from '../../data/inspect.ts';
import { MergedLabels } from '../../data/merged-labels.ts';
import type { Inspection } from '../../data/types.ts';
import { DataSummariser } from '../../tasks/tagged/data-summary.ts';
import { readConfigFile } from '../config-options.ts';
import { locate } from '../data-files.ts';
import { dataReport } from '../data-report.ts';
import { rowsOfFiles, settleBadRows, type SplitReading } from '../data-rows.ts';
import { starterSplit } from '../datasets.ts';
import { printResult, say } from '../terminal.ts';

export interface DataOptions {
  readonly json?: boolean;
  readonly split?: string;
  readonly problem?: readonly string[];
  readonly answers?: readonly string[];
  readonly separator?: string;
  readonly skipBadRows?: boolean;
  readonly config?: string;
  readonly set?: readonly string[];
}

/** The K of the presets. */
const USUAL_CANDIDATES = 3;

async function configOf(options: DataOptions): Promise<TrainConfig> {
  const values = {
    dataset_problem_column: options.problem,
    dataset_answers_column: options.answers,
    dataset_answer_separator: options.separator?.replaceAll('\\n', '\n').replaceAll('\\t', '\t'),
    dataset_skip_bad_rows: options.skipBadRows,
  };
  const file = options.config === undefined ? [] : [await readConfigFile(options.config)];
  return resolveConfig([...file, ...(options.set ?? []).map(parseOverride), { source: 'rollout data', values }]).config;
}

async function rowsOf(name: string, split: string, reading: SplitReading): Promise<AsyncIterable<Row>> {
  if (isStarterData(name)) return scan(starterSplit(name, split));
  return rowsOfFiles(await (await locate(name, reading.keys)).files(split), reading);
}

export async function dataCommand(name: string, options: DataOptions): Promise<void> {
  const config = await configOf(options);
  const split = options.split ?? config.dataset_train_split;
  const bad = new BadRows();
  if (options.json) {
    let count = 0;
    for await (const { problem, answers, aliases } of await rowsOf(name, split, { keys: config, bad })) {
      count++;
      printResult(JSON.stringify({ problem, answers, aliases }));
      if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
    }
    return settleBadRows(bad, count, config);
  }

  const files: string[] = [];
  let inspection: Inspection | undefined;
  let firstRow: Row | undefined;
  const onFile: SplitReading['onFile'] = async (source, planOptions) => {
    files.push(source.name);
    inspection ??= await inspectFile(source, planOptions);
  };
  const summariser = new DataSummariser();
  const labels = new MergedLabels();
  for await (const row of await rowsOf(name, split, { keys: config, bad, onFile, keepImage: () => undefined })) {
    firstRow ??= row;
    summariser.add(row);
    labels.add(row);
  }
  const summary = summariser.result();
  const candidates = config.num_candidates ?? USUAL_CANDIDATES;
  const meaning = config.dataset_answers_are;
  if (firstRow)
    printResult(dataReport({ files, inspection, summary, firstRow, badRows: bad.count, candidates, meaning }));
  const merged = labels.notice(name);
  if (merged) say(merged);
  settleBadRows(bad, summary.rows, config);
}
