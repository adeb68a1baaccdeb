/** The Evaluate panel's form: an eval config as it is written, and what the studio worker says of it. */
import { useCallback } from 'react';
import { create } from 'zustand';
import { createJSONStorage, persist } from 'zustand/middleware';
import type { EvalJson } from '../../eval/eval-json.ts';
import type { EvalDraft, EvalReview } from '../../workers/evaluations/protocol.ts';
import { useLoaded } from '../data/use-loaded.ts';
import { useStoredModels } from '../models/stored.ts';
import { useLibrary } from '../state/library.ts';
import { useRuns } from '../state/runs.ts';
import { origins } from '../state/settings.ts';
import { studio } from '../state/studio.ts';

interface FormState {
  readonly draft?: EvalDraft;
  /** Why the last file was refused, or the last start failed. */
  readonly error?: string;
}

export const useEvalForm = create<FormState>()(
  persist((): FormState => ({}), {
    name: 'rollout-studio:eval-draft',
    version: 1,
    storage: createJSONStorage(() => sessionStorage),
    partialize: ({ draft }) => ({ draft }),
  }),
);

export function setEvalDraft(draft: EvalDraft): void {
  useEvalForm.setState({ draft, error: undefined });
}

export function editJson(edit: (json: EvalJson) => EvalJson): void {
  const { draft } = useEvalForm.getState();
  if (draft) setEvalDraft({ ...draft, json: edit(draft.json) });
}

export function readEvalConfig(file: File): Promise<EvalDraft> {
  return studio.call((api) => api.readEvalConfig(file));
}

/** A value of the config, for a text box. */
export function textOf(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}

export function useReview(draft: EvalDraft | undefined): EvalReview | undefined {
  const datasets = useLibrary((state) => state.datasets);
  const models = useStoredModels((state) => state.models);
  const checkpoints = useRuns(({ runs }) => runs?.flatMap((run) => run.checkpoints.map(({ model }) => model)).join());
  const load = useCallback(
    async () => draft && studio.call((api) => api.reviewEvalConfig(draft, origins())),
    // eslint-disable-next-line react-hooks/exhaustive-deps -- the last three only say when to look again.
    [draft, datasets, models, checkpoints],
  );
  const { value, error } = useLoaded(load);
  return error ? { error, notices: [], unbound: [], judgeAddresses: [], jobs: [] } : value;
}
