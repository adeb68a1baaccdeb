/** `rollout train`. Every input is checked before the run's folder is touched. */
import { existsSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputError } from '../../base/errors.ts';
import { checkTrainable, resolveConfig } from '../../config/resolve.ts';
import type { TrainConfig } from '../../config/schema.ts';
import { refuseUnlessFits } from '../../estimate/switch.ts';
import { variantsText } from '../../gpu/tuning.ts';
import { caseText } from '../../methods/cases.ts';
import { createMethod, describerFor } from '../../methods/registry.ts';
import { openModel, readArchitecture } from '../../model/pretrained.ts';
import { weightsHash } from '../../model/weights-hash.ts';
import { finalFiles, readCheckpoint } from '../../run-folder/checkpoint.ts';
import { dataDigest } from '../../run-folder/data-digest.ts';
import { readInitialWeights } from '../../run-folder/fork.ts';
import { CONFIG_FILE, METHOD_FILES, PRINCIPLES_FILE } from '../../run-folder/logs.ts';
import { Recorder, SaveError, type Subject } from '../../run-folder/recorder.ts';
import { checkSameBase, checkSameData } from '../../run-folder/resume.ts';
import { sampleOf } from '../../run-folder/samples.ts';
import { SavedRun } from '../../run-folder/saved-run.ts';
import { configLayers, type ConfigOptions } from '../config-options.ts';
import { loadSplits } from '../datasets.ts';
import { diskStore, loggedMetrics } from '../disk-store.ts';
import { folderFiles, removeFolder, writeFolder } from '../folder.ts';
import { namedGpu } from '../gpu.ts';
import { sightAids } from '../images.ts';
import { interludeReport } from '../interlude-report.ts';
import { Interrupt } from '../interrupt.ts';
import { modelFiles, openNamed } from '../models.ts';
import { editedPrinciples, officerKeys, withPrinciplesFile } from '../principles.ts';
import { resumePoint, withNewPlaces } from '../resume.ts';
import { rewardStarter, withRewardFiles, type RewardOptions } from '../rewards.ts';
import { located, RunFolder } from '../run-folder.ts';
import { diagnosisReporter, stepReport, threeDigits } from '../step-report.ts';
import { megabytes, printResult, say, showProgress } from '../terminal.ts';

export interface TrainOptions extends ConfigOptions, RewardOptions {
  readonly output: string;
  readonly resume?: boolean;
}

const KEYS_ADVICE = "Nothing was scored in its place. A judge's key is read from JUDGE_API_KEY.";

async function refuseUsedFolder(folder: RunFolder, more: readonly string[] = []): Promise<void> {
  const found = await folder.firstRunFile(more);
  if (found === undefined) return;
  if (!folder.isOurs) {
    throw new InputError(
      `${folder.path}: a run would write over ${found}, which rollout train did not write. Choose another --output.`,
    );
  }
  throw new InputError(
    `${folder.path}: the folder already holds a run (it has ${found}). Add --resume to go on with it, or choose another --output.`,
  );
}

async function readConfig(options: TrainOptions, savedConfigPath?: string): Promise<TrainConfig> {
  const layers = await configLayers(
    options.preset ? options : { ...options, config: options.config ?? savedConfigPath },
  );
  const { config, notices } = resolveConfig(layers);
  notices.forEach(say);
  checkTrainable(config, layers[0].source);
  return withPrinciplesFile(await withRewardFiles(config));
}

