/** From cells to features. Everything here is fitted on training rows only, and saved with the model. */
import { z } from 'zod';
import { indices } from '../../../base/lists.ts';
import { mean, sum } from '../../../base/statistics.ts';
import { quote } from '../../../data/table.ts';
import { DataError } from '../errors.ts';
import type { CaseTable, CellQuestion } from '../types.ts';
import { cellsOf, isMissing, keyOf, numbersOf, valueCounts } from './cells.ts';
import { kindOf } from './profile.ts';
import { bestCut } from './quality.ts';

/** A vector of one length for each text. */
export type Embed = (texts: readonly string[]) => Promise<Float32Array[]>;

const common = {
  column: z.string(),
  /** Whether a last feature marks the missing cells. */ marks_missing: z.boolean(),
};

export const encodingSchema = z.discriminatedUnion('kind', [
  /** A number's feature is interpolated between `features`, which belong to the rising `knots`. */
  z
    .object({
      kind: z.literal('numeric'),
      ...common,
      knots: z.array(z.number()).min(1),
      features: z.array(z.number()),
      /** A second feature says which side of this it is on. Networks are slow to learn a sharp step. */
      cut: z.number().optional(),
    })
    .refine(({ knots, features }) => knots.length === features.length, 'expected a feature for each knot'),
  /** A feature for each of `values`. Any other value sets none. */
  z.object({
    kind: z.literal('category'),
    ...common,
    values: z.array(z.string()).min(1),
    /** The share of new rows that can be expected to have another value. */
    new_share: z.number().min(0).max(1).optional(),
  }),
  z.object({ kind: z.literal('text'), ...common, centre: z.array(z.number()).min(1), spread: z.number().positive() }),
]);

export type Encoding = z.output<typeof encodingSchema>;
type Numeric = Extract<Encoding, { kind: 'numeric' }>;

const KNOTS = 128;
export const MOST_CATEGORIES = 32;
/** The logit of a rank, over this, is close to its normal score. */
const LOGISTIC_SCALE = 1.7;

/** Numbers are scaled by rank, so that a skewed column's outliers do not squash the rest into a sliver. */
function rankScale(numbers: readonly number[]): Pick<Numeric, 'knots' | 'features'> {
  const sorted = numbers.toSorted((a, b) => a - b);
  const distinct = [...new Set(sorted)];
  if (distinct.length <= 2) return { knots: distinct, features: indices(distinct.length) };
  const knots = [
    ...new Set(indices(KNOTS + 1).map((knot) => sorted[Math.round((knot / KNOTS) * (sorted.length - 1))])),
  ];
  const features = knots.map((knot) => {
    const rank = (sorted.indexOf(knot) + sorted.lastIndexOf(knot) + 1) / (2 * sorted.length);
    return Math.log(rank / (1 - rank)) / LOGISTIC_SCALE;
  });
  return { knots, features };
}

/** Level beyond the training rows' range. */
function scaled(number: number, { knots, features }: Pick<Numeric, 'knots' | 'features'>): number {
  const above = knots.findIndex((knot) => knot > number);
  if (above <= 0) return features.at(above)!;
  // Halves keep the difference of two huge numbers finite.
  const share = (number / 2 - knots[above - 1] / 2) / (knots[above] / 2 - knots[above - 1] / 2) || 0;
  return features[above - 1] + share * (features[above] - features[above - 1]);
}

/** Embeds each text once, however often it is asked for. */
export function remembering(embed: Embed): Embed {
  const known = new Map<string, Float32Array>();
  return async (texts) => {
    const fresh = [...new Set(texts)].filter((text) => !known.has(text));
    if (fresh.length > 0) (await embed(fresh)).forEach((vector, index) => known.set(fresh[index], vector));
    return texts.map((text) => known.get(text)!);
  };
}

async function embedded(table: CaseTable, column: string, embed?: Embed, width?: number): Promise<Float32Array[]> {
  const texts = cellsOf(table, column).filter((cell) => !isMissing(cell));
  if (texts.length === 0) return [];
  const place = `${table.name}: ${quote(column)} holds text`;
  if (!embed) throw new DataError(`${place}, which needs an embedding model. Give one, or put the column in no slot.`);
  const vectors: (Float32Array | undefined)[] = await embed(texts);
  const length = width ?? vectors[0]?.length;
  const areSound = texts.every(
    (_, index) => vectors[index]?.length === length && vectors[index]?.every(Number.isFinite),
  );
  if (areSound && length) return vectors as Float32Array[];
  throw new DataError(`${place}, and the embedding model did not give ${length ?? 'some'} finite numbers for each.`);
}

