/** What the files of one drop are to each other: shards of one table, training and test rows, or DDXPlus's codes. */
import { blobSource, fileNameOf, type ByteSource } from '../../base/bytes.ts';
import { isEvidencesFile } from '../../data/ddxplus.ts';
import { splitOfName } from '../../data/split-names.ts';
import type { StoredDataset } from './protocol.ts';
import type { Table, TableFile } from './tables.ts';

const SHARD_NUMBER = /-\d+-of-\d+(-\w+)?(?=\.)/;

const fileOf = (source: ByteSource): TableFile => ({ size: source.size, open: () => Promise.resolve(source) });

/**
 * Finds the image that a table names. A table in a subfolder has that folder in its name, as `train-metadata.csv`. Failing a
 * file at the path, one whose path ends the same way will do, if there is only one: tables often hold another machine's paths.
 */
export function imageFinder(table: string, images: ReadonlyMap<string, Blob>): Table['openImage'] {
  const byName = new Map<string, string[]>();
  for (const path of images.keys()) byName.set(fileNameOf(path), [...(byName.get(fileNameOf(path)) ?? []), path]);
  return async (wanted) => {
    const path = wanted.replace(/^(\.\/)+/, '');
    const named = byName.get(fileNameOf(path)) ?? [];
    const ending = named.filter((each) => `/${each}`.endsWith(`/${path}`) || path.endsWith(`/${each}`));
    const beside = ending.filter(
      (each) => each !== path && table.startsWith(each.slice(0, -path.length).replaceAll('/', '-')),
    );
    const found = beside.at(0) ?? (images.has(path) ? path : [ending, named].find(({ length }) => length === 1)?.[0]);
    return found === undefined ? undefined : new Uint8Array(await images.get(found)!.arrayBuffer());
  };
}

/** Training files come first, so that their columns are the ones asked about. */
export async function fileTables(files: readonly File[], images?: ReadonlyMap<string, Blob>): Promise<Table[]> {
  const sources = files.map((file) => blobSource(file.name, file));
  let evidences: ByteSource | undefined;
  for (const source of sources.length > 1 ? sources : []) {
    if (/\.json$/i.test(source.name) && (await isEvidencesFile(source))) evidences = source;
  }

  const tables: { name: string; shards: ByteSource[] }[] = [];
  for (const source of sources
    .filter((each) => each !== evidences)
    .sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }))) {
    const name = source.name.replace(SHARD_NUMBER, '');
    const last = tables.at(-1);
    const continues = name !== source.name && last?.name === name && last.shards.at(-1)?.name !== source.name;
    if (continues) last.shards.push(source);
    else tables.push({ name, shards: [source] });
  }
  const rank = ({ name }: { name: string }): number =>
    ['train', undefined, 'test', 'validation'].indexOf(splitOfName(name));
  return tables
    .sort((a, b) => rank(a) - rank(b))
    .map(({ name, shards }) => ({
      name: shards.length > 1 ? name : shards[0].name,
      files: shards.map(fileOf),
      evidences: evidences && fileOf(evidences),
      openImage: images && imageFinder(name, images),
    }));
}

/** `cases` for both `cases_train.csv` and `cases-test.jsonl`. */
function stemOf(name: string): string {
  return name.toLowerCase().replace(/\..*$|train(ing)?|test(ing)?|valid(ation|ate)?|e?val|dev|[^\p{L}\p{N}]/gu, '');
}

/**
 * Pairs each training file with the test file, or else the validation file, of the same stem. Two files that come
 * together need no common stem. A lone test file finds the training file that came before it.
 */
export function pairsOf(
  added: readonly StoredDataset[],
  earlier: readonly StoredDataset[],
): [train: StoredDataset, test: StoredDataset][] {
  const tests = ['test', 'validation'].flatMap((split) => added.filter(({ name }) => splitOfName(name) === split));
  const trains = added.filter((dataset) => !tests.includes(dataset));
  if (trains.length === 1 && tests.length === 1) return [[trains[0], tests[0]]];
  const waiting = earlier.filter(
    ({ name, hub, testId }) => !hub && testId === undefined && splitOfName(name) === 'train',
  );
  return (trains.length > 0 ? trains : waiting).flatMap((train) => {
    const test = tests.find(({ name }) => stemOf(name) === stemOf(train.name));
    return test ? [[train, test]] : [];
  });
}
