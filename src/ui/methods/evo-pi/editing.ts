/** The user's changes to a live run's banks. The run saves them at once, and reports them after its next step. */
import type { Bank, Principle, PrinciplesFile } from '../../../methods/evo-pi/principles.ts';
import type { RunRecord } from '../../state/run-record.ts';
import { adjustRun } from '../../state/run.ts';
import { principlesOf } from './history.ts';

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
  const earlier = principlesOf(run.interludes.at(-2))?.banks ?? [];
  for (const { modality, principles } of earlier) await editBank(modality, principles);
}
