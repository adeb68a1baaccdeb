/** The studio worker, and what it knows that never changes. */
import { create } from 'zustand';
import { messageOf } from '../../base/errors.ts';
import type { AdapterReport } from '../../workers/protocol.ts';
import { connectStudio } from '../../workers/studio/connect.ts';

interface StudioState {
  readonly adapter?: AdapterReport;
  readonly crash?: string;
}

export const useStudio = create<StudioState>(() => ({}));

/** For what has no screen of its own to be shown on. */
export function reportCrash(error: unknown): void {
  useStudio.setState({ crash: messageOf(error) });
}

export const studio = connectStudio(reportCrash);

export async function loadStudio(): Promise<void> {
  try {
    useStudio.setState({ adapter: await studio.call<AdapterReport>((api) => api.adapter()) });
  } catch (error) {
    reportCrash(error);
  }
}

/** True until the probe says otherwise, so that a quick click on Train is not lost.  */
export function hasWebGpu({ adapter }: StudioState): boolean {
  return !adapter || 'name' in adapter;
}
