/** Checked features, the masks that say which of their slots are revealed, and the state vectors that the networks read. */
import { sum } from '../../base/statistics.ts';
import type { VerifiableRLConfig } from './config.ts';
import type { SlotLayout } from './slots.ts';

/** A set of revealed slots: bit j stands for slot j. It is a bigint because a table may have any number of slots. */
export type Mask = bigint;

/** One case, with some of its slots revealed. */
export interface State {
  readonly row: number;
  readonly mask: Mask;
}

export const NOTHING: Mask = 0n;

const bits: Mask[] = [];

function bit(slot: number): Mask {
  return (bits[slot] ??= 1n << BigInt(slot));
}

export function has(mask: Mask, slot: number): boolean {
  return (mask & bit(slot)) !== 0n;
}

export function withSlot(mask: Mask, slot: number): Mask {
  return mask | bit(slot);
}

export function maskOf(slots: readonly number[]): Mask {
  return slots.reduce(withSlot, NOTHING);
}

export function everySlot(slotCount: number): Mask {
  return bit(slotCount) - 1n;
}

export function slotsIn(mask: Mask): number[] {
  const slots: number[] = [];
  for (let slot = 0; bit(slot) <= mask; slot++) if (has(mask, slot)) slots.push(slot);
  return slots;
}

export function costOf(mask: Mask, costs: readonly number[]): number {
  return costs.reduce((total, cost, slot) => (has(mask, slot) ? total + cost : total), 0);
}

/** [masks, width], with a 1 for each revealed slot. */
export function maskRows(masks: readonly Mask[], width: number): Float32Array {
  const rows = new Float32Array(masks.length * width);
  masks.forEach((mask, index) => {
    for (const slot of slotsIn(mask)) rows[index * width + slot] = 1;
  });
  return rows;
}

/** A text for each case or, in slot order, for each of its slots. Only the supervisor reads it. */
export type Profile = string | readonly string[];

export interface Cases {
  readonly layout: SlotLayout;
  readonly count: number;
  /** For each slot, [count, width]. */
  readonly features: readonly Float32Array[];
  readonly profiles?: readonly Profile[];
}

export interface LabelledCases extends Cases {
  readonly labels: Uint8Array;
}

type Bits = Pick<VerifiableRLConfig, 'mask_bits'>;

export function stateWidth({ widths }: SlotLayout, config: Bits): number {
  return sum(widths) + (config.mask_bits ? widths.length : 0);
}

/** [states, stateWidth]: the slots end to end, with zeros for the hidden ones, and then any mask bits. */
export function stateVectors({ layout, features }: Cases, states: readonly State[], config: Bits): Float32Array {
  const { widths } = layout;
  const [bitsStart, length] = [sum(widths), stateWidth(layout, config)];
  const vectors = new Float32Array(states.length * length);
  states.forEach(({ row, mask }, index) => {
    for (let slot = 0, at = index * length; slot < widths.length; at += widths[slot++]) {
      if (!has(mask, slot)) continue;
      const [values, width] = [features[slot], widths[slot]];
      for (let i = 0; i < width; i++) vectors[at + i] = values[row * width + i];
      if (config.mask_bits) vectors[index * length + bitsStart + slot] = 1;
    }
  });
  return vectors;
}
