/** The usual kind of run: a language model, a task and its rewards. The cheap checks come first, so a bad setting costs no download. */
import { rulesOf } from '../data/keys.ts';
import type { ResolvedSplits } from '../data/resolve.ts';
import { dataNeeds, keepsReference, methodOf, taskFor, type TrainConfig } from '../methods/registry.ts';
import type { Training, TrainingInputs } from '../methods/training.ts';
import { openModel, readArchitecture } from '../model/pretrained.ts';
import type { Architecture, PretrainedModel } from '../model/types.ts';
import { budgetOn } from '../model/engine/budget.ts';
import type { OpenModel } from '../rewards/judge/reader.ts';
import type { RewardInputs } from '../rewards/reward.ts';
import type { PassedScripts } from '../rewards/sandbox/script.ts';
import type { Rubric } from '../rewards/score.ts';
import type { ScoredGroup } from '../rl/events.ts';
import type { Hooks } from '../rl/hooks.ts';
import { setUp, type SetUp } from '../rl/set-up.ts';
import { Trainer } from '../rl/trainer.ts';
import { knownModel } from './estimate/known-models.ts';
import { checkModelFits, memoryVerdict, narrowWaveNotice } from './estimate/memory.ts';
import { resumeFiles, weightFiles } from './folder/checkpoint.ts';
import { dataDigest, dataRecord } from './folder/data-digest.ts';
import type { RunFacts } from './folder/run-file.ts';
import { shownGroup, type ShownGroup } from './folder/shown.ts';
import type { TrainedWith } from './folder/trained-with.ts';
import type { Host } from './host.ts';
import { openNamedModel } from './open-model.ts';
import { checkSameData } from './resume.ts';
import { openRewards, type PassedRewards } from './rewards.ts';
import { openSplits, type PassedRows } from './splits.ts';
import { baseVersion, startingModel, type Origin } from './starting-model.ts';
import { withTurns } from './turns.ts';

/** What a program may pass in place of files. */
export interface Passed extends PassedRows, PassedScripts {
  readonly rewards?: PassedRewards;
}

export interface LanguageModelInputs extends Passed {
  /** The config, with its paths as they can be opened from here. */
  readonly paths: TrainConfig;
  /** Of a run that goes on from a checkpoint. */
  readonly earlier?: RunFacts;
}

export interface LanguageModelTraining extends Training {
  readonly facts: Training['facts'] & Partial<RunFacts>;
  /** What goes with the weights, besides the config. */
  trainedWith?(): Promise<Omit<TrainedWith, 'config' | 'step'>>;
  readonly show?: (group: ScoredGroup) => ShownGroup;
}

/** The method's task, the rewards that the config lists and the method's hooks, each made without knowing the others. */
export async function assemble(
  config: TrainConfig,
  inputs: Omit<RewardInputs, 'task'> & Pick<Host, 'startReward'>,
  passed: Passed = {},
): Promise<Rubric & { hooks: Hooks }> {
  const { data, tokenizer } = inputs;
  const unprepared = taskFor(config);
  const prepared = (await unprepared.prepare?.(data, tokenizer)) ?? unprepared;
  const task = await withTurns(prepared, config, { ...inputs, toolFormat: tokenizer.toolFormat, passed });
  const listed = await openRewards(config, { ...inputs, task }, passed.rewards);
  const hooks = (await methodOf(config).hooks?.(config, { ...inputs, task })) ?? {};
  const rewards = { ...hooks.rewards, ...listed };
  return { config, task, rewards, hooks };
}

