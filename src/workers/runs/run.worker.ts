/** One run, from the Train button to its last export. It waits only for the GPU, so a hidden tab keeps going. */
import { InputError, messageOf } from '../../base/errors.ts';
import { bytesOfFiles, folderFromBytes } from '../../model/in-memory.ts';
import { exportFiles } from '../../runs/export/export.ts';
import type { Host } from '../../runs/host.ts';
import type { Run, RunEvent } from '../../runs/run.ts';
import { train } from '../../runs/train.ts';
import { resolveDraft } from '../config/draft.ts';
import { lazyDatabase } from '../database.ts';
import { browserHost } from '../host.ts';
import { serve } from '../serve.ts';
import { weightsZip } from './downloads.ts';
import { Pace } from './pace.ts';
import type { JudgeKeys, LoadedRun, RunRequest, RunUpdate, RunWorker, Steered } from './protocol.ts';
import { newRunStore, storedRunStore, type BrowserStore } from './store.ts';
import { infoOf } from './stored.ts';

/** A browser does not freeze a hidden tab that holds a Web Lock. Shared, so that other tabs can train too. */
const TRAINING_LOCK = 'rollout-studio:training';

/** A browser that allows no storage allows no locks either. */
async function unfrozen<Result>(work: () => Promise<Result>): Promise<Result> {
  const refused = await navigator.locks.query().then(
    () => false,
    () => true,
  );
  return refused ? work() : navigator.locks.request(TRAINING_LOCK, { mode: 'shared' }, work);
}

const pace = new Pace();
let host: Host;
let store: BrowserStore;
let run: Run;
let judgeKeys: JudgeKeys = {};
/** The page's reason to count the run as failed. */
let fault: string | undefined;
/** The weights as training left them, kept on the CPU so that the GPU can be given back. */
let lastWeights: ReturnType<Run['capture']> | undefined;
let begin: () => void;
let ended: Promise<void>;

function steered(): Steered {
  const { config, training, recorder } = run;
  const info = infoOf({ title: store.name, folder: store.folder, config, facts: recorder.facts, step: training.step });
  return { info, settings: training.settings?.() };
}

async function updateOf(event: RunEvent): Promise<RunUpdate> {
  switch (event.type) {
    case 'rewound':
      return { type: 'rewound', history: await store.history() };
    case 'warm-up':
      return { type: 'warm-up', step: event.step, metrics: { loss: event.loss, grad_norm: event.gradNorm } };
    case 'step': {
      const { step, metrics, groups, evaluation, tokensPerSecond } = event;
      const secondsLeft = pace.step(run.training.totalSteps - step);
      return { type: 'step', step, metrics, groups: run.shown(groups), evaluation, tokensPerSecond, secondsLeft };
    }
    default:
      if (event.type === 'hold') pace.pause();
      return event;
  }
}

/** Rejects only if the run never starts. */
async function trainRequested(
  request: RunRequest,
  send: (update: RunUpdate) => void,
  onReady: (run: LoadedRun) => void,
): Promise<void> {
  const database = lazyDatabase();
  const draft = 'draft' in request ? resolveDraft(request.draft) : undefined;
  const queued = 'queued' in request ? request.queued : undefined;
  const fresh = draft ?? queued;
  const resume = 'resume' in request ? request.resume : undefined;
  store = fresh
    ? newRunStore(database, fresh.name, fresh.title, queued?.id)
    : await storedRunStore(database, resume!.id);
  let unsaved = false;
  const outcome = await train(host, {
    output: store.name,
    store,
    layers: [{ source: fresh ? 'The config' : 'Resume', values: fresh?.config ?? resume?.changes ?? {} }],
    notices: draft?.notices,
    from: resume?.step,
    waits: true,
    async onStart(started) {
      run = started;
      const begun = new Promise<void>((resolve) => (begin = resolve));
      onReady({ ...(await store.history()), id: store.id, ...steered(), status: 'training' });
      await begun;
    },
    onEvent: async (event) => send(await updateOf(event)),
    async onEnd(_, error) {
      if (error !== undefined) fault ??= messageOf(error);
      unsaved = await (lastWeights = run.capture()).then(
        ({ step }) => store.id < 0 || (fault !== undefined && !run.recorder.hasSaved(step)),
        // They went down with the device.
        () => false,
      );
    },
  }).then(
    ({ isFinished }) => {
      if (!run) throw new InputError(`${store.name}: this run has finished. To go on, give it more steps.`);
      return isFinished ? 'finished' : 'stopped';
    },
    (error: unknown) => {
      if (!run) throw error;
      return 'failed' as const;
    },
  );
  send({ type: 'ended', outcome: fault === undefined ? outcome : 'failed', error: fault, unsaved });
}

serve<RunWorker>({
  prepare: (request, send, mayRun) =>
    new Promise((resolve, reject) => {
      judgeKeys = request.judgeKeys ?? {};
      host = browserHost({
        ...request,
        mayRun,
        judgeKey: (address) => judgeKeys[address],
        onActivity: (activity) => send({ type: 'activity', ...activity, gpuBytes: run?.gpuBytes }),
      });
      ended = unfrozen(() => trainRequested(request, send, resolve)).catch(reject);
    }),
  train() {
    begin();
    return ended;
  },
  pause() {
    pace.pause();
    run.pause();
  },
  resume(keys = judgeKeys) {
    judgeKeys = keys;
    pace.resume();
    run.resume();
  },
  stop(reason) {
    fault ??= reason;
    run.stop(reason);
  },
  adjust(changes) {
    run.adjust(changes);
    return steered();
  },
  async export(format, onProgress, dtype) {
    const { step, files: captured } = await (lastWeights ?? run.capture());
    const model = store.modelName(step);
    const weights = folderFromBytes(await bytesOfFiles(captured), model);
    const notes: string[] = [];
    const files = await exportFiles(
      { ...host, log: (text) => notes.push(text) },
      { model, format, dtype, files: weights },
    );
    const metrics = store.metricsLines();
    return weightsZip({ folder: store.folder, config: run.config, step, format, files, notes, metrics }, onProgress);
  },
});
