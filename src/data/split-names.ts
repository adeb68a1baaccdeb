/** What files' names say of their format and their split, by the conventions of the `datasets` library. */
import type { DataRules } from './keys.ts';

/** Where a split has as many files in one format as in another, it is read in the first of these. */
const EXTENSIONS = ['parquet', 'jsonl', 'ndjson', 'json', 'csv', 'tsv'];
export const DATA_EXTENSION = new RegExp(`\\.(${EXTENSIONS.join('|')})(\\.gz)?$`, 'i');

const SPLIT_WORDS = {
  train: ['train', 'training'],
  validation: ['validation', 'validate', 'valid', 'val', 'dev'],
  test: ['test', 'testing', 'eval', 'evaluation'],
};
type UsualSplit = keyof typeof SPLIT_WORDS;

/** Undefined unless the name has the word for exactly one split: `cases_train.csv`, but not `pretrain.csv`. */
export function splitOfName(name: string): UsualSplit | undefined {
  const words = name.toLowerCase().split(/[^a-z]+/);
  const splits = (Object.keys(SPLIT_WORDS) as UsualSplit[]).filter((split) =>
    SPLIT_WORDS[split].some((word) => words.includes(word)),
  );
  return splits.length === 1 ? splits[0] : undefined;
}

export function partialNotice(id: string, split: string): string {
  return `${id}: the Hub's Parquet copy of "${split}" is partial, so only the first rows of the split are read.`;
}

/** Files that describe the data. `datasets` has no such list, and fails where one of them ties with the data. */
const DESCRIPTION =
  /(^|[/._-])(label_?map(ping)?s?|label_?names|id2label|label2id|class_?(names|map)|croissant|schema|stats|statistics|metadata|release_(evidences|conditions))\.json$/i;
/** The table of a folder of images. */
const METADATA = /(^|\/)metadata\.(csv|jsonl|parquet)$/;

/** The data files among `paths`. One that only describes data counts where there is no other. */
export function dataFilesIn(paths: readonly string[], rules: DataRules): string[] {
  const files = paths.filter((path) => DATA_EXTENSION.test(path));
  if (rules === 1) return files;
  const tables = files.filter((path) => !DESCRIPTION.test(path));
  return [tables.filter((path) => !METADATA.test(path)), tables].find(({ length }) => length > 0) ?? files;
}

/** The data files among `paths`, in their commonest format, with shards in order. */
export function inOneFormat(paths: readonly string[], rules: DataRules): string[] {
  const all = new Set(paths);
  const files = dataFilesIn(paths, rules).filter((path) => !(path.endsWith('.gz') && all.has(path.slice(0, -3))));
  const formats = EXTENSIONS.map((extension) =>
    files.filter((path) => DATA_EXTENSION.exec(path)![1].toLowerCase() === extension),
  ).filter(({ length }) => length > 0);
  if (rules > 1) formats.sort((a, b) => b.length - a.length);
  return (formats.at(0) ?? []).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}
