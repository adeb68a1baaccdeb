/** The user's changes to a live run's banks. The run reports them after its next step, and until then they are kept here. */
import { create } from 'zustand';
import type { Principle } from '../../../config/principles.ts';
import type { InterludePoint } from '../../../workers/runs/protocol.ts';
import { isActive, type RunRecord } from '../../state/run-record.ts';
import { adjustRun } from '../../state/run.ts';
import { principlesOf } from './history.ts';

type Edits = ReadonlyMap<string, readonly Principle[]>;

const NONE: Edits = new Map();

const usePending = create<{ readonly since?: InterludePoint; readonly edits: Edits }>(() => ({ edits: NONE }));

/** By modality. */
export function useEdits(run: RunRecord): Edits {
  return usePending(({ since, edits }) => (isActive(run) && since === run.interludes.at(-1) ? edits : NONE));
}

/** Rejects if the run cannot take them. */
export async function editBank(run: RunRecord, modality: string, principles: readonly Principle[]): Promise<void> {
  await adjustRun({ evo_principles: { modality, principles } });
  const since = run.interludes.at(-1);
  usePending.setState((now) => ({
    since,
    edits: new Map(now.since === since ? now.edits : NONE).set(modality, principles),
  }));
}

/** Takes every bank back to before the latest revision. */
export async function rollBack(run: RunRecord): Promise<void> {
  const earlier = principlesOf(run.interludes.at(-2))?.banks ?? [];
  for (const { modality, principles } of earlier) await editBank(run, modality, principles);
}
