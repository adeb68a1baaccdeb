/** Checks the objects of an eval config against their keys, and collects every fault with its place. */
import { closest } from 'fastest-levenshtein';
import { z } from 'zod';
import { InputError } from '../base/errors.ts';
import { checkKeys, entryKeys, sharedKeys } from './keys.ts';

/** Array indices and keys, from the top of the file. */
export type Path = readonly (string | number)[];
export type LineOf = (path: Path) => number | undefined;

type Values = Readonly<Record<string, unknown>>;

const LONGEST_QUOTE = 60;
const MOST_FAULTS_SHOWN = 20;

/** What people who come from a training config or another tool write, where spelling would point elsewhere. */
const SYNONYMS: ReadonlyMap<string, string> = new Map([
  ['model_name_or_path', 'model'],
  ['model_path', 'model'],
  ['checkpoint', 'model'],
  ['dataset', 'dataset_name'],
  ['max_completion_length', 'max_tokens'],
  ['max_new_tokens', 'max_tokens'],
  ['num_generations', 'n'],
  ['num_samples', 'n'],
  ['k', 'num_candidates'],
  ['eval_sample_size', 'sample_size'],
  ['output_dir', 'log_path'],
]);

const HOMES = [
  [sharedKeys, "in the list's first object, the shared settings"],
  [entryKeys, "in a model's object, after the shared settings"],
  [checkKeys, "inside a model's check_fn_args"],
] as const;

export function quote(value: unknown): string {
  const written = typeof value === 'number' ? String(value) : JSON.stringify(value ?? null);
  return written.length > LONGEST_QUOTE ? `${written.slice(0, LONGEST_QUOTE)}...` : written;
}

export function nearest(typed: string, names: readonly string[]): string {
  const key = typed.trim().toLowerCase().slice(0, LONGEST_QUOTE);
  const synonym = SYNONYMS.get(key);
  return synonym !== undefined && names.includes(synonym) ? synonym : closest(key, names);
}

export class Sections {
  readonly notices: string[] = [];
  private readonly faults: string[] = [];

  constructor(
    private readonly source: string,
    private readonly lineOf?: LineOf,
  ) {}

  fault(path: Path, cause: string): void {
    this.faults.push(`${this.place(path)}: ${cause}`);
  }

  notice(path: Path, text: string): void {
    this.notices.push(`${this.place(path)}: ${text}`);
  }

  /** Undefined if a value is at fault. */
  read<Keys extends z.ZodRawShape>(path: Path, keys: Keys, values: Values): z.output<z.ZodObject<Keys>> | undefined {
    const { data, error } = z.object(keys).safeParse(values);
    for (const issue of error?.issues ?? []) {
      const [key, index] = [String(issue.path[0]), issue.path.at(1)];
      const value = values[key];
      // An address that is refused may have a password in it.
      const instead = (found: unknown): string => (key.endsWith('_url') ? '' : `, not ${quote(found)}`);
      if (value === undefined) {
        this.fault(path, `there is no ${key}, which is needed.`);
      } else if (Array.isArray(value) && typeof index === 'number') {
        this.fault([...path, key], `entry ${index + 1} of ${key} must be ${issue.message}${instead(value[index])}.`);
      } else {
        this.fault([...path, key], `${key} must be ${issue.message}${instead(value)}.`);
      }
    }
    return data;
  }

  refuseUnknown(path: Path, keys: object, values: Values): void {
    for (const key of Object.keys(values).filter((each) => !Object.hasOwn(keys, each))) {
      const home = HOMES.find(([others]) => Object.hasOwn(others, key));
      const advice = home ? `It belongs ${home[1]}.` : `The nearest is ${nearest(key, Object.keys(keys))}.`;
      this.fault([...path, key], `unknown key ${quote(key)}. ${advice}`);
    }
  }

  /** Throws one InputError, with a line for each fault. */
  refuseFaults(): void {
    const more = this.faults.length - MOST_FAULTS_SHOWN;
    const lines = [...this.faults.slice(0, MOST_FAULTS_SHOWN), ...(more > 0 ? [`... and ${more} more.`] : [])];
    if (lines.length > 0) throw new InputError(lines.join('\n'));
  }

  private place(path: Path): string {
    const line = this.lineOf?.(path);
    const section = path[0] === 0 ? 'shared settings' : `model ${path[0]}`;
    return `${this.source}, ${line === undefined ? section : `line ${line} (${section})`}`;
  }
}
