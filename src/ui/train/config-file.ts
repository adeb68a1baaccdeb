/** A training YAML: taking one in, the dialog that reports on it and mends it, and writing one out. */
import { create } from 'zustand';
import type { KeyEdits } from '../../config/yaml-edits.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import type { Draft } from '../../workers/config/protocol.ts';
import { download } from '../download.ts';
import { changeDraft, startFromFile, useDraft } from '../state/draft.ts';
import { goTo } from '../state/screen.ts';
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
  changeDraft((draft) => ({ ...draft, base: draft.base && { ...draft.base, text } }));
}

export async function editBase(edits: KeyEdits): Promise<void> {
  const { base } = useDraft.getState().draft;
  if (base) setBaseText(await studio.call((api) => api.editKeys(base.text, edits)));
}

export function undoSwitch(): void {
  changeDraft((draft) => ({ ...draft, edits: draft.edits.filter(({ isSwitch }) => !isSwitch) }));
}

export async function receiveTrainingYaml(file: File): Promise<void> {
  const base = await studio.call((api) => api.readConfig(file));
  const before = useDraft.getState().draft;
  startFromFile(base);
  openReport(before);
  goTo('train');
}

/** Every key, in a file that the app and `rollout train --config` both take. */
export async function downloadConfig(name: string, config: TrainConfig): Promise<void> {
  const text = await studio.call((api) => api.configYaml(config));
  download(`${name}.yaml`, text, 'application/yaml');
}
