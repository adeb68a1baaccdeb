import type { VerifiableRLConfig } from './config.ts';

/** A pass always ends with an update of its own, even one that has no new episodes. */
export function updatesPerPass(rows: number, config: Pick<VerifiableRLConfig, 'update_every'>): number {
  return Math.floor(rows / config.update_every) + 1;
}
