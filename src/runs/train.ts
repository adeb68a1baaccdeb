/** Training, from a config to a stored run. The package, the app and the command line all come in here. */
import { InputError, messageOf, UnavailableError } from '../base/errors.ts';
import { PASSED_FUNCTION } from '../config/custom-rewards.ts';
import { ENVIRONMENT_REWARD } from '../config/turns.ts';
import { isPresetName, methodOf, PRESETS, type TrainConfig } from '../methods/registry.ts';
import type { CustomReward } from '../rewards/custom.ts';
import type { Environment, Tools } from '../rewards/sandbox/script.ts';
import type { Progress } from '../rl/events.ts';
import type { Metrics } from '../tasks/task.ts';
import { withFiles } from './config/files.ts';
import { presetLayer, type ConfigLayer } from './config/layers.ts';
import { checkTrainable, resolveConfig, type ResolvedConfig } from './config/resolve.ts';
import type { Host, Outcome, RunStore } from './host.ts';
import { checkChanges, isDamageTo, NEW_LENGTH } from './resume.ts';
import { Run, type RunEvent } from './run.ts';
import { PASSED_ROWS } from './splits.ts';

/** Any config keys, by the names in docs/config.md. */
export type ConfigValues = Partial<TrainConfig> | Readonly<Record<string, unknown>>;

export interface TrainOptions<Columns extends object = Readonly<Record<string, unknown>>> {
  /** A ready-made config, which `config` goes on top of. A resumed run has its own instead. */
  readonly preset?: string;
  readonly config?: ConfigValues;
  /** Rows, in place of `dataset_name`. Some are held out, unless there is an `evalDataset`. */
  readonly dataset?: readonly Columns[];
  readonly evalDataset?: readonly Columns[];
  /** They are all the run's rewards, with a weight of 1 each, unless `config` has `reward_funcs` or `reward_weights`. */
  readonly rewards?: Readonly<Record<string, CustomReward<Columns>>>;
  /** In place of the config's keys of these names. */
  readonly tools?: Tools<Columns>;
  readonly environment?: Environment<Columns>;
  /** A folder on Node, and a run's name in a browser. */
  readonly output: string;
  /** Goes on with the run that `output` holds, if it holds one. */
  readonly resume?: boolean;
  /** Stops the run with a checkpoint. The call then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
  /** Hears each line of `metrics.jsonl` but that of step 0, which has held-out scores only. */
  readonly onStep?: (metrics: Metrics & { readonly step: number }) => void | Promise<void>;
  readonly onProgress?: (progress: Progress) => void;
}

/** What the app and the command line need besides. */
export interface ClientOptions {
  /** Between the preset and `config`. */
  readonly layers?: readonly ConfigLayer[];
  /** To keep with the run, about a config that has been resolved already. */
  readonly notices?: readonly string[];
  /** `output`, already opened. */
  readonly store?: RunStore;
  /** The checkpoint to go on from, in place of the newest. Whatever is later goes. */
  readonly from?: number;
  /** Whether the run pauses at a hold. If not, it stops. */
  readonly waits?: boolean;
  /** Called before the first step, once every check has passed and the run is stored. */
  readonly onStart?: (run: Run) => void | Promise<void>;
  readonly onEvent?: (event: RunEvent, run: Run) => void | Promise<void>;
  /** Called when training has ended in any way, while the weights can still be read. */
  readonly onEnd?: (run: Run, error?: unknown) => void | Promise<void>;
}

export interface TrainResult {
  /** The weights that it ended with, for `generate`, `evaluate` and `exportModel`. */
  readonly model: string;
  readonly step: number;
  /** False if it stopped early, as it does to let the user review a round. */
  readonly isFinished: boolean;
  /** The last value of each metric that this call logged. */
  readonly metrics: Metrics;
}

/** The keys that stand for a program's rows and functions, so that the stored config says what they were. */
function passedLayer(
  { config = {}, dataset, evalDataset, rewards, tools, environment }: TrainOptions,
  saved: TrainConfig | undefined,
): ConfigLayer {
  const given: Readonly<Record<string, unknown>> = config;
  const names = Object.keys(rewards ?? {});
  const isNew = saved === undefined;
  const paid = environment || given.environment ? [...new Set([ENVIRONMENT_REWARD, ...names])] : names;
  const values = {
    ...(dataset && { dataset_name: PASSED_ROWS.dataset }),
    ...(evalDataset && { eval_dataset_name: PASSED_ROWS.evalDataset }),
    ...(tools && { tools: PASSED_FUNCTION }),
    ...(environment && { environment: PASSED_FUNCTION }),
    ...(names.length > 0 && {
      custom_rewards: {
        ...((given.custom_rewards ?? saved?.custom_rewards) as object),
        ...Object.fromEntries(names.map((name) => [name, PASSED_FUNCTION])),
      },
      ...(isNew &&
        given.reward_funcs === undefined && {
          reward_funcs: paid,
          reward_weights: given.reward_weights ?? paid.map(() => 1),
        }),
    }),
  };
  return { source: 'train()', values };
}

