/**
 * The kinds of value that a key can take. Each accepts the spellings that PyYAML and TRL's command line accept, and
 * fails with a phrase that completes "KEY must be ...".
 */
import { z } from 'zod';

export type Field<Value> = z.ZodType<Value>;

/** Config keys by name. Each has a default. */
export type Keys = Readonly<Record<string, Field<unknown>>>;

export type ValuesOf<Some> = { readonly [Name in keyof Some]: z.output<Some[Name]> };

/** What is wrong with a config whose values are each fine alone. */
export interface Conflict {
  /** The keys involved. The message points at the one that was set last. */
  readonly keys: readonly string[];
  readonly message: string;
}

/** `read` gives undefined for a value that it refuses. */
export function field<Value>(expected: string, read: (value: unknown) => Value | undefined): Field<Value> {
  return z.unknown().transform((value, context) => {
    const result = read(value);
    if (result !== undefined) return result;
    context.issues.push({ code: 'custom', message: expected, input: value });
    return z.NEVER;
  });
}

const DECIMAL = /^[+-]?(\d+(_\d+)*(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** YAML 1.1 tools read `1e-06` as text and write it back in quotes, so numbers may come as strings. */
export function readNumber(value: unknown): number | undefined {
  const number = typeof value === 'string' && DECIMAL.test(value.trim()) ? Number(value.replaceAll('_', '')) : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : undefined;
}

export function readBoolean(value: unknown): boolean | undefined {
  if (typeof value === 'boolean') return value;
  if (typeof value !== 'string') return undefined;
  if (/^(true|yes|on)$/i.test(value.trim())) return true;
  return /^(false|no|off)$/i.test(value.trim()) ? false : undefined;
}

export function isMapping(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Null, or Python's name for it. */
export function isNone(value: unknown): boolean {
  return value === null || value === 'None';
}

export function numberWhere(expected: string, holds: (value: number) => boolean): Field<number> {
  return field(expected, (value) => {
    const number = readNumber(value);
    return number !== undefined && holds(number) ? number : undefined;
  });
}

export function integer(least: number, most = Number.MAX_SAFE_INTEGER): Field<number> {
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
  return numberWhere(`a whole number ${range}`, (value) => Number.isInteger(value) && value >= least && value <= most);
}

export const anyNumber = numberWhere('a number', () => true);
export const positive = numberWhere('a number above 0', (value) => value > 0);
export const nonNegative = numberWhere('a number of at least 0', (value) => value >= 0);
export const fraction = numberWhere('a number from 0 to 1', (value) => value >= 0 && value <= 1);
export const flag = field('true or false', readBoolean);
export const text = field('text', (value) => (typeof value === 'string' ? value : undefined));

/** One of `names`, in any case. `aliases` maps other spellings, as lower-case text, to names. */
export function oneOf<const Name extends string>(
  names: readonly Name[],
  aliases: Readonly<Record<string, NoInfer<Name>>> = {},
): Field<Name> {
  const spellings = new Map([...names.map((name) => [name.toLowerCase(), name] as const), ...Object.entries(aliases)]);
  return field(names.length === 1 ? names[0] : `one of ${names.join(', ')}`, (value) =>
    typeof value === 'string' || typeof value === 'boolean'
      ? spellings.get(String(value).trim().toLowerCase())
      : undefined,
  );
}

/** A lone value counts as a list of one. */
export function listOf<Value>(item: Field<Value>): Field<readonly Value[]> {
  return z.preprocess(
    (value): unknown => (Array.isArray(value) ? value : [value]),
    z.array(item).min(1, 'a list with at least one entry'),
  );
}

/** Null unless given. */
export function optional<Value>(inner: Field<Value>): Field<Value | null> {
  return z.preprocess((value) => (isNone(value) ? null : value), inner.nullable()).default(null);
}

/** For keys whose default in TRL is None: a file that spells that out gets our default. */
export function orWhenNone<Value>(inner: Field<Value>, fallback: Value): Field<Value> {
  return optional(inner).transform((value) => value ?? fallback);
}

export const address = field('an http or https address with no password or query in it', (value) => {
  const url = typeof value === 'string' && URL.canParse(value.trim()) ? new URL(value.trim()) : undefined;
  const isPlain = url && /^https?:$/.test(url.protocol) && url.username + url.password + url.search === '';
  return isPlain ? url.origin + url.pathname.replace(/(\/chat\/completions)?\/*$/, '') : undefined;
});
