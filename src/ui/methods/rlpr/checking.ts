/** The reward check that this tab is running, or last ran. */
import { proxy } from 'comlink';
import { create } from 'zustand';
import { messageOf } from '../../../base/errors.ts';
import type { RewardReport } from '../../../methods/rlpr/reward-check.ts';
import type { Activity } from '../../../workers/protocol.ts';
import { useEvaluating } from '../../evaluate/progress.ts';
import { useDraft } from '../../state/draft.ts';
import { goTo } from '../../state/screen.ts';
import { origins } from '../../state/settings.ts';
import { connectRewardCheck } from './worker/connect.ts';

interface CheckState {
  readonly file?: File;
  readonly model: string;
  /** Empty for none. */
  readonly judge: string;
  readonly report?: RewardReport & { readonly file: string };
  readonly error?: string;
}

export const EXAMPLE = { file: 'labelled-sums.jsonl', model: 'starter:sums' };

export const useRewardCheck = create<CheckState>(() => ({ model: '', judge: '' }));

export function receiveResponses(file: File): void {
  useRewardCheck.setState({ file, error: undefined });
  useEvaluating.setState({ subject: 'Rewards' });
  goTo('evaluate');
}

let current: ReturnType<typeof connectRewardCheck> | undefined;

export function stopRewardCheck(): void {
  current?.close();
  current = undefined;
  useEvaluating.setState({ checking: undefined });
}

export async function startRewardCheck(): Promise<void> {
  const { file, model, judge } = useRewardCheck.getState();
  if (!file || current) return;

  const worker = (current = connectRewardCheck());
  const onActivity = (checking: Activity): void => {
    if (worker === current) useEvaluating.setState({ checking });
  };
  onActivity({ label: 'starting' });
  const form = useDraft.getState().resolved?.config;
  const settings = form?.method === 'rlpr' && form.model_name_or_path === model ? form : undefined;
  const request = { file, model, judge: judge || undefined, settings, ...origins() };
  const outcome = await worker
    .call((api) => api.run(request, proxy(onActivity)))
    .then(
      (report) => ({ report: { ...report, file: file.name }, error: undefined }),
      (error: unknown) => ({ error: messageOf(error) }),
    );
  if (worker !== current) return;
  stopRewardCheck();
  useRewardCheck.setState(outcome);
}
