/** The evaluations that this browser holds, and the commands that start, cancel and delete them. */
import { proxy } from 'comlink';
import { create } from 'zustand';
import { messageOf } from '../../base/errors.ts';
import type { Connection } from '../../workers/connect.ts';
import {
  EVALUATIONS_CHANNEL,
  type EvalDraft,
  type EvaluationProgress,
  type EvaluationSummary,
  type EvaluationWorker,
} from '../../workers/evaluations/protocol.ts';
import { connectEvaluation } from '../../workers/studio/connect.ts';
import { mayRunReward } from '../rewards/consent.ts';
import { coalesced } from '../state/batch.ts';
import { refreshLibrary } from '../state/library.ts';
import { origins, useJudgeKeys } from '../state/settings.ts';
import { studio } from '../state/studio.ts';
import { useEvalForm } from './form.ts';
import { useEvaluating } from './progress.ts';

interface EvaluationsState {
  /** Newest first. Undefined until they have been read. */
  readonly evaluations?: readonly EvaluationSummary[];
  /** With none, the newest is shown. */
  readonly shownId?: number;
  readonly error?: string;
}

export const useEvaluations = create<EvaluationsState>(() => ({}));

export function reportEvaluationsError(error: unknown): void {
  useEvaluations.setState({ error: messageOf(error) });
}

export async function refreshEvaluations(): Promise<void> {
  try {
    useEvaluations.setState({ evaluations: await studio.call((api) => api.listEvaluations()) });
  } catch (error) {
    useEvaluations.setState({ evaluations: [], error: messageOf(error) });
  }
}

new BroadcastChannel(EVALUATIONS_CHANNEL).addEventListener('message', coalesced(refreshEvaluations));
// A tab that is closed announces nothing.
addEventListener('focus', () => void refreshEvaluations());

let current: Connection<EvaluationWorker> | undefined;

export async function startEvaluation(
  what: { readonly draft: EvalDraft } | { readonly resume: number },
): Promise<void> {
  if (current) return;
  // A crash also rejects the call below.
  const worker = (current = connectEvaluation());
  useEvalForm.setState({ error: undefined });
  useEvaluating.setState({ running: { label: 'starting' } });
  const onProgress = (progress: EvaluationProgress): void => {
    const { running } = useEvaluating.getState();
    // Progress comes by another port, and may arrive late.
    if (worker !== current) return;
    if (progress.id !== running?.id) useEvaluations.setState({ shownId: progress.id });
    useEvaluating.setState({ running: { ...progress, cancelling: running?.cancelling } });
  };
  try {
    const { keys: judgeKeys } = useJudgeKeys.getState();
    await worker.call((api) => api.run({ ...what, ...origins(), judgeKeys }, proxy(onProgress), proxy(mayRunReward)));
  } catch (error) {
    useEvalForm.setState({ error: messageOf(error) });
  }
  worker.close();
  await Promise.all([refreshEvaluations(), refreshLibrary()]);
  current = undefined;
  useEvaluating.setState({ running: undefined });
}

export function cancelEvaluation(): void {
  useEvaluating.setState(({ running }) => ({ running: running && { ...running, cancelling: true } }));
  // It fails only if the worker has ended anyway.
  current?.call((api) => api.cancel()).catch(() => undefined);
}

export async function deleteEvaluation(id: number): Promise<void> {
  await studio.call((api) => api.deleteEvaluation(id));
  await refreshEvaluations();
}
