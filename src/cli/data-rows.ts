/** Reads a split's files, and says everything that the reader had to say of them. */
import type { ByteSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import type { Row } from '../data/dataset.ts';
import type { ImageAccess } from '../data/images.ts';
import { ANSWERING_KEYS, keysOf, mappingOf, type DataKeys, type DataRules } from '../data/keys.ts';
import type { PlanOptions } from '../data/plan.ts';
import { describeBadRow, MappingNeeded, readRows, type BadRows } from '../data/read.ts';
import type { DataFile } from './data-files.ts';
import { inputFile } from './input-file.ts';
import { say, showProgress } from './terminal.ts';

const SHOWN_BAD_ROWS = 20;

/** The flags and the config keys that would answer the reader's questions with its guess. */
function howToAnswer({ questions, guess }: MappingNeeded): string {
  const keys = keysOf(guess);
  const lines = questions.map(({ about }) => {
    const values = [keys[ANSWERING_KEYS[about]] ?? []].flat();
    const quoted = (values.length > 0 ? values : ['COLUMN']).map((value) => JSON.stringify(value));
    const flags = quoted.map((value) => `--${about} ${value}`).join(' ');
    const yaml = `${ANSWERING_KEYS[about]}: ${quoted.length > 1 ? `[${quoted.join(', ')}]` : quoted[0]}`;
    return `  ${yaml}   (rollout data: ${flags})${about === 'separator' ? '; or none, for one answer' : ''}`;
  });
  return ['Say so in the config. The best guess is:', ...lines].join('\n');
}

export async function planOptions(file: DataFile, keys: Partial<DataKeys>): Promise<PlanOptions> {
  const named = keys.dataset_evidences_file;
  return {
    mapping: mappingOf(keys),
    needsAnswers: keys.needsAnswers,
    evidences: named ? await inputFile(named) : await file.evidences(),
  };
}

export interface SplitReading {
  readonly keys: Partial<DataKeys>;
  readonly bad: BadRows;
  readonly rules?: DataRules;
  /** Without it, images are passed over. */
  readonly keepImage?: ImageAccess['keep'];
  /** Called as each file is opened. */
  readonly onFile?: (source: ByteSource, options: PlanOptions) => Promise<void>;
}

export async function* rowsOfFiles(files: readonly DataFile[], reading: SplitReading): AsyncGenerator<Row> {
  const { keys, bad, keepImage: keep, onFile, rules } = reading;
  for (const file of files) {
    const progressOf = (doing: string) => (fraction: number) =>
      showProgress(`${doing} ${file.name}: ${Math.floor(100 * fraction)}%`);
    const source = await file.open();
    const images = keep && { open: file.openImage, keep };
    const options = { ...(await planOptions(file, keys)), images, version: rules, onSurvey: progressOf('checking') };
    await onFile?.(source, options);
    const onProgress = progressOf('reading');
    try {
      yield* readRows(source, { ...options, onProgress, onNotice: say, onBadRow: bad.add });
    } catch (error) {
      throw error instanceof MappingNeeded ? new InputError(`${error.message}\n${howToAnswer(error)}`) : error;
    }
  }
}

/** Bad rows are an error unless the user has said to skip them, and are listed either way. */
export function settleBadRows(bad: BadRows, goodRows: number, keys: Partial<DataKeys>): void {
  if (bad.count === 0) return;
  const more = bad.count > SHOWN_BAD_ROWS ? [`... and ${bad.count - SHOWN_BAD_ROWS} more.`] : [];
  const list = [...bad.first.slice(0, SHOWN_BAD_ROWS).map(describeBadRow), ...more].join('\n');
  const tally = `${bad.count} of ${bad.count + goodRows} rows ${bad.count === 1 ? 'is' : 'are'} bad`;
  if (goodRows === 0) throw new InputError(`${list}\n${tally}.`);
  if (!keys.dataset_skip_bad_rows) {
    throw new InputError(`${list}\n${tally}. Mend them, or go on without them with dataset_skip_bad_rows: true.`);
  }
  say(`${list}\n${tally}, and skipped.`);
}