/** All that comes before the first step. */
export async function setUpLanguageModel(
  config: TrainConfig,
  host: Host & TrainingInputs,
  { paths, earlier, ...passed }: LanguageModelInputs,
): Promise<{ run: SetUp; model: PretrainedModel; data: ResolvedSplits; facts: LanguageModelTraining['facts'] }> {
  const { checkpoint, gate, log, onProgress } = host;
  const known = knownModel(paths.model_name_or_path);
  const checkFits = async (architecture: Architecture): Promise<void> => {
    if (host.openPolicy || memoryVerdict(config, architecture).fits) return checkModelFits(config, architecture);
    const bytes = await budgetOn(await host.requestGpu(), config.gpu_memory_gib, architecture);
    checkModelFits({ ...config, gpu_memory_gib: bytes / 2 ** 30 }, architecture);
  };
  if (known) await checkFits(known.architecture);

  onProgress({ phase: 'opening the model' });
  const origin: Origin = checkpoint
    ? { resumed: { facts: earlier, checkpoint } }
    : { forked: paths.init_weights_from ? await host.resolveModel(paths.init_weights_from) : undefined };
  const { revision, stored } = await baseVersion(config, origin);
  const files = await host.resolveModel(paths.model_name_or_path, revision, stored);
  const seesImages = (await readArchitecture(files)).vision !== undefined;

  onProgress({ phase: 'reading the data' });
  const data = await openSplits(host, { ...paths, seesImages, ...dataNeeds(config) }, rulesOf(earlier), passed);
  const digest = await dataDigest(data, config);
  checkSameData(data.train.name, earlier, digest);
  log(`Data: ${data.train.name}, ${data.train.size} rows to train on and ${data.heldOut.size} held out.`);

  const base = await openModel(files, async (architecture) => {
    await checkFits(architecture);
    const gpu = host.openPolicy ? undefined : await host.requestGpu();
    if (gpu?.kind === 'cpu') checkModelFits(config, architecture, gpu.addressableBytes);
  });
  onProgress({ phase: 'checking the weights' });
  const { model, facts: baseFacts, ...weights } = await startingModel(config, base, origin);
  const { tokenizer } = model;
  // The base model may be its own judge, as it was when the run began.
  const openJudge: OpenModel = (name, options) =>
    name === config.model_name_or_path
      ? openNamedModel(paths.model_name_or_path, host.resolveModel, {
          ...options,
          revision: base.commit ?? revision,
          stored,
        })
      : host.openModel(name, options);
  const parts = await assemble(config, { ...host, openModel: openJudge, data, tokenizer }, passed);
  const run = await setUp({ ...host, ...parts, ...weights, model, data, keepsReference: keepsReference(config) }, gate);
  if (run.plan) {
    log(
      `Model: ${config.model_name_or_path}, in ${Math.ceil(run.plan.bytes / 1e6).toLocaleString('en')} MB of memory.`,
    );
    if (!(await host.requestGpu()).adapter.software) log(`kernel_variants: ${run.engine?.variants}`);
  }

  const rows = { train_rows: data.train.size, held_out_rows: data.heldOut.size };
  const narrow = run.plan && narrowWaveNotice(config, model.architecture, run.plan);
  const noticed = narrow ? { ...run, notices: [...run.notices, narrow] } : run;
  return { run: noticed, model, data, facts: { data_sha256: digest, data_rules: data.rules, ...baseFacts, ...rows } };
}

export async function openLanguageModel(
  config: TrainConfig,
  host: Host & TrainingInputs,
  inputs: LanguageModelInputs,
): Promise<LanguageModelTraining> {
  const { run, model, data, facts } = await setUpLanguageModel(config, host, inputs);
  const { task, hooks, policy, schedule } = run;
  const trainer = new Trainer(run, host.gate);
  const rest: Omit<LanguageModelTraining, keyof Trainer> = {
    totalSteps: schedule.totalSteps,
    stepsPerEpoch: schedule.stepsPerEpoch,
    start: run.resumed,
    facts,
    modelFiles: async () => weightFiles(model, await policy.trainedWeights()),
    async checkpointFiles() {
      const snapshot = await trainer.snapshot();
      return [...(await weightFiles(model, snapshot.weights)), ...resumeFiles(snapshot)];
    },
    trainedWith: async () => ({ systemPrompt: task.systemPrompt, labels: task.labels, data: await dataRecord(data) }),
    show: (group) =>
      shownGroup(group, { tokenizer: model.tokenizer, describe: task.describe, messages: (row) => task.messages(row) }),
    adjust: (changes) => hooks.adjust?.(changes),
    settings: () => hooks.settings?.() ?? {},
  };
  // The trainer itself has the step, the events and all else that changes.
  return Object.assign(trainer, rest);
}
