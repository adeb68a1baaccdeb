/** Banks of principles, as `principles.json` and the key `evo_principles` hold them. */
import { z } from 'zod';
import type { ByteSource } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { isMapping } from '../../config/fields.ts';
import { readWholeText } from '../../data/text.ts';
import { parseJson } from '../../model/file-contents.ts';

export const PRINCIPLES_VERSION = 1;
export const LONGEST_PRINCIPLE = 400;
export const MOST_PRINCIPLES = 50;
export const MOST_MODALITIES = 24;

const count = z.int().nonnegative();
const name = z.string().trim().min(1, 'it is empty').max(80);
export const wording = z
  .string()
  .trim()
  .min(1, 'it is empty')
  .max(LONGEST_PRINCIPLE, `it is longer than ${LONGEST_PRINCIPLE} characters`);
const traces = z.array(z.string().max(4000)).max(20).readonly().optional();

const principleSchema = z.object({
  id: name,
  text: wording,
  addedInRound: count,
  /** Labelled reasoning, for the judge check. */
  follows: traces,
  breaks: traces,
});

const changeSchema = z.object({
  round: count,
  op: z.enum(['add', 'reword', 'merge', 'drop']),
  id: name,
  before: z.string().nullable().default(null),
  after: z.string().nullable().default(null),
  reason: z.string().default(''),
  by: z.enum(['editor', 'user']).default('editor'),
});

export const bankSchema = z.object({
  modality: name,
  /** How many rounds it has been through. */
  round: count,
  /** Set while its first principles are the studio's own, which a model wrote. */
  origin: z.literal('model-written').optional(),
  principles: z.array(principleSchema).readonly(),
  history: z.array(changeSchema).readonly(),
});

export type Principle = Readonly<z.output<typeof principleSchema>>;
export type Change = Readonly<z.output<typeof changeSchema>>;
export type Bank = Readonly<z.output<typeof bankSchema>>;

/** With no modality, it serves every modality that has no bank of its own among those given. */
export type GivenBank = Omit<Bank, 'modality'> & { readonly modality?: string };

export interface PrinciplesFile<Each extends GivenBank = Bank> {
  readonly version: number;
  readonly banks: readonly Each[];
}

const version = z.int().max(PRINCIPLES_VERSION, 'a newer Rollout Studio wrote this file').optional();

const givenPrinciple = z.preprocess(
  (value) => (typeof value === 'string' ? { text: value } : value),
  principleSchema.partial({ id: true, addedInRound: true }),
);

const givenBank = z
  .object({
    version,
    modality: name.optional(),
    round: count.default(0),
    origin: bankSchema.shape.origin,
    principles: z
      .array(givenPrinciple)
      .min(1, 'a bank needs a principle')
      .max(MOST_PRINCIPLES, `there are more than ${MOST_PRINCIPLES}`),
    history: z.array(changeSchema).default([]),
  })
  .transform(({ modality, round, origin, principles, history }, context): GivenBank => {
    const ids = principles.flatMap(({ id }) => id ?? []);
    const twice = ids.find((id, index) => ids.indexOf(id) !== index);
    if (twice) context.issues.push({ code: 'custom', message: `the id ${twice} is used twice`, input: twice });
    const taken = [...ids, ...history.map(({ id }) => id)];
    const named = principles.map(({ id = unusedId(taken), addedInRound = 0, ...rest }) => {
      taken.push(id);
      return { id, addedInRound, ...rest };
    });
    return { ...(modality && { modality }), round, ...(origin && { origin }), principles: named, history };
  });

const givenFile = z.object({ version, banks: z.array(givenBank).min(1, 'there is no bank').max(MOST_MODALITIES) });

/** `p1`, `p2` and so on. None is used again, so that a chart's line stays one principle's. */
export function unusedId(taken: readonly string[]): string {
  return `p${1 + Math.max(0, ...taken.map((id) => Number(/^p(\d{1,9})$/.exec(id)?.[1] ?? 0)))}`;
}

const isBank = (value: unknown): boolean => isMapping(value) && 'principles' in value;

/** Any of the shapes that docs/evo-pi.md lists, as the one that is written. */
function inFullShape(value: unknown): unknown {
  if (Array.isArray(value)) return { banks: value.length > 0 && value.every(isBank) ? value : [{ principles: value }] };
  if (!isMapping(value) || 'banks' in value) return value;
  if (isBank(value)) return { banks: [value] };
  const entries = Object.entries(value);
  if (entries.length > 0 && entries.every(([, each]) => typeof each === 'string')) {
    return { banks: [{ principles: entries.map(([id, text]) => ({ id, text })) }] };
  }
  return {
    banks: entries.map(([modality, each]) => ({
      modality,
      ...(isBank(each) ? (each as object) : { principles: [each].flat() }),
    })),
  };
}

function placeOf(shaped: unknown, [first, bank, key, index, ...rest]: readonly PropertyKey[]): string {
  if (typeof bank !== 'number') return first === undefined ? '' : `${String(first)}: `;
  const { modality } = ((shaped as { banks: unknown[] }).banks[bank] ?? {}) as { modality?: unknown };
  const within = typeof index === 'number' ? `${key === 'principles' ? 'principle' : String(key)} ${index + 1}` : key;
  const parts = [
    `bank ${typeof modality === 'string' ? JSON.stringify(modality.slice(0, 80)) : bank + 1}`,
    within,
    ...rest,
  ];
  return `${parts.flatMap((part) => (part === undefined ? [] : String(part))).join(', ')}: `;
}

/** Throws an InputError that names the place. */
export function parsePrinciples(value: unknown, source: string): PrinciplesFile<GivenBank> {
  const shaped = inFullShape(value);
  const { data, error } = givenFile.safeParse(shaped);
  if (!data) {
    const [{ path, message }] = error.issues;
    throw new InputError(`${source}: ${placeOf(shaped, path)}${message}.`);
  }
  const names = data.banks.map(({ modality }) => modality?.toLowerCase());
  const twice = data.banks.find((_, index) => names.indexOf(names[index]) !== index);
  if (twice) throw new InputError(`${source}: there are two banks for ${twice.modality ?? 'no modality'}.`);
  return { version: PRINCIPLES_VERSION, banks: data.banks };
}

/** It is copied into the config, which has a limit of its own. */
const MOST_BYTES = 2 ** 19;

/** A `principles.json`, in any of the shapes that are accepted. */
export async function readPrinciples(source: ByteSource): Promise<PrinciplesFile<GivenBank>> {
  if (source.size > MOST_BYTES)
    throw new InputError(`${source.name}: over 512 KiB, which is too large for principles.`);
  return parsePrinciples(parseJson(await readWholeText(source), source.name), source.name);
}
