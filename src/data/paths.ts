/** Columns by name or path: `answers`, `reward_model.ground_truth`, `choices.0`, `clusters.*.answers`. */
import { parseWritten } from './literals.ts';
import { isList, isObject, type Fields } from './table.ts';

/** The column names that need no mapping, in order of precedence. */
export const TEXT_COLUMNS = ['question', 'problem', 'prompt'];
export const ANSWER_COLUMNS = ['answers', 'answer'];
export const KNOWN_COLUMNS = [...TEXT_COLUMNS, ...ANSWER_COLUMNS, 'source', 'completion'];

export function plainName(column: string): string {
  return column.trim().toLowerCase();
}

function keyIn(fields: Fields, name: string): string | undefined {
  if (Object.hasOwn(fields, name)) return name;
  const plain = plainName(name);
  return Object.keys(fields).find((key) => plainName(key) === plain);
}

/** Undefined when there is no such place. A `*` gives one flat list of what each item or key holds. */
export function valueAt(given: unknown, path: string): unknown {
  const value = typeof given === 'string' ? parseWritten(given) : given;
  if (!isObject(value) && !isList(value)) return undefined;
  const [step] = path.split('.', 1);
  const below = (child: unknown, name: string): unknown =>
    name.length === path.length || child === null ? child : valueAt(child, path.slice(name.length + 1));

  if (step === '*') return Object.values(value).flatMap((child) => below(child, step) ?? []);
  if (isList(value)) return /^-?\d+$/.test(step) ? below(value.at(Number(step)), step) : undefined;
  // A name may have dots of its own, so the longest that fits wins.
  for (let end = path.length; end > 0; end = path.lastIndexOf('.', end - 1)) {
    const key = keyIn(value, path.slice(0, end));
    if (key !== undefined) return below(value[key], path.slice(0, end));
  }
  return undefined;
}

/** Whether reading `path` needs the file's column of this name. */
export function liesIn(path: string, column: string): boolean {
  return `${plainName(path)}.`.startsWith(`${plainName(column)}.`) || path.startsWith('*');
}

export function isEmpty(value: unknown): boolean {
  return value == null || (typeof value === 'string' && value.trim() === '');
}
