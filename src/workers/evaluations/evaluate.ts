/** Runs an eval config in a browser. */
import { messageOf } from '../../base/errors.ts';
import { openRows } from '../../eval/binding.ts';
import { parseEvalConfig } from '../../eval/config.ts';
import { runEvaluation } from '../../eval/run.ts';
import type { EvalProgress } from '../../eval/types.ts';
import { describeModel, openNamedModel } from '../../runs/open-model.ts';
import { browserGpu } from '../browser-gpu.ts';
import { openSplit } from '../data/sources.ts';
import { lazyDatabase, type LazyDatabase } from '../database.ts';
import { sightAids } from '../images.ts';
import { downloadActivity, modelResolver } from '../models/sources.ts';
import { throttled } from '../throttle.ts';
import { KeptEvaluation } from './keeping.ts';
import type { EvaluationProgress, EvaluationRequest } from './protocol.ts';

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

async function work(
  request: EvaluationRequest,
  kept: KeptEvaluation,
  database: LazyDatabase,
  report: Report,
  signal: AbortSignal,
): Promise<void> {
  const { hub, appUrl, judgeKeys } = request;
  const resuming = 'resume' in request;
  const draft = resuming ? await kept.reopen(request.resume) : request.draft;
  const config = parseEvalConfig(draft.json, draft.name);
  const { shared, models } = config;
  const gpu = await browserGpu();
  const access = { hub, appUrl, database, signal };
  const resolve = modelResolver({ ...access, onProgress: (download) => report(downloadActivity(download)) });
  const described = shared.held_out ? await Promise.all(models.map(({ model }) => describeModel(model, resolve))) : [];
  const dataset = await openRows(
    shared,
    (split) => openSplit(shared.dataset_name ?? '', split, { ...access, onActivity: report }, shared),
    described,
  );

  // The first batch pays for the shaders, so the pace is taken from its end.
  let secondsLeft: ReturnType<typeof countdown> | undefined;
  const onProgress = ({ phase, model, done, total }: EvalProgress): void => {
    const fraction = phase === 'opening' ? undefined : (model + done / total) / models.length;
    const left = fraction === undefined ? undefined : secondsLeft?.(fraction);
    report({ label: `${phase} (${models[model].name})`, fraction, secondsLeft: left });
  };
  await runEvaluation({
    ...{ config, dataset, gpu, signal, resuming, onProgress },
    store: kept,
    begunAs: kept.begunAs,
    sightAids: sightAids(database),
    openModel: (name, options) => openNamedModel(name, resolve, options),
    judgeKey: (address) => judgeKeys[address] || undefined,
    onSetUp: (setUps) => (resuming ? kept.checkSame(setUps) : kept.add(draft, config, dataset.name, setUps)),
    onRows: (_model, _rows, wereStored) => void (wereStored || (secondsLeft ??= countdown())),
    onJudgeWait: (seconds, cause) => report({ label: `the judge ${cause} Trying again in ${Math.ceil(seconds)} s` }),
  });
}

export async function evaluate(request: EvaluationRequest, onProgress: Report, signal: AbortSignal): Promise<void> {
  const database = lazyDatabase();
  const kept = new KeptEvaluation(await database());
  const send = throttled(onProgress, ({ label }) => label);
  try {
    await work(request, kept, database, (progress) => send({ ...progress, id: kept.id }), signal);
    await kept.end(undefined);
  } catch (error) {
    const isStored = await kept.end(signal.aborted ? undefined : messageOf(error));
    if (!isStored && !signal.aborted) throw error;
  }
}
