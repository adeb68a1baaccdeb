/** What a data set's name means on the command line, as rows in memory, with all that the reader had to say of them. */
import type { ByteSource } from '../base/bytes.ts';
import { firstLines, InputError } from '../base/errors.ts';
import { isStarterData, type StarterData } from '../base/starters.ts';
import { asAliases, datasetOf, MissingSplitError, type Dataset, type Row } from '../data/dataset.ts';
import type { ImageAccess } from '../data/images.ts';
import { ANSWERING_KEYS, DATA_RULES, keysOf, mappingOf, type DataKeys, type DataRules } from '../data/keys.ts';
import type { PlanOptions } from '../data/plan.ts';
import { BadRows, describeBadRow, MappingNeeded, readRows } from '../data/read.ts';
import type { DataConfig, DataHost, SplitRequest } from '../data/resolve.ts';
import { firstRows } from '../data/splits.ts';
import { generatedSplits } from '../tasks/starters/generated.ts';
import { locate, type DataFile, type DataLocation } from './data-files.ts';
import { inputFile } from './input-file.ts';
import { say, showProgress } from './terminal.ts';

const WITHOUT_ANSWERS =
  'If it has none, use method grpo with rewards that need none, such as custom_rewards: {mine: mine.js}. See docs/grpo.md.';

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
  const otherwise = questions.some(({ about }) => about === 'answers') ? [WITHOUT_ANSWERS] : [];
  return ['Say so in the config. The best guess is:', ...lines, ...otherwise].join('\n');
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
    const options = {
      mapping: mappingOf(keys),
      needsAnswers: keys.needsAnswers,
      prefersPrompt: keys.prefersPrompt,
      evidences: await (keys.dataset_evidences_file ? inputFile(keys.dataset_evidences_file) : file.evidences()),
      images: keep && { open: file.openImage, keep },
      version: rules,
      onSurvey: progressOf('checking'),
    };
    await onFile?.(source, options);
    try {
      yield* readRows(source, { ...options, onProgress: progressOf('reading'), onNotice: say, onBadRow: bad.add });
    } catch (error) {
      throw error instanceof MappingNeeded ? new InputError(`${error.message}\n${howToAnswer(error)}`) : error;
    }
  }
}

/** Bad rows are an error unless the user has said to skip them, and are listed either way. */
export function settleBadRows(bad: BadRows, goodRows: number, keys: Partial<DataKeys>): void {
  if (bad.count === 0) return;
  const list = firstLines(bad.first.map(describeBadRow), bad.count);
  const tally = `${bad.count} of ${bad.count + goodRows} rows ${bad.count === 1 ? 'is' : 'are'} bad`;
  if (goodRows === 0) throw new InputError(`${list}\n${tally}.`);
  if (!keys.dataset_skip_bad_rows) {
    throw new InputError(`${list}\n${tally}. Mend them, or go on without them with dataset_skip_bad_rows: true.`);
  }
  say(`${list}\n${tally}, and skipped.`);
}

/** The starter's test split has no end of its own. */
const STARTER_TEST_ROWS = 1000;

async function readDataset(
  files: readonly DataFile[],
  keys: Partial<DataKeys>,
  rules: DataRules,
  limit = Infinity,
): Promise<Dataset> {
  const rows: Row[] = [];
  const bad = new BadRows();
  const images = new Map<string, Uint8Array>();
  const keepImage = keys.seesImages
    ? (id: string, bytes: Uint8Array) => void images.set(id, images.get(id) ?? bytes.slice())
    : undefined;
  for await (const row of limit > 0 ? rowsOfFiles(files, { keys, bad, keepImage, rules }) : []) {
    if (rows.push(row) >= limit) break;
  }
  settleBadRows(bad, rows.length, keys);
  return datasetOf(files.length === 1 ? files[0].name : `${files[0].name} and ${files.length - 1} more`, rows, images);
}

export function starterSplit(name: StarterData, split: string, limit = Infinity): Dataset {
  if (split === 'train') return firstRows(generatedSplits(name, 0).train, limit);
  if (split === 'test') return generatedSplits(name, Number.isFinite(limit) ? limit : STARTER_TEST_ROWS).heldOut;
  throw new MissingSplitError(`${name}: no split "${split}". It has train, test.`);
}

/** The first `limit` rows of one split, with their other columns. A lone file is every split of itself. */
export async function openSplit(
  name: string,
  split: string,
  keys: Partial<DataKeys> = {},
  limit?: number,
): Promise<Dataset> {
  if (isStarterData(name)) return starterSplit(name, split, limit);
  const location = await locate(name, keys);
  const dataset = await readDataset(await location.files(split), keys, keys.rules ?? DATA_RULES, limit);
  return keys.dataset_answers_are === 'aliases' ? asAliases(dataset) : dataset;
}

async function locateKey({ key, name, keys }: SplitRequest, rules: DataRules): Promise<DataLocation> {
  return locate(name, keys, rules).catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(
      `${key}: ${error.message}\nGive its path with --set ${key}=PATH. For generated cases instead, add --set ${key}=starter.`,
    );
  });
}

export function openData(config: DataConfig, rules: DataRules): DataHost {
  // Once for each name, so that the splits of a Hub data set come from one commit.
  const locations = new Map<string, DataLocation>();
  const locationOf = async (request: SplitRequest): Promise<DataLocation> => {
    const location = locations.get(request.name) ?? (await locateKey(request, rules));
    locations.set(request.name, location);
    return location;
  };
  return {
    hasSplits: async (request) => (await locationOf(request)).hasSplits,
    open: async (request) =>
      readDataset(await (await locationOf(request)).files(request.split), config, rules, request.limit),
  };
}
