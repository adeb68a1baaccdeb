/** A run's interludes, read as Evo-PI's. */
import type { Bank, Change, PrinciplesFile } from '../../../methods/evo-pi/principles.ts';
import type { JudgeFile } from '../../../methods/evo-pi/evolution.ts';
import type { InterludePoint } from '../../../workers/runs/protocol.ts';

/** One bank at one moment. */
export interface Version {
  readonly step: number;
  /** The round that had just ended, if one had. */
  readonly round?: number;
  readonly bank: Bank;
  /** Since the version before. */
  readonly changes: readonly Change[];
}

export function principlesOf(point: InterludePoint | undefined): PrinciplesFile | undefined {
  return point?.files['principles.json'] as PrinciplesFile | undefined;
}

export function judgeFileOf(point: InterludePoint | undefined): Partial<JudgeFile> {
  return point?.files['judge.json'] ?? {};
}

/** Oldest first. One that neither ends a round nor changes this bank is left out. */
export function versionsOf(interludes: readonly InterludePoint[], modality: string): Version[] {
  const versions: Version[] = [];
  for (const point of interludes) {
    const bank = principlesOf(point)?.banks.find((each) => each.modality === modality);
    if (!bank) continue;
    const before = versions.at(-1)?.bank;
    const changes = before ? bank.history.slice(before.history.length) : [];
    if (!before || point.round !== undefined || changes.length > 0) versions.push({ ...point, bank, changes });
  }
  return versions;
}

export function roundEnds(interludes: readonly InterludePoint[]): number[] {
  return interludes.filter(({ round }) => round !== undefined).map(({ step }) => step);
}
