/** The dialog that reports on a config, and what it can do to the form. */
import { create } from 'zustand';
import type { KeyEdits } from '../../config/yaml-edits.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import type { Draft } from '../../workers/config/protocol.ts';
import { useDraft } from '../state/draft.ts';
import { studio } from '../state/studio.ts';

interface ReportState {
  readonly open: boolean;
  /** The form as it stood before the file that has just arrived. */
  readonly before?: Draft;
}

export const useReport = create<ReportState>(() => ({ open: false }));

export function openReport(before?: Draft): void {
  useReport.setState({ open: true, before });
}

export function closeReport(): void {
  useReport.setState({ open: false, before: undefined });
}

export function setBaseText(text: string): void {
  useDraft.setState(({ draft }) => ({ draft: { ...draft, base: draft.base && { ...draft.base, text } } }));
}

export async function editBase(edits: KeyEdits): Promise<void> {
  const { base } = useDraft.getState().draft;
  if (base) setBaseText(await studio.call((api) => api.editKeys(base.text, edits)));
}

export async function applySwitch(changes: Partial<TrainConfig>): Promise<void> {
  const { draft } = useDraft.getState();
  useDraft.setState({ draft: await studio.call((api) => api.switchedDraft(draft, changes)) });
}

export function undoSwitch(): void {
  useDraft.setState(({ draft }) => ({ draft: { ...draft, switched: undefined } }));
}
