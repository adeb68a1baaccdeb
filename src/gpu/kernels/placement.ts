/**
 * Where packed tokens sit in their sequences; RoPE and attention both read it.
 *
 * A token's key and value live in one *slot* of a layer's KV pool. A *path* lists a sequence's slots by position, and a
 * token sees its path up to its own position. Sequences with a common prefix list the same slots for it. Neighbouring rows
 * with one path are a *run*, and their positions do not fall.
 */
import type { DeviceBuffer } from '../view.ts';

export interface Token {
  readonly position: number;
  readonly slot: number;
  /** Where its path starts in `paths`. */
  readonly path: number;
  /**
   * In training, slots are rows, and those from a token's own up to `reach` see it. In decoding, it is how many
   * positions the token's path has in common with that of the row before.
   */
  readonly reach: number;
}

export const TOKEN_WORDS = 4;
export const TOKEN_WGSL = 'struct Token { position: u32, slot: u32, path: u32, reach: u32 }';
/** Needs the parameter `window`. */
export const WINDOW_WGSL =
  'fn firstSeen(position: u32) -> u32 { return position + 1u - min(position + 1u, p.window); }';

export function tokenWords(tokens: readonly Token[]): Uint32Array {
  const words = new Uint32Array(tokens.length * TOKEN_WORDS);
  tokens.forEach(({ position, slot, path, reach }, i) => words.set([position, slot, path, reach], i * TOKEN_WORDS));
  return words;
}

export interface Placement {
  readonly rows: number;
  /** Row i is described by tokens[firstToken + i]. */
  readonly tokens: DeviceBuffer;
  readonly firstToken: number;
  readonly paths: DeviceBuffer;
  /** What `tokens` holds; only for pacing and counting. */
  readonly placed: readonly Token[];
  /** A token sees only so many positions, its own included. */
  readonly window?: number;
}

export const NO_WINDOW = 2 ** 30;

export interface Heads {
  readonly heads: number;
  readonly kvHeads: number;
  readonly headWidth: number;
  /** Of a query's product with a key; by default, 1 / sqrt(headWidth). */
  readonly scale?: number;
}
