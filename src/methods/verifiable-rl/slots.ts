/** The slots of a model: their order, widths and costs. */
import type { VerifiableRLConfig } from './config.ts';
import { ConfigError } from './errors.ts';

/** What a decision path calls the action that ends it. */
export const STOP = 'stop';

export interface Slot {
  readonly name: string;
  /** Taken from the data when absent. */
  readonly width?: number;
  /** 1 when absent. Training reads it under `slot_costs`. */
  readonly cost?: number;
}

/** In order. An object puts names such as "2" first, so give those in a list or a Map. */
export type Slots = readonly (string | Slot)[] | ReadonlyMap<string, number> | Readonly<Record<string, number>>;

export interface SlotLayout {
  readonly names: readonly string[];
  readonly widths: readonly number[];
  readonly costs: readonly number[];
}

export function entriesOf<Value>(
  mapping: ReadonlyMap<string, Value> | Readonly<Record<string, Value>>,
): [string, Value][] {
  return mapping instanceof Map
    ? [...(mapping as Map<string, Value>)]
    : Object.entries(mapping as Record<string, Value>);
}

/** Completes a sentence about the slots, or is undefined if they are sound. */
export function slotsFault(slots: readonly Slot[]): string | undefined {
  if (slots.length === 0) return 'there must be at least one slot.';
  const seen = new Set<string>();
  for (const { name, width = 1, cost = 1 } of slots) {
    const slot = `slot ${JSON.stringify(name)}`;
    if (typeof name !== 'string' || name === '') return 'every slot needs a name.';
    if (name === STOP) return `${slot} could not be told from the end of a decision path. Rename it.`;
    if (seen.has(name)) return `${slot} is there twice.`;
    if (!Number.isInteger(width) || width < 1) return `the width of ${slot} must be a whole number of at least 1.`;
    if (!Number.isFinite(cost) || cost < 0) return `the cost of ${slot} must be a number of at least 0.`;
    seen.add(name);
  }
  return undefined;
}

export function checkedSlots(given: Slots, config: VerifiableRLConfig): Slot[] {
  const slots = Array.isArray(given)
    ? (given as readonly (string | Slot)[]).map((slot) => (typeof slot === 'string' ? { name: slot } : slot))
    : entriesOf(given as ReadonlyMap<string, number>).map(([name, width]) => ({ name, width }));
  const fault = slotsFault(slots);
  if (fault) throw new ConfigError(`slots: ${fault}`);
  if (config.min_queries > slots.length) {
    throw new ConfigError(`min_queries (${config.min_queries}) is more than the ${slots.length} slots. Lower it.`);
  }
  return slots;
}

/** Undefined until every width is known. */
export function layoutOf(slots: readonly Slot[]): SlotLayout | undefined {
  const widths = slots.flatMap(({ width }) => width ?? []);
  if (widths.length < slots.length) return undefined;
  return { names: slots.map(({ name }) => name), widths, costs: slots.map(({ cost = 1 }) => cost) };
}

export function slotsOf({ names, widths, costs }: SlotLayout): Slot[] {
  return names.map((name, slot) => ({ name, width: widths[slot], cost: costs[slot] }));
}
