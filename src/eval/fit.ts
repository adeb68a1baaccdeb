/** Shares a model's positions between its prompts and its outputs. */

export interface Fit {
  /** Longer prompts are left out rather than cut, which would strip their chat markers. */
  readonly promptLimit: number;
  readonly maxTokens: number;
  readonly sequenceLength: number;
}

/** So that one long prompt cannot squeeze every output, outputs may claim this share of the positions. */
const OUTPUT_SHARE = 1 / 4;
/** What they settle for when no prompt would fit otherwise. */
const LEAST_TOKENS = 16;

/** `spare` is wanted after each output. Undefined when no prompt fits. */
export function fitOf(positions: number, lengths: readonly number[], wanted: number, spare: number): Fit | undefined {
  for (const claim of [Math.ceil(positions * OUTPUT_SHARE), LEAST_TOKENS]) {
    const least = Math.min(wanted, claim);
    const promptLimit = positions - least;
    const longest = lengths.reduce((most, length) => (length <= promptLimit ? Math.max(most, length) : most), 0);
    if (longest === 0) continue;
    const maxTokens = Math.min(wanted, Math.max(least, positions - longest - spare));
    return { promptLimit, maxTokens, sequenceLength: Math.min(positions, longest + maxTokens + spare) };
  }
  return undefined;
}
