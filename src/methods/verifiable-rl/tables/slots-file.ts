/** `*.slots.json`: a list of {name, columns, cost}. */
import { z } from 'zod';
import type { ByteSource } from '../../../base/bytes.ts';
import { InputError } from '../../../base/errors.ts';
import { listOf, nonNegative } from '../../../config/fields.ts';
import { quote } from '../../../data/table.ts';
import { readWholeText } from '../../../data/text.ts';
import { checked, parseJson } from '../../../model/file-contents.ts';
import { ConfigError, DataError } from '../errors.ts';
import { slotsFault, STOP } from '../slots.ts';
import type { CaseTable, TableProfile, TableSlot } from '../types.ts';
import { columnIndex } from './cells.ts';

/** An update's work grows with the square of the number of slots. */
const MOST_SLOTS = 128;
const MOST_REASONS = 10;
const MOST_BYTES = 2 ** 20;

export const slotsSchema = z.array(
  z.strictObject({ name: z.string().trim(), columns: listOf(z.string()), cost: nonNegative.default(1) }),
  'expected a list of slots, such as [{"name": "blood", "columns": ["chol", "fbs"], "cost": 10}]',
);

function faultIn(slots: readonly TableSlot[]): string | undefined {
  if (slots.length > MOST_SLOTS)
    return `there are ${slots.length} slots. Group the columns into ${MOST_SLOTS} or fewer.`;
  const owners = new Map<string, string>();
  for (const { name, columns } of slots) {
    if (columns.length === 0) return `slot ${quote(name)} has no columns.`;
    for (const column of columns) {
      const owner = owners.get(column);
      if (owner !== undefined)
        return `column ${quote(column)} is in slot ${quote(owner)}, and again in ${quote(name)}.`;
      owners.set(column, name);
    }
  }
  return slotsFault(slots);
}

export async function readSlotsFile(source: ByteSource): Promise<TableSlot[]> {
  if (source.size > MOST_BYTES) throw new InputError(`${source.name}: this is too large for a list of slots.`);
  const slots = checked(slotsSchema, parseJson(await readWholeText(source), source.name), source.name);
  const fault = faultIn(slots);
  if (fault) throw new InputError(`${source.name}: ${fault}`);
  return slots;
}

export function slotsFileText(slots: readonly TableSlot[]): string {
  const lines = slots.map(({ name, columns, cost }) => `  ${JSON.stringify({ name, columns, cost })}`);
  return `[\n${lines.join(',\n')}\n]\n`;
}

/** One for each column, at a cost of 1, but for the label and the flagged ones. */
export function defaultSlots({ columns, label }: TableProfile): TableSlot[] {
  return columns
    .filter(({ name, flag }) => name !== label && !flag)
    .map(({ name }) => ({ name: name === STOP ? `${name} (column)` : name, columns: [name], cost: 1 }));
}

/** As `defaultSlots`, but it says why if there are none. */
export function slotsByDefault(table: CaseTable, profile: TableProfile): TableSlot[] {
  const slots = defaultSlots(profile);
  if (slots.length > 0) return slots;
  const reasons = profile.columns.flatMap(({ name, flag }) => (flag ? `${quote(name)}: ${flag.reason}` : []));
  if (reasons.length === 0)
    throw new DataError(`${table.name}: there is no column but the label, so nothing to learn from.`);
  const lines = [
    `${table.name}: every column but the label is left out, so there is nothing to learn from.`,
    ...reasons.slice(0, MOST_REASONS),
    'To use a column all the same, name it in a slot.',
  ];
  throw new DataError(lines.join('\n'));
}

/** The slots with their columns as the table spells them, if they can be used on it. */
export function slotsFor(table: CaseTable, label: string, given: readonly TableSlot[]): TableSlot[] {
  const slots = given.map(({ name, columns, cost }) => ({
    name,
    columns: columns.map((column) => table.columns[columnIndex(table, column)]),
    cost,
  }));
  const telling = slots.find(({ columns }) => columns.includes(label));
  const fault = telling ? `slot ${quote(telling.name)} holds the label, ${quote(label)}.` : faultIn(slots);
  if (fault) throw new ConfigError(`The slots for ${table.name}: ${fault}`);
  return slots;
}
