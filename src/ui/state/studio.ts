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

/** What a run with this `device` would compute on. Undefined until the adapter has been probed. */
export function deviceFor(
  { adapter }: StudioState,
  choice = 'auto',
): { kind: 'webgpu' | 'cpu'; name: string } | undefined {
  if (!adapter) return undefined;
  if (choice === 'webgpu' || (choice === 'auto' && adapter.kind === 'hardware')) {
    const name = 'name' in adapter ? adapter.name : 'No WebGPU';
    return { kind: 'webgpu', name: adapter.kind === 'software' ? `${name} (software)` : name };
  }
  const { threads } = adapter.cpu;
  return { kind: 'cpu', name: `CPU, ${threads} ${threads > 1 ? 'threads' : 'thread'}` };
}