export async function train(options: TrainOptions): Promise<void> {
  const folder = new RunFolder(options.output);
  const saved = options.resume && folder.isOurs ? await folder.read() : undefined;
  if (!saved) await refuseUsedFolder(folder);
  const given = await readConfig(options, saved && join(folder.path, CONFIG_FILE));
  const config = saved ? withNewPlaces(saved.config, given) : given;
  if (options.resume && !saved) say(`${folder.path} holds no run, so a new one starts.`);
  const start = saved ? await resumePoint(folder, saved, config) : 'start';
  if (start === 'finished') {
    say(`${folder.path}: this run has finished. To make it longer, add --set max_steps=N.`);
    return printResult(folder.finalPath);
  }

  const paths = located({ config, facts: saved?.facts });
  const earlier = start === 'start' ? undefined : saved?.facts;
  if (!existsSync(paths.model_name_or_path)) refuseUnlessFits(config);
  const files = modelFiles(paths.model_name_or_path, config.model_revision);
  const seesImages = (await readArchitecture(files)).vision !== undefined;
  const edited = saved && (await editedPrinciples(folder));
  const data = await loadSplits({ ...(saved ? paths : config), seesImages });
  const digest = await dataDigest(data);
  checkSameData(data.train.name, earlier, digest);
  say(`Data: ${data.train.name}, ${data.train.size} rows to train on and ${data.heldOut.size} held out.`);

  const model = await openModel(files, (architecture) => refuseUnlessFits(config, architecture));
  const hash = await weightsHash(model.weights);
  checkSameBase(model.files.name, earlier, hash);
  const resumeFrom =
    start === 'start' ? undefined : await readCheckpoint(folderFiles(folder.checkpointPath(start)), model);
  const initialWeights =
    paths.init_weights_from && !resumeFrom
      ? await readInitialWeights(modelFiles(paths.init_weights_from), model, config)
      : undefined;
  const { tokenizer } = model;
  const method = await createMethod(config, {
    data,
    tokenizer,
    startReward: rewardStarter(options),
    openModel: (name, opening) =>
      name === config.model_name_or_path
        ? openNamed(paths.model_name_or_path, { ...opening, revision: config.model_revision })
        : openNamed(name, opening),
    judgeKey: officerKeys(config),
  });

  const subject = { config, model, method };
  const run = await SavedRun.create(
    {
      ...subject,
      data,
      initialWeights,
      sightAids: sightAids(),
      requestGpu: namedGpu,
      onProgress: ({ phase, done, total }) => showProgress(`${phase}: ${done}/${total}`),
    },
    resumeFrom,
  );
  try {
    say(`Model: ${config.model_name_or_path}, in ${megabytes(run.training.plan.bytes)} of GPU memory.`);
    if (!run.gpu.adapter.software) say(`kernel_variants: ${variantsText(run.gpu)}`);
    // Loading a model takes long enough for another run to have started here.
    if (!saved) await refuseUsedFolder(folder, method.rounds && METHOD_FILES);
    const facts = {
      working_directory: process.cwd(),
      notices: [],
      ...saved?.facts,
      data_sha256: digest,
      base_model_hash: hash,
      total_steps: run.training.totalSteps,
      train_rows: data.train.size,
      held_out_rows: data.heldOut.size,
    };
    const readers = { tokenizer, describe: describerFor(config) };
    const recorder = new Recorder(diskStore(folder), subject, facts, {
      casesOf: (groups) => sampleOf(groups, (group) => caseText(group, readers)),
    });
    if (edited) {
      method.adjust?.({ evo_principles: edited });
      say(`${join(folder.path, PRINCIPLES_FILE)} has been edited, and holds from the next batch.`);
    }
    await recorder.begin(run.training, resumeFrom);
    await runInto(folder, run, recorder, subject);
  } finally {
    run.dispose();
  }
}

/** The temporary folder is often on another disk. */
async function rescueWeights(run: SavedRun, { model, config, method }: Subject): Promise<void> {
  const trained = await run.weights();
  const folder = await mkdtemp(join(tmpdir(), `rollout-step-${trained.step}-`));
  await writeFolder(folder, await finalFiles(model, config, trained, method.briefing)).then(
    () => say(`The weights of step ${trained.step} were written to ${folder} instead.`),
    () => removeFolder(folder),
  );
}

async function runInto(folder: RunFolder, run: SavedRun, recorder: Recorder, subject: Subject): Promise<void> {
  const { config } = subject;
  const { totalSteps } = run.training;
  const patient = { config, totalSteps, heldOutRows: recorder.facts.held_out_rows ?? 0 };
  let diagnose = diagnosisReporter(patient, await loggedMetrics(folder));
  const interrupt = new Interrupt();
  let exitCode: number | undefined;
  const training = run.train(recorder, async (event) => {
    if (event.type === 'notice') return say(event.text);
    if (event.type === 'interlude') return interludeReport(event).forEach(say);
    if (event.type === 'hold') {
      const advice = `Read ${join(folder.path, PRINCIPLES_FILE)}, and edit it if you wish.`;
      say(`${event.text}\n${event.cause === 'fault' ? KEYS_ADVICE : advice}`);
      exitCode = Number(event.cause === 'fault');
      return run.stop();
    }
    if (event.type === 'rewound') return void (diagnose = diagnosisReporter(patient, await loggedMetrics(folder)));
    interrupt.hold();
    if (event.type === 'step') [...stepReport(event, totalSteps), ...diagnose(event)].forEach(say);
    else say(`warm-up ${event.step}/${config.sft_steps}  loss ${threeDigits(event.loss)}`);
    if (interrupt.exitCode !== undefined) run.stop();
  });
  const outcome = await training.catch(async (error: unknown) => {
    if (error instanceof SaveError) await rescueWeights(run, subject).catch(() => undefined);
    throw error;
  });
  if (outcome === 'finished') return printResult(folder.finalPath);
  process.exitCode = interrupt.exitCode ?? exitCode;
  const place = run.training.isWarmingUp ? 'in the warm-up' : `after step ${run.training.step}`;
  say(`Stopped ${place}. To go on: rollout train --output ${folder.path} --resume`);
  printResult(folder.checkpointPath(run.training.step));
}
