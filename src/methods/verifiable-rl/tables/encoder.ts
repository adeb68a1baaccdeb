/** A table's label, slots and encodings: all that turns its rows into cases. */
import { z } from 'zod';
import { sum } from '../../../base/statistics.ts';
import type { Cases, LabelledCases } from '../cases.ts';
import { DataError } from '../errors.ts';
import type { SlotLayout } from '../slots.ts';
import type { CaseTable, Label, TableSlot } from '../types.ts';
import { cellsOf, isMissing } from './cells.ts';
import { recordRows } from './copies.ts';
import { encode, encodingSchema, fitEncoding, widthOf, type Embed, type Encoding } from './encoding.ts';
import { labelsOf } from './label.ts';

export const encoderSchema = z.object({
  label: z.object({ column: z.string(), positive: z.string(), negative: z.string() }),
  slots: z.array(z.object({ name: z.string(), cost: z.number(), encodings: z.array(encodingSchema) })),
  /** From `recordRows`. */
  training_rows: z.string().optional(),
});

export type Encoder = Readonly<z.output<typeof encoderSchema>>;

export interface Helpers {
  readonly embed?: Embed;
  /** Present when a supervisor will read the rows as text. */
  readonly supervisor?: unknown;
}

export function columnsOf(slots: readonly TableSlot[]): string[] {
  return slots.flatMap(({ columns }) => columns);
}

export async function fitEncoder(
  train: CaseTable,
  label: Label,
  slots: readonly TableSlot[],
  embed?: Embed,
): Promise<Encoder> {
  const labels = labelsOf(train, label);
  const encoded: Encoder['slots'] = [];
  for (const { name, cost, columns } of slots) {
    const encodings: Encoding[] = [];
    for (const column of columns) encodings.push(await fitEncoding(train, column, labels, embed));
    encoded.push({ name, cost, encodings });
  }
  return { label, slots: encoded, training_rows: recordRows(train, columnsOf(slots)) };
}

export function layoutFor({ slots }: Encoder): SlotLayout {
  return {
    names: slots.map(({ name }) => name),
    widths: slots.map(({ encodings }) => sum(encodings.map(widthOf))),
    costs: slots.map(({ cost }) => cost),
  };
}

export function tableSlotsOf({ slots }: Encoder): TableSlot[] {
  return slots.map(({ name, cost, encodings }) => ({ name, columns: encodings.map(({ column }) => column), cost }));
}

/** For each row, a line for each slot. */
function profilesOf(table: CaseTable, encoder: Encoder): string[][] {
  const slots = tableSlotsOf(encoder).map(({ name, columns }) => {
    const told = columns.map((column) =>
      cellsOf(table, column).map((cell) => `${column} = ${isMissing(cell) ? 'unknown' : cell}`),
    );
    return (row: number): string => `${name}: ${told.map((cells) => cells[row]).join('; ')}`;
  });
  return table.rows.map((_, row) => slots.map((lineOf) => lineOf(row)));
}

export async function casesIn(table: CaseTable, encoder: Encoder, { embed, supervisor }: Helpers): Promise<Cases> {
  if (table.rows.length === 0) throw new DataError(`${table.name}: there are no rows.`);
  const features: Float32Array[] = [];
  for (const { encodings } of encoder.slots) features.push(await encode(table, encodings, embed));
  const profiles = supervisor ? profilesOf(table, encoder) : undefined;
  return { layout: layoutFor(encoder), count: table.rows.length, features, profiles };
}

/** Every row must have its label. */
export async function labelledCasesIn(table: CaseTable, encoder: Encoder, helpers: Helpers): Promise<LabelledCases> {
  return { labels: labelsOf(table, encoder.label), ...(await casesIn(table, encoder, helpers)) };
}
