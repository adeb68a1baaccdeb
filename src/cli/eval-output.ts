/** An evaluation replaces the results of an earlier one, and no other file. */
import { join, resolve } from 'node:path';
import { InputError } from '../base/errors.ts';
import { METRICS_FILE, ROWS_JSONL_FILE, SUMMARY_FILE } from '../eval/files.ts';
import { namesIn, openFile, statOf } from './folder.ts';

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
