/** Checked features, and the state vectors that the networks read. */
import { sum } from '../../base/statistics.ts';
import type { VerifiableRLConfig } from './config.ts';
import { has, type State } from './masks.ts';
import type { Layout } from './slots.ts';

/** A text for each case or, in slot order, for each of its slots. Only the supervisor reads it. */
export type Profile = string | readonly string[];

export interface Cases {
  readonly layout: Layout;
  readonly count: number;
  /** For each slot, [count, width]. */
  readonly features: readonly Float32Array[];
  readonly profiles?: readonly Profile[];
}

export interface LabelledCases extends Cases {
  readonly labels: Uint8Array;
}

type Bits = Pick<VerifiableRLConfig, 'mask_bits'>;

export function stateWidth({ widths }: Layout, config: Bits): number {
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
