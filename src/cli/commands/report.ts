/** `rollout report`: runs' folders, or folders of them, to one page and its table. */
import { createReadStream, existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { textFile } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { EMPTY_LOG, latestStep, withSteps } from '../../base/metric-log.ts';
import { METRICS_FILE, type LogFile } from '../../runs/folder/logs.ts';
import { readLogEntries } from '../../runs/folder/read-log.ts';
import { hasFinished } from '../../runs/report/compare.ts';
import { checkRunCount, reportOn, type ReportedRun } from '../../runs/report/report.ts';
import { SCORE_COLUMNS } from '../../runs/report/score-table.ts';
import { namesIn, openFile, writeFiles } from '../folder.ts';
import { RunFolder } from '../run-folder.ts';
import { printResult, say } from '../terminal.ts';

export interface ReportFlags {
  readonly output: string;
}

const isRun = (path: string): boolean => existsSync(join(path, METRICS_FILE));

/** The folder itself, or those in it. */
async function runsIn(path: string): Promise<string[]> {
  if (!existsSync(path)) throw new InputError(`${path}: there is no such folder.`);
  if (isRun(path)) return [path];
  const inner = (await namesIn(path)).map((name) => join(path, name)).filter(isRun);
  if (inner.length === 0) throw new InputError(`${path}: neither it nor a folder in it has a run's ${METRICS_FILE}.`);
  return inner.sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}

async function* linesOf(folder: string, file: LogFile): AsyncGenerator<string> {
  const path = join(folder, file);
  if (!existsSync(path)) return;
  for await (const { text } of readLogEntries(file, { chunks: () => createReadStream(path) }, path)) yield text;
}

async function readRun(path: string): Promise<ReportedRun & { readonly date: string }> {
  const folder = new RunFolder(path);
  const { config, facts } = await folder.read();
  let metrics = EMPTY_LOG;
  for await (const line of linesOf(path, METRICS_FILE)) {
    const { step, ...values } = JSON.parse(line) as Record<string, number>;
    metrics = withSteps(metrics, [{ step, metrics: values }]);
  }
  return {
    ...{ config, metrics, date: facts?.date ?? '' },
    title: facts?.title ?? config.run_name ?? basename(resolve(path)),
    totalSteps: facts?.total_steps ?? Math.max(config.max_steps, latestStep(metrics)),
    heldOutRows: facts?.held_out_rows ?? NaN,
    async readEnds(file) {
      const ends: string[] = [];
      for await (const line of linesOf(path, file)) ends[Math.min(ends.length, 1)] = line;
      return ends;
    },
  };
}

/** The user did not name this file, and may have one of that name: heart.html would take the place of heart.csv. */
async function checkTablePlace(path: string): Promise<void> {
  const source = await openFile(path);
  const start = source && new TextDecoder().decode(await source.read(0, Math.min(source.size, SCORE_COLUMNS.length)));
  if (start && start !== SCORE_COLUMNS)
    throw new InputError(`${path}: the report's table would write over this file. Choose another --output.`);
}

export async function reportCommand(folders: readonly string[], { output }: ReportFlags): Promise<void> {
  const stem = /^(.+)\.html?$/i.exec(basename(output))?.[1];
  if (stem === undefined) throw new InputError(`--output ${output}: the name must end in .html.`);
  await checkTablePlace(join(dirname(output), `${stem}.csv`));
  const runs: ReportedRun[] = [];
  const seen = new Set<string>();
  for (const folder of folders) {
    const paths = await runsIn(folder);
    checkRunCount(paths.length);
    const found = [];
    for (const path of paths) {
      // A run may be named twice, once by itself to make it the baseline.
      const real = await realpath(path);
      if (!seen.has(real)) found.push(await readRun(path));
      checkRunCount(seen.add(real).size);
    }
    // The order in which they began is that of a sweep's values.
    runs.push(...found.sort((a, b) => a.date.localeCompare(b.date)));
  }
  for (const { title } of runs.filter((run) => !hasFinished(run)))
    say(`${title} has not finished, so it is charted, and left out of the scores.`);

  const { html, csv } = await reportOn(runs);
  await writeFiles(dirname(output), [textFile(basename(output), html), textFile(`${stem}.csv`, csv)]);
  printResult(output);
}