async function readConfig(host: Host, store: RunStore, options: TrainOptions & ClientOptions): Promise<ResolvedConfig> {
  const { preset, config: values, layers = [], rewards = {} } = options;
  const { saved } = store;
  if (preset !== undefined && !isPresetName(preset)) {
    throw new InputError(`There is no preset ${JSON.stringify(preset)}. There are ${Object.keys(PRESETS).join(', ')}.`);
  }
  if (preset && saved) host.log(`${store.name} goes on with its own config, so the preset is not read.`);
  const caveat = preset && !saved && PRESETS[preset].caveat;
  if (caveat) host.log(caveat);
  const all = [
    // A key that is left out stays as the run began, whatever its default or its preset has become.
    ...(saved ? [{ source: store.name, values: saved.config }] : preset ? [presetLayer(preset)] : []),
    ...layers,
    ...(values ? [{ source: 'config', values, isWritten: true }] : []),
    passedLayer(options, saved?.config),
  ];
  const { config, notices } = resolveConfig(all);
  notices.forEach(host.log);
  checkTrainable(config, all[0].source);
  const { kind, title } = methodOf(config);
  const lack = !saved && methodOf(config).lack?.(config);
  if (lack) throw new InputError(lack);
  const passed = (['dataset', 'evalDataset', 'rewards'] as const).find((option) => options[option] !== undefined);
  if (kind && passed) throw new InputError(`${title} takes no ${passed}. It reads the table that dataset_name names.`);
  const unlisted = Object.keys(rewards).find((name) => !config.reward_funcs.includes(name));
  if (unlisted) {
    const advice = saved ? `This run began with ${config.reward_funcs.join(', ')}.` : 'Add it there, or leave it out.';
    throw new InputError(`rewards has ${unlisted}, which reward_funcs does not list. ${advice}`);
  }
  return { config: host.openPath ? await withFiles(config, host.openPath) : config, notices };
}

/** The step of the checkpoint to go on from, if there is one. */
async function resumePoint(
  host: Host,
  store: RunStore,
  { config, facts, isFinished }: NonNullable<RunStore['saved']>,
): Promise<number | undefined> {
  const step = (await store.checkpoints()).at(-1)?.step;
  const lastStep = facts?.total_steps ?? (config.save_strategy === 'no' ? undefined : step);
  if (isFinished && (step === undefined || step !== lastStep)) {
    throw new InputError(`${store.name}: this run finished with no checkpoint of its last step, so it cannot go on.`);
  }
  host.log(
    step === undefined
      ? `${store.name} has no checkpoint, so the run starts again.`
      : `Resuming from ${store.modelName(step)}.`,
  );
  return step;
}

/** The keys that the user has changed by editing the method's files in the run's folder. */
async function editsIn(host: Host, store: RunStore, config: TrainConfig): Promise<Partial<TrainConfig> | undefined> {
  const { files = {}, fileKeys = {} } = methodOf(config);
  let edits: Partial<TrainConfig> | undefined;
  for (const [name, { key }] of Object.entries(store.saved ? files : {})) {
    const file = key && (await store.editedFile?.(name));
    if (!file) continue;
    edits = { ...edits, [key]: await fileKeys[key](file) };
    host.log(`${file.name} has been edited, and holds from the next batch.`);
  }
  return edits;
}

