/** Runs one eval config, and keeps its rows in IndexedDB. */
import { messageOf } from '../../base/errors.ts';
import { parseEvalConfig } from '../../eval/config.ts';
import { evaluate } from '../../eval/evaluate.ts';
import type { Progress } from '../../rl/events.ts';
import { lazyDatabase, type LazyDatabase } from '../database.ts';
import { browserHost } from '../host.ts';
import { serve, throttled } from '../serve.ts';
import { KeptEvaluation } from './keeping.ts';
import type { EvaluationProgress, EvaluationRequest, EvaluationWorker } from './protocol.ts';

type Report = (progress: EvaluationProgress) => void;

/** Gives the seconds left from the share done, at the pace since the first share that it was told of. */
function countdown(): (share: number) => number | undefined {
  let first: { share: number; at: number } | undefined;
  return (share) => {
    const at = performance.now() / 1000;
    first ??= { share, at };
    return share > first.share ? ((at - first.at) * (1 - share)) / (share - first.share) : undefined;
  };
}

const controller = new AbortController();
const { signal } = controller;

async function work(
  request: EvaluationRequest,
  kept: KeptEvaluation,
  database: LazyDatabase,
  report: Report,
): Promise<void> {
  const { hub, appUrl, judgeKeys } = request;
  const resuming = 'resume' in request;
  const draft = resuming ? await kept.reopen(request.resume) : request.draft;
  const config = parseEvalConfig(draft.json, draft.name);
  const judgeKey = (address: string): string | undefined => judgeKeys[address] || undefined;
  const host = browserHost({ hub, appUrl, database, signal, judgeKey, onActivity: report });

  // The first batch pays for the shaders, so the pace is taken from its end.
  let secondsLeft: ReturnType<typeof countdown> | undefined;
  const onProgress = ({ phase, done = 0, total }: Progress): void => {
    const fraction = total ? done / total : undefined;
    report({ label: phase, fraction, secondsLeft: fraction === undefined ? undefined : secondsLeft?.(fraction) });
  };
  await evaluate(
    { ...host, onProgress },
    {
      ...{ config: draft.json, file: config, store: kept, begunAs: kept.begunAs, resuming, signal },
      onSetUp: (setUps, dataset) => (resuming ? kept.checkSame(setUps) : kept.add(draft, config, dataset, setUps)),
      onRows: () => void (secondsLeft ??= countdown()),
      onJudgeWait: (label) => report({ label }),
    },
  );
}

serve<EvaluationWorker>({
  async run(request, onProgress) {
    const database = lazyDatabase();
    const kept = new KeptEvaluation(await database());
    const send = throttled(onProgress, ({ label }) => label);
    try {
      await work(request, kept, database, (progress) => send({ ...progress, id: kept.id }));
      await kept.end(undefined);
    } catch (error) {
      const isStored = await kept.end(signal.aborted ? undefined : messageOf(error));
      if (!isStored && !signal.aborted) throw error;
    }
  },
  cancel: () => controller.abort(),
});
