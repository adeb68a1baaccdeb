import type { RunInfo } from '../../workers/runs/protocol.ts';

/** Runs of one preset share a title, but never a folder. A title that only one of them has is kept. */
export function namesOf(runs: readonly Pick<RunInfo, 'title' | 'name'>[]): string[] {
  const isShared = (title: string, own: number): boolean =>
    runs.some((other, index) => index !== own && (other.title === title || other.name === title));
  return runs.map(({ title, name }, index) => (isShared(title, index) ? name : title));
}
