/** What the Runs screen has selected, and the import of a dropped or picked zip or folder. */
import { proxy } from 'comlink';
import { create } from 'zustand';
import { messageOf } from '../../base/errors.ts';
import { methodOf, type TrainConfig } from '../../methods/registry.ts';
import type { ModelFolder } from '../../workers/models/protocol.ts';
import type { Activity } from '../../workers/protocol.ts';
import type { Imported } from '../../workers/runs/protocol.ts';
import { counted } from '../format.ts';
import { askToKeepStorage } from '../state/library.ts';
import { refreshRuns } from '../state/runs.ts';
import { goTo, showResults, useScreen } from '../state/screen.ts';
import { studio } from '../state/studio.ts';

interface RunsScreenState {
  /** One run is shown in full, and several are compared. With none, the newest is shown. */
  readonly selected: readonly number[];
  /** The run whose reward debugger is open, whenever it is shown alone. */
  readonly debugged?: number;
  readonly importing?: Activity;
  readonly errors: readonly string[];
  readonly note?: string;
}

export const useRunsScreen = create<RunsScreenState>(() => ({ selected: [], errors: [] }));

export function reportRunsError(error: unknown): void {
  useRunsScreen.setState(({ errors }) => ({ errors: [...errors, messageOf(error)] }));
}

/** A run that could not be stored has no rollouts to read back. */
export function canDebugReward(id: number, config: TrainConfig): boolean {
  const method = methodOf(config);
  return id >= 0 && !method.kind && !method.whyUnpaid?.(config);
}

export function debugReward(id: number): void {
  useRunsScreen.setState({ selected: [id], debugged: id });
  goTo('runs');
}

const MOST_NAMED = 5;

let imports: Promise<void> = Promise.resolve();

function leftOutNote(paths: readonly string[]): string | undefined {
  if (paths.length === 0) return undefined;
  const names = paths.slice(0, MOST_NAMED).join(', ') + (paths.length > MOST_NAMED ? ', …' : '');
  return `The run is in. Left out, as no part of a run: ${counted(paths.length, 'file')} (${names}).`;
}

type OnModel = (folder: ModelFolder) => unknown;

async function importOne(source: File | ModelFolder, onModel: OnModel): Promise<void> {
  const cameFrom = useScreen.getState();
  goTo('runs');
  useRunsScreen.setState({ importing: { label: `importing ${source.name}` }, note: undefined });
  // Progress comes by another port, and may arrive late.
  const onProgress = (fraction: number): void =>
    useRunsScreen.setState(({ importing }) => ({ importing: importing && { ...importing, fraction } }));
  try {
    const imported = await studio.call<Imported | undefined>((api) => api.importRun(source, proxy(onProgress)));
    if (imported?.kind === 'run') {
      await refreshRuns();
      useRunsScreen.setState({ selected: [imported.id], note: leftOutNote(imported.leftOut) });
    } else if (imported) {
      goTo(cameFrom);
      await onModel(imported.folder);
    }
  } catch (error) {
    reportRunsError(error);
  } finally {
    useRunsScreen.setState({ importing: undefined });
    if (useScreen.getState() === 'runs') showResults();
  }
}

/** One after another. A zip that holds a model or an adapter goes to `onModel`. */
export function receiveRun(source: File | ModelFolder, onModel: OnModel): Promise<void> {
  askToKeepStorage();
  return (imports = imports.then(() => importOne(source, onModel)));
}

export function cancelRunImport(): void {
  studio.call((api) => api.cancelRunTransfer('import')).catch(reportRunsError);
}
