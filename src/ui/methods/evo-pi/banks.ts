/** A run's banks over time, and the user's changes to them, which it saves at once and reports after its next step. */
import type { JudgeFile } from '../../../methods/evo-pi/evolution.ts';
import type { Bank, Change, Principle, PrinciplesFile } from '../../../methods/evo-pi/principles.ts';
import type { RoundPoint } from '../../../workers/runs/protocol.ts';
import type { RunRecord } from '../../state/run-record.ts';
import { adjustRun } from '../../state/run.ts';

/** One bank at one moment. */
export interface Version {
  readonly step: number;
  /** The round that had just ended, if one had. */
  readonly round?: number;
  readonly bank: Bank;
  /** Since the version before. */
  readonly changes: readonly Change[];
}

export function principlesOf(point: RoundPoint | undefined): PrinciplesFile | undefined {
  return point?.files['principles.json'] as PrinciplesFile | undefined;
}

export function judgeFileOf(point: RoundPoint | undefined): Partial<JudgeFile> {
  return point?.files['judge.json'] ?? {};
}

/** Oldest first. One that neither ends a round nor changes this bank is left out. */
export function versionsOf(rounds: readonly RoundPoint[], modality: string): Version[] {
  const versions: Version[] = [];
  for (const point of rounds) {
    const bank = principlesOf(point)?.banks.find((each) => each.modality === modality);
    if (!bank) continue;
    const before = versions.at(-1)?.bank;
    const changes = before ? bank.history.slice(before.history.length) : [];
    if (!before || point.round !== undefined || changes.length > 0) versions.push({ ...point, bank, changes });
  }
  return versions;
}

export function roundEnds(rounds: readonly RoundPoint[]): number[] {
  return rounds.filter(({ round }) => round !== undefined).map(({ step }) => step);
}

/** The bank, if the user has changed it since `reported`. */
export function editedSince({ settings }: RunRecord, reported: Bank): Bank | undefined {
  const { banks = [] } = (settings?.evo_principles ?? {}) as Partial<PrinciplesFile>;
  const bank = banks.find(({ modality }) => modality === reported.modality);
  return bank && bank.history.length > reported.history.length ? bank : undefined;
}

/** Rejects if the run cannot take them. */
export function editBank(modality: string, principles: readonly Principle[]): Promise<void> {
  return adjustRun({ evo_principles: { modality, principles } });
}

/** Takes every bank back to before the latest revision. */
export async function rollBack(run: RunRecord): Promise<void> {
  const earlier = principlesOf(run.rounds.at(-2))?.banks ?? [];
  for (const { modality, principles } of earlier) await editBank(modality, principles);
}
