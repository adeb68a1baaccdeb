/** Slots as they are edited: a slot's name beside each column, and a cost for each name. */
import { readNumber } from '../../../config/fields.ts';
import type { TableSlot } from '../../../methods/verifiable-rl/types.ts';

export interface Sheet {
  /** By column, in the slots' order. A column that is left out is absent. */
  readonly slotOf: ReadonlyMap<string, string>;
  /** As typed. */
  readonly costOf: ReadonlyMap<string, string>;
}

export function sheetOf(slots: readonly TableSlot[]): Sheet {
  return {
    slotOf: new Map(slots.flatMap(({ name, columns }) => columns.map((column) => [column, name]))),
    costOf: new Map(slots.map(({ name, cost }) => [name, String(cost)])),
  };
}

/** Undefined leaves the column out. A slot whose only column is given a new name keeps its cost. */
export function placed({ slotOf, costOf }: Sheet, column: string, slot: string | undefined): Sheet {
  const next = new Map(slotOf);
  if (slot === undefined) next.delete(column);
  else next.set(column, slot);
  const names = (places: Sheet['slotOf']): string[] => [...places.values()].map((name) => name.trim());
  const old = slotOf.get(column)?.trim();
  if (slot === undefined || old === undefined || names(slotOf).includes(slot.trim())) return { slotOf: next, costOf };
  const cost = names(next).includes(old) ? undefined : costOf.get(old);
  return { slotOf: next, costOf: new Map(costOf).set(slot.trim(), cost ?? '1') };
}

/** A cost that is no number is NaN. */
export function slotsOf({ slotOf, costOf }: Sheet): TableSlot[] {
  return [...new Set([...slotOf.values()].map((slot) => slot.trim()))].map((name) => ({
    name,
    columns: [...slotOf].filter(([, slot]) => slot.trim() === name).map(([column]) => column),
    cost: readNumber(costOf.get(name) ?? 1) ?? NaN,
  }));
}

export function faultOf(slots: readonly TableSlot[]): string | undefined {
  const nameless = slots.find(({ name }) => name === '');
  const unpriced = slots.find(({ cost }) => !(cost >= 0));
  if (slots.length === 0) return 'Use at least one column.';
  if (nameless) return `Name a slot for ${nameless.columns[0]}.`;
  if (slots.some(({ name }) => name === 'stop')) return 'A slot cannot be called stop, which is how a path ends.';
  return unpriced && `The cost of ${unpriced.name} must be a number of at least 0.`;
}
