/** A sweep: every combination of some keys' values, each under a few seeds. A *setting* is one combination. */
import { isSeq, parseDocument } from 'yaml';
import { InputError } from '../base/errors.ts';
import { indices, tally } from '../base/lists.ts';
import { hashText } from '../base/random.ts';
import { settingTitle } from '../config/diff.ts';
import { checkYamlText } from '../config/yaml-limits.ts';
import type { TrainConfig } from '../methods/registry.ts';
import type { ConfigLayer } from './config/layers.ts';
import { checkTrainable, resolveConfig } from './config/resolve.ts';
import { parseOverride } from './config/yaml.ts';

const MOST_SWEEP_RUNS = 200;
const LONGEST_NAME = 100;

export interface SweptKey {
  readonly key: string;
  readonly values: readonly unknown[];
}

export interface SweepRun {
  /** Unique, and safe as a folder's name. It stays the same when values or seeds are added to the sweep. */
  readonly name: string;
  /** For people. It is also the config's `run_name`. */
  readonly title: string;
  readonly config: TrainConfig;
}

/** `typed` is YAML values between commas, such as `1e-4, 3e-4`, `[1, 0], [1, 1]` or `"Be brief, please", null`. */
export function parseSweptKey(key: string, typed: string): SweptKey {
  const list = `[${typed}]`;
  checkYamlText(list, key);
  const { contents, errors } = parseDocument(list, { prettyErrors: false, logLevel: 'error' });
  if (errors.length > 0 || !isSeq(contents)) {
    throw new InputError(
      `${key}: put one comma between values, and quotes around text that has a comma, a bracket or a # in it.`,
    );
  }
  // Each is read as an override is, so a revision such as 0012e45 stays text.
  const valueAt = ([start, end]: readonly number[]): unknown =>
    Object.values(parseOverride(`${key}=${list.slice(start, end)}`).values as object)[0];
  return { key, values: contents.items.map(({ range }) => valueAt(range)) };
}

function checkSize(grid: readonly SweptKey[], seeds: number): void {
  if (!Number.isInteger(seeds) || seeds < 1) throw new InputError('The seeds must be a whole number of at least 1.');
  const [twice] = tally(grid.map(({ key }) => key)).find(([, count]) => count > 1) ?? [];
  if (twice !== undefined) throw new InputError(`${twice} is swept twice. Give all its values in one list.`);
  for (const { key, values } of grid) {
    if (values.length === 0) throw new InputError(`${key} has no values to sweep.`);
    if (key === 'run_name') throw new InputError('run_name cannot be swept: each run is named for its setting.');
    if (key === 'seed' && seeds > 1) throw new InputError('Give either values of seed or a number of seeds, not both.');
  }
  const runs = grid.reduce((count, { values }) => count * values.length, seeds);
  if (runs > MOST_SWEEP_RUNS) {
    throw new InputError(`That is ${runs.toLocaleString('en')} runs, and a sweep has at most ${MOST_SWEEP_RUNS}.`);
  }
}

/** The last key changes fastest. */
function combinations(grid: readonly SweptKey[]): Record<string, unknown>[] {
  return grid.reduce<Record<string, unknown>[]>(
    (earlier, { key, values }) => earlier.flatMap((chosen) => values.map((value) => ({ ...chosen, [key]: value }))),
    [{}],
  );
}

/** Lower case, as some disks ignore case. Where anything is lost, a hash of the values keeps names apart. */
function folderName(values: Readonly<Record<string, unknown>>): string {
  const entries = Object.entries(values).sort(([a], [b]) => (a < b ? -1 : 1));
  const parts = entries.map(([key, value]) => settingTitle({ [key]: value }));
  const safe = parts.map((part) => part.toLowerCase().replace(/[^\w.=+-]+/g, '_')).join(',');
  const isWhole = safe === parts.join(',') && safe.length <= LONGEST_NAME && !Object.values(values).includes('null');
  if (isWhole) return safe;
  const hash = hashText(JSON.stringify(entries));
  return `${safe.slice(0, LONGEST_NAME)}-${hash.toString(16).padStart(8, '0')}`;
}

/**
 * Every run is checked before any starts. Seeds count up from the config's own. All settings come under one seed before
 * any under the next, so a sweep that is cut short can still be compared.
 */
export function planSweep(layers: readonly ConfigLayer[], grid: readonly SweptKey[], seeds: number): SweepRun[] {
  checkSize(grid, seeds);
  const titles = new Map<string, string>();
  const settings = combinations(grid).map((values) => {
    const title = settingTitle(values);
    const { config } = resolveConfig([...layers, { source: `the setting ${title}`, values, isWritten: true }]);
    checkTrainable(config, layers.at(0)?.source);
    const same = titles.get(JSON.stringify(config));
    if (same !== undefined) throw new InputError(`${same} and ${title} would train the same run. Leave one out.`);
    titles.set(JSON.stringify(config), title);
    return { values, config };
  });
  return indices(seeds).flatMap((offset) =>
    settings.map(({ values, config }) => {
      const seed = (config.seed + offset) % 2 ** 32;
      const setting = Object.fromEntries(Object.entries(values).filter(([key]) => key !== 'seed'));
      const title = [config.run_name, settingTitle({ ...setting, seed })].filter(Boolean).join(': ');
      return {
        name: [folderName(setting), `seed=${seed}`].filter(Boolean).join(','),
        title,
        config: { ...config, seed, run_name: title },
      };
    }),
  );
}
