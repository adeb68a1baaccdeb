/** Sorts a repository's files into configs and splits, as the `datasets` library does: by its card, else by their names. */
import picomatch from 'picomatch/posix.js';
import { InputError } from '../../base/errors.ts';
import { groupBy } from '../../base/lists.ts';
import type { DataRules } from '../keys.ts';
import { dataFilesIn, inOneFormat, splitOfName } from '../split-names.ts';
import { isList, isObject, quote } from '../table.ts';
import type { HubDataFile, HubListing, HubSplit } from '../types.ts';

type Configs = Pick<HubListing, 'configs' | 'defaultConfig'>;

const NOT_DATA = /(^|\/)(\.|__|(config|dataset_infos?|dataset_dict|state)\.json$)/;

/** A pattern becomes a RegExp, whose time grows as a power of this. */
const MOST_STARS = 6;

const listOf = (value: unknown): readonly unknown[] => (isList(value) ? value : value == null ? [] : [value]);

function groupedBy(files: readonly HubDataFile[], nameOf: (path: string) => string | undefined): HubSplit[] {
  const groups = [...groupBy(files, ({ path }) => nameOf(path))];
  return groups.flatMap(([name, members]) => (name === undefined ? [] : { name, files: members }));
}

function readable(splits: readonly HubSplit[], rules: DataRules): HubSplit[] {
  return splits
    .map(({ name, files }) => {
      const sizes = new Map(files.map(({ path, size }) => [path, size]));
      return { name, files: inOneFormat([...sizes.keys()], rules).map((path) => ({ path, size: sizes.get(path)! })) };
    })
    .filter(({ files }) => files.length > 0);
}

function splitsByName(files: readonly HubDataFile[], folder: string, rules: DataRules): HubSplit[] {
  const namings: ((path: string) => string | undefined)[] = [
    (path) => /^data\/(\w+)-\d{5}-of-\d{5}[^/]*$/.exec(path)?.[1],
    (path) => splitOfName(path.slice(0, path.lastIndexOf('/') + 1)),
    (path) => splitOfName(path.slice(path.lastIndexOf('/') + 1)),
    () => 'train',
  ];
  const paths = files.map(({ path }) => path).filter((path) => path.startsWith(folder));
  const data = new Set(dataFilesIn(paths, rules));
  const within = files.filter(({ path }) => data.has(path));
  for (const nameOf of namings) {
    const named = groupedBy(within, (path) => nameOf(path.slice(folder.length)));
    const splits = readable(named, rules);
    if (splits.length > 0) return splits;
  }
  return [];
}

/** A card's patterns have only `*`, `**`, `?` and `[0-9]`. */
function matcherOf(glob: string): (path: string) => boolean {
  if (glob.split(/\*+/).length > MOST_STARS + 1) {
    throw new InputError(`The data set's card has a pattern with over ${MOST_STARS} stars: ${quote(glob)}.`);
  }
  return picomatch(glob.replace(/[(){}|+@]/g, '\\$&'), { dot: true, nonegate: true, posix: true });
}

/** `data_files` is a pattern, a list of them, or a list of `{split, path}`. */
function splitsByCard(
  files: readonly HubDataFile[],
  folder: string,
  dataFiles: readonly unknown[],
  rules: DataRules,
): HubSplit[] {
  const entries = dataFiles.every(isObject) ? dataFiles : [{ split: 'train', path: dataFiles }];
  const splits = entries.map(({ split, path: patterns }) => {
    const globs = listOf(patterns).map((pattern) => folder + String(pattern).replace(/^\.\//, ''));
    const matchers = globs.filter((glob) => glob !== '').map(matcherOf);
    return { name: String(split), files: files.filter(({ path }) => matchers.some((matches) => matches(path))) };
  });
  return readable(splits, rules);
}

function withDefault(configs: HubListing['configs'], marked?: string): Configs {
  const usable = configs.filter(({ splits }) => splits.length > 0);
  const named = usable.find(({ name }) => name === (marked ?? 'default'));
  return { configs: usable, defaultConfig: usable.length === 1 ? usable[0].name : named?.name };
}

export function configsOf(allFiles: readonly HubDataFile[], card: unknown, rules: DataRules): Configs {
  const files = allFiles.filter(({ path }) => !NOT_DATA.test(path));
  const declared = listOf(isObject(card) ? card.configs : undefined).filter(isObject);
  if (declared.length === 0) return withDefault([{ name: 'default', splits: splitsByName(files, '', rules) }]);
  const nameOf = (name: unknown): string =>
    typeof name === 'string' || typeof name === 'number' ? `${name}` : 'default';
  const configs = declared.map(({ config_name: name, data_dir: dir, data_files: dataFiles }) => {
    const folder = typeof dir === 'string' ? `${dir}/`.replace(/^\.?\/+/, '').replace(/\/+$/, '/') : '';
    const splits =
      dataFiles == null ? splitsByName(files, folder, rules) : splitsByCard(files, folder, listOf(dataFiles), rules);
    return { name: nameOf(name), splits };
  });
  const marked = declared.find((config) => config.default === true);
  return withDefault(configs, marked && nameOf(marked.config_name));
}

/** The Hub's own Parquet copy is laid out as `config/split/0000.parquet`, or `partial-split` if it stops early. */
export function convertedConfigs(files: readonly HubDataFile[], rules: DataRules): Configs {
  const unprefixed = (split: HubSplit): HubSplit =>
    rules > 1 && split.name.startsWith('partial-')
      ? { ...split, name: split.name.slice('partial-'.length), isPartial: true }
      : split;
  const configs = groupedBy(files, (path) => /^([^/]+)\/[^/]+\//.exec(path)?.[1]).map(({ name, files: members }) => {
    const splits = groupedBy(members, (path) => path.split('/')[1].replace(/-part\d+$/, ''));
    return { name, splits: readable(splits, rules).map(unprefixed) };
  });
  return withDefault(configs);
}
