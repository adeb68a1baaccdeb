/** An evaluation on disk. It replaces the results of an earlier one, and no other file. */
import { createReadStream } from 'node:fs';
import { appendFile, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { InputError } from '../base/errors.ts';
import type { ResultsFolder, ResultsRequest } from '../eval/evaluate.ts';
import { METRICS_FILE, ROWS_CSV_FILE, ROWS_JSONL_FILE, SUMMARY_FILE } from '../eval/files.ts';
import type { EvalStore, EvaluatedRow } from '../eval/types.ts';
import { lockFolder } from './folder-lock.ts';
import { checkWritable, makeFolder, namesIn, openFile, statOf, writeFiles } from './folder.ts';

const STORE_FOLDER = 'eval-cache';
/** They are copied to `store_name`. */
const ROW_FILES: readonly string[] = [ROWS_JSONL_FILE, ROWS_CSV_FILE];

/** Enough for the first row, with all its samples. */
const HEAD_BYTES = 2 ** 24;

/** What only an evaluation writes, of a language model or of a table. The folder's other files prove nothing of this one. */
const MARKS: Readonly<Record<string, RegExp | undefined>> = {
  [METRICS_FILE]: /^\{\}\s*$|\n {4}"(rows_too_long|eval_f05)": /,
  [SUMMARY_FILE]: /^\{"format_version":\d+,"models":\[\{"setUp":/,
  [ROWS_JSONL_FILE]: /^[^\n]*-too_long":(true|false)\}\r?\n/,
};
const CSV_MARK = /-too_long"?[,\r\n]|,(model_)*probability,(model_)*prediction,(model_)*path,(model_)*cost\r?\n/;

async function isResult(folder: string, name: string): Promise<boolean> {
  const file = await openFile(join(folder, name));
  const head = file && new TextDecoder().decode(await file.read(0, Math.min(file.size, HEAD_BYTES)));
  return head !== undefined && (MARKS[name] ?? CSV_MARK).test(head);
}

/** Refuses unless each of `names` is absent from the folder, or is an earlier result that is not among the `inputs`. */
export async function checkOutput(folder: string, names: readonly string[], inputs: readonly string[]): Promise<void> {
  if ((await namesIn(folder)).length === 0) return;
  for (const name of names) {
    const path = join(folder, name);
    if (!(await statOf(path))) continue;
    const isInput = inputs.some((input) => resolve(input) === resolve(path));
    if (!isInput && (await isResult(folder, name))) continue;
    const what = isInput ? 'is an input' : 'was not written by rollout eval';
    throw new InputError(`${path} ${what}, and would be overwritten. Choose another --output.`);
  }
}

/** A file for each key, and a line for each batch. A key covers the version of its rows' format. */
function folderStore(folder: string): EvalStore {
  const pathOf = (key: string): string => join(folder, `${key}.jsonl`);
  return {
    async rows(key) {
      const rows: EvaluatedRow[] = [];
      if (!(await statOf(pathOf(key)))) return rows;
      for await (const line of createInterface({ input: createReadStream(pathOf(key)) })) {
        // Two processes may have written the same batch.
        for (const row of batchIn(line)) if (row.index === rows.length) rows.push(row);
      }
      return rows;
    },
    async append(key, rows) {
      await makeFolder(folder);
      // The line break comes first, to close whatever a killed process left unfinished.
      await appendFile(pathOf(key), `\n${oneLine(rows)}`, { flush: true });
    },
    clear: (key) => rm(pathOf(key), { force: true }),
  };
}

/** Node's readline also breaks at the two Unicode separators, which JSON leaves as they are. */
function oneLine(rows: readonly EvaluatedRow[]): string {
  return JSON.stringify(rows).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
}

/** A line that was cut short has no rows, and they are generated again. */
function batchIn(line: string): readonly EvaluatedRow[] {
  try {
    const batch: unknown = JSON.parse(line);
    return Array.isArray(batch) ? (batch as EvaluatedRow[]) : [];
  } catch {
    return [];
  }
}

export async function openResultsFolder(request: ResultsRequest): Promise<ResultsFolder> {
  const { output, cache = output, names, inputs } = request;
  const copies = resolve(cache) !== resolve(output) && names.includes(ROWS_JSONL_FILE) ? ROW_FILES : [];
  async function check(): Promise<void> {
    await checkOutput(output, names, inputs);
    await checkOutput(cache, copies, inputs);
    // Refuses a file of that name.
    await namesIn(join(cache, STORE_FOLDER));
  }
  await check();
  await checkWritable(cache);
  const lock = await lockFolder(output);
  return {
    store: folderStore(join(cache, STORE_FOLDER)),
    async write(files) {
      // Hours may have passed.
      await check();
      const copied = files.filter(({ path }) => copies.includes(path));
      await writeFiles(cache, copied);
      await writeFiles(output, files);
    },
    release: () => lock.release(),
  };
}