export async function fitEncoding(
  table: CaseTable,
  column: string,
  labels: Uint8Array,
  embed?: Embed,
): Promise<Encoding> {
  const cells = cellsOf(table, column);
  const values = valueCounts(cells);
  if (values.length === 0) throw new DataError(`${table.name}: ${quote(column)} is empty in every training row.`);
  const kind = kindOf(values);
  const shared = { column, marks_missing: cells.some(isMissing) };
  if (kind === 'numeric') {
    const numbers = numbersOf(table, column);
    const scale = rankScale(numbers.flatMap((each) => each ?? []));
    const cut = scale.knots.length > 2 ? bestCut(numbers, labels) : undefined;
    return { kind, ...shared, ...scale, ...(cut && { cut: cut.at }) };
  }
  if (kind === 'category') {
    // Good and Turing's estimate: new values turn up as often as those that were seen once.
    const rare = values.filter(({ count }, rank) => count === 1 || rank >= MOST_CATEGORIES);
    const [rareCells, filled] = [rare, values].map((some) => sum(some.map(({ count }) => count)));
    const kept = values.slice(0, MOST_CATEGORIES).map(({ value }) => value);
    return { kind, ...shared, values: kept, new_share: rareCells / filled };
  }
  const vectors = await embedded(table, column, embed);
  const centre = indices(vectors[0].length).map((axis) => mean(vectors.map((vector) => vector[axis])));
  // One scale for all axes, under which a text weighs as much as one number.
  const variance = mean(vectors.map((vector) => sum(centre.map((middle, axis) => (vector[axis] - middle) ** 2))));
  return { kind, ...shared, centre, spread: Math.sqrt(variance) || 1 };
}

export function widthOf(encoding: Encoding): number {
  const mark = Number(encoding.marks_missing);
  if (encoding.kind === 'numeric') return (encoding.cut === undefined ? 1 : 2) + mark;
  return (encoding.kind === 'text' ? encoding.centre : encoding.values).length + mark;
}

/** For the cells that are not missing, in order. */
async function featuresOf(table: CaseTable, encoding: Encoding, embed?: Embed): Promise<ArrayLike<number>[]> {
  const { column } = encoding;
  if (encoding.kind === 'numeric') {
    const { cut } = encoding;
    const numbers = numbersOf(table, column).flatMap((number) => number ?? []);
    return numbers.map((number) => [scaled(number, encoding), ...(cut === undefined ? [] : [number > cut ? 1 : -1])]);
  }
  if (encoding.kind === 'text') {
    const { centre, spread } = encoding;
    const vectors = await embedded(table, column, embed, centre.length);
    return vectors.map((vector) => vector.map((value, axis) => (value - centre[axis]) / spread));
  }
  const keys = encoding.values.map(keyOf);
  const present = cellsOf(table, column).filter((cell) => !isMissing(cell));
  return present.map(keyOf).map((own) => keys.map((key) => Number(key === own)));
}

/** One slot's features, [rows, width]. A missing cell has zeros, which for a number is the median. */
export async function encode(table: CaseTable, encodings: readonly Encoding[], embed?: Embed): Promise<Float32Array> {
  const width = sum(encodings.map(widthOf));
  const matrix = new Float32Array(table.rows.length * width);
  let start = 0;
  for (const encoding of encodings) {
    const features = await featuresOf(table, encoding, embed);
    const end = start + widthOf(encoding);
    let present = 0;
    cellsOf(table, encoding.column).forEach((cell, row) => {
      if (!isMissing(cell)) matrix.set(features[present++], row * width + start);
      else if (encoding.marks_missing) matrix[row * width + end - 1] = 1;
    });
    start = end;
  }
  return matrix;
}

export function questionFor(encoding: Encoding): CellQuestion {
  const { column, kind } = encoding;
  if (encoding.kind !== 'numeric')
    return encoding.kind === 'text' ? { column, kind } : { column, kind, choices: encoding.values };
  const { knots } = encoding;
  return {
    column,
    kind,
    range: [knots[0], knots[knots.length - 1]],
    ...(knots.length === 2 && { choices: knots.map(String) }),
  };
}