/** Undefined if the stored run has finished, and is to be no longer. */
async function start(host: Host, store: RunStore, options: TrainOptions & ClientOptions): Promise<Run | undefined> {
  const { saved } = store;
  const { config: given, notices } = await readConfig(host, store, options);
  const { config, paths } = store.locate?.(given) ?? { config: given, paths: given };
  const changes = saved && checkChanges(store.name, saved.config, config, saved.facts?.error !== undefined);
  const isLonger = changes?.lengthChanged ?? false;
  if (saved?.isFinished && !isLonger && options.from === undefined) return undefined;
  if (options.resume && !saved) host.log(`${store.name} holds no run, so a new one starts.`);
  const from = options.from ?? (saved && (await resumePoint(host, store, saved)));
  const news = [
    ...(isLonger ? [NEW_LENGTH] : []),
    ...(changes?.mended ?? []).map((name) => `After step ${from ?? 0}, ${name} has other code.`),
  ];
  news.forEach(host.log);
  const edits = await editsIn(host, store, config);

  const { dataset, evalDataset, rewards, tools, environment } = options;
  const request = { store, config, paths, from, dataset, evalDataset, rewards, tools, environment };
  const run = await Run.open(host, request, [...(options.notices ?? []), ...notices, ...news]).catch(
    async (error: unknown) => {
      if (from === undefined || !isDamageTo(store.modelName(from), error)) throw error;
      throw new InputError(`${error.message}\n${await store.wayBack(from)}`);
    },
  );
  try {
    options.signal?.throwIfAborted();
    await store.claim(run.config, run.recorder.facts);
    await run.begin(edits);
    return run;
  } catch (error) {
    await run.dispose();
    throw error;
  }
}

async function drive(
  run: Run,
  options: TrainOptions & ClientOptions,
  metrics: Metrics,
  log: Host['log'],
): Promise<'finished' | 'stopped'> {
  const { signal, waits, onStep, onEvent = (event) => void ('text' in event && log(event.text)) } = options;
  const stop = (): void => run.stop();
  let fault: Error | undefined;
  signal?.addEventListener('abort', stop);
  try {
    await options.onStart?.(run);
    if (signal?.aborted) stop();
    const outcome = await run.train(async (event) => {
      if (event.type === 'hold') {
        // Where a question ended the process, resuming is the answer.
        if (!waits && event.isRepeat) return;
        if (waits) run.pause();
        else run.stop();
        if (!waits && event.cause === 'fault') fault = new UnavailableError(event.text);
      }
      await onEvent(event, run);
      if (event.type !== 'step') return;
      Object.assign(metrics, event.metrics);
      if (event.step > 0) await onStep?.({ step: event.step, ...event.metrics });
    });
    if (fault && !options.onEvent) throw fault;
    return outcome;
  } finally {
    signal?.removeEventListener('abort', stop);
  }
}

export async function train(given: Host, asked: TrainOptions & ClientOptions): Promise<TrainResult> {
  // A fault in a program's listener stops the run as an abort does, so that it does not cost the steps so far.
  const listeners = new AbortController();
  const guarded =
    <News>(listener?: (news: News) => void | Promise<void>) =>
    async (news: News): Promise<void> => {
      try {
        await listener?.(news);
      } catch (error) {
        listeners.abort(error);
      }
    };
  const signal = AbortSignal.any([listeners.signal, ...(asked.signal ? [asked.signal] : [])]);
  const options = { ...asked, signal, onStep: guarded(asked.onStep) };
  const { output, resume = false } = options;
  signal.throwIfAborted();
  let run: Run | undefined;
  const log = (text: string): void => void guarded(given.log)(text);
  const onProgress = (progress: Progress): void => {
    // Until a run has begun there is nothing to save.
    if (!run) signal.throwIfAborted();
    given.onProgress(progress);
    void guarded(asked.onProgress)(progress);
  };
  const store = options.store ?? (await given.openStore(output, resume));
  const metrics: Metrics = {};
  try {
    run = await start({ ...given, log, onProgress }, store, options);
  } finally {
    if (!run) await store.release();
  }
  if (!run) {
    given.log(`${store.name}: this run has finished. To make it longer, raise max_steps.`);
    return { model: store.modelName('final'), step: store.saved?.facts?.total_steps ?? 0, isFinished: true, metrics };
  }

  let [outcome, failure]: [Outcome, unknown] = ['failed', undefined];
  try {
    outcome = await drive(run, options, metrics, log);
  } catch (error) {
    throw (failure = error);
  } finally {
    await options.onEnd?.(run, failure);
    await run.dispose();
    const fault = run.fault ?? (failure === undefined ? undefined : messageOf(failure));
    // As far as a full disk allows.
    if (fault !== undefined)
      await store.describe(run.config, { ...run.recorder.facts, error: fault }).catch(() => undefined);
    await store.release(fault === undefined ? outcome : 'failed', fault);
  }
  const isFinished = outcome === 'finished';
  (isFinished ? listeners.signal : signal).throwIfAborted();
  const { step } = run.training;
  return { model: store.modelName(isFinished ? 'final' : step), step, isFinished, metrics };
}
