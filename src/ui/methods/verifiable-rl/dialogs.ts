/** What the rest of the panel shares: the dialogs that can open on any screen, and the model that one of them holds. */
import { create } from 'zustand';
import type { ModelSummary } from '../../../methods/verifiable-rl/types.ts';
import type { Connection } from '../../../workers/connect.ts';
import type { ModelFolder } from '../../../workers/models/protocol.ts';
import type { TableModelWorker } from './worker/connect.ts';
import type { Glimpse } from '../panel.ts';

export type Purpose = 'questions' | 'table' | 'score';

export interface PurposeQuestion {
  readonly names: readonly string[];
  /** The likeliest first. */
  readonly purposes: readonly Purpose[];
  readonly answer: (purpose: Purpose | undefined) => void;
}

export interface ModelInUse {
  /** A checkpoint's name, or a folder that was dropped. */
  readonly model: string | ModelFolder;
  /** Rows to score at once. */
  readonly file?: File;
  /** Tells one opening from the next. */
  readonly turn: number;
}

export interface OpenModel {
  readonly worker: Connection<TableModelWorker>;
  readonly summary: ModelSummary;
  /** What to show while a call is under way. */
  readonly doing: string;
}

export const useTableDialogs = create<{ readonly question?: PurposeQuestion; readonly inUse?: ModelInUse }>(() => ({}));

let turns = 0;

export function openTableModel(model: ModelInUse['model'], file?: File): void {
  useTableDialogs.setState({ inUse: { model, file, turn: ++turns } });
}

export function isSlotsFile({ name, hasKey, isKnown }: Glimpse): boolean {
  return (
    /\.json$/i.test(name) &&
    (/slots/i.test(name) ? hasKey('columns|cost') : !isKnown && hasKey('columns') && hasKey('name'))
  );
}
