/**
 * Where packed tokens sit in their sequences; RoPE and attention both read it.
 *
 * A token's key and value live in one *slot* of a layer's KV pool. A *span* is a run of consecutive slots, with the
 * span that comes before it in the sequence as its parent. A token sees its own span up to itself, and all of that
 * span's ancestors. A node of a prefix tree is a span, and so is a page of a rollout being decoded.
 */
import type { DeviceBuffer } from '../view.ts';

export const NO_SPAN = 0xffff_ffff;

/** u32s in one token's record, and in one span's. */
export const RECORD_WORDS = 4;

export const PLACEMENT_WGSL = `
  // When training, slots are rows, and the rows from a token's own up to subtreeEnd are those that see it.
  struct Token { position: u32, slot: u32, span: u32, subtreeEnd: u32 }
  struct Span { start: u32, end: u32, parent: u32, padding: u32 }
  const NO_SPAN = ${NO_SPAN}u;`;

export interface Placement {
  readonly rows: number;
  /** Row i is described by tokens[firstToken + i]. */
  readonly tokens: DeviceBuffer;
  readonly firstToken: number;
  readonly spans: DeviceBuffer;
}

export interface Heads {
  readonly heads: number;
  readonly kvHeads: number;
  readonly headWidth: number;
}
