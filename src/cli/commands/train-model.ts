/** `rollout train`, for a language model. */
import { existsSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { LoggedStep } from '../../base/metric-log.ts';
import type { TrainConfig } from '../../config/keys.ts';
import { rulesOf } from '../../data/keys.ts';
import { variantsText } from '../../gpu/tuning.ts';
import { createMethod, describerFor } from '../../methods/registry.ts';
import { openModel, readArchitecture } from '../../model/pretrained.ts';
import { refuseUnlessFits } from '../../runs/estimate/switch.ts';
import { dataDigest } from '../../runs/folder/data-digest.ts';
import { METRICS_FILE, PRINCIPLES_FILE } from '../../runs/folder/logs.ts';
import { sampleOf } from '../../runs/folder/samples.ts';
import { caseText } from '../../runs/folder/shown.ts';
import { Recorder, SaveError } from '../../runs/recorder.ts';
import { checkSameData, logEndsAt, startingPointOf } from '../../runs/resume.ts';
import { SavedRun } from '../../runs/run.ts';
import { baseVersion, startingModel, type Origin } from '../../runs/starting-model.ts';
import { loadSplits } from '../datasets.ts';
import { diskStore, loggedMetrics } from '../disk-store.ts';
import { folderFiles, removeFolder, writeFolder } from '../folder.ts';
import { namedGpu } from '../gpu.ts';
import { sightAids } from '../images.ts';
import { interludeReport } from '../interlude-report.ts';
import { Interrupt } from '../interrupt.ts';
import { judgeKey, withKeysAdvice } from '../judge-key.ts';
import { modelFiles, openNamed } from '../models.ts';
import { editedPrinciples } from '../principles.ts';
import { rewardStarter, type RewardOptions } from '../rewards.ts';
import { located, type Opening, type RunFolder } from '../run-folder.ts';
import { diagnosisReporter, stepReport, threeDigits } from '../step-report.ts';
import { megabytes, printResult, say, showProgress } from '../terminal.ts';

export async function trainModel(
  { folder, config, saved, from, beforeWriting }: Opening,
  rewards: RewardOptions,
): Promise<void> {
  const paths = located({ config, facts: saved?.facts });
  const earlier = from === undefined ? undefined : saved?.facts;
  if (!existsSync(paths.model_name_or_path)) refuseUnlessFits(config);
  const origin: Origin =
    from === undefined
      ? { forked: paths.init_weights_from ? modelFiles(paths.init_weights_from) : undefined }
      : { resumed: { facts: earlier, checkpoint: folderFiles(folder.checkpointPath(from)) } };
  const { revision, stored } = await baseVersion(config, origin);
  const files = modelFiles(paths.model_name_or_path, revision, stored);
  const seesImages = (await readArchitecture(files)).vision !== undefined;
  const edited = saved && (await editedPrinciples(folder));
  const data = await loadSplits({ ...(saved ? paths : config), seesImages }, rulesOf(earlier));
  const digest = await dataDigest(data);
  checkSameData(data.train.name, earlier, digest);
  say(`Data: ${data.train.name}, ${data.train.size} rows to train on and ${data.heldOut.size} held out.`);

  const base = await openModel(files, (architecture) => refuseUnlessFits(config, architecture));
  const { model, resumeFrom, initialWeights, facts: baseFacts } = await startingModel(config, base, origin);
  const { tokenizer } = model;
  const method = await createMethod(config, {
    data,
    tokenizer,
    startReward: rewardStarter(rewards),
    openModel: (name, opening) =>
      name === config.model_name_or_path
        ? openNamed(paths.model_name_or_path, { ...opening, revision: base.commit ?? revision, stored })
        : openNamed(name, { ...opening, stored }),
    judgeKey,
  });

  const run = await SavedRun.create(
    {
      config,
      model,
      method,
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
    await beforeWriting();
    const facts = {
      working_directory: process.cwd(),
      notices: [],
      ...saved?.facts,
      data_sha256: digest,
      data_rules: data.rules,
      ...baseFacts,
      total_steps: run.training.totalSteps,
      train_rows: data.train.size,
      held_out_rows: data.heldOut.size,
    };
    const readers = { tokenizer, describe: describerFor(config) };
    const recorder = new Recorder(diskStore(folder), run.config, facts, {
      casesOf: (groups) => sampleOf(groups, (group) => caseText(group, readers)),
    });
    if (edited) {
      method.adjust?.({ evo_principles: edited });
      say(`${join(folder.path, PRINCIPLES_FILE)} has been edited, and holds from the next batch.`);
    }
    const start = startingPointOf(resumeFrom);
    const logged = await loggedMetrics(folder, logEndsAt(start)[METRICS_FILE]);
    await recorder.begin(run, start);
    await runInto(folder, run, recorder, config, logged);
  } finally {
    run.dispose();
  }
}

/** The temporary folder is often on another disk. */
async function rescueWeights(run: SavedRun): Promise<void> {
  const files = await run.finalFiles();
  const folder = await mkdtemp(join(tmpdir(), `rollout-step-${run.step}-`));
  await writeFolder(folder, files).then(
    () => say(`The weights of step ${run.step} were written to ${folder} instead.`),
    () => removeFolder(folder),
  );
}

async function runInto(
  folder: RunFolder,
  run: SavedRun,
  recorder: Recorder,
  config: TrainConfig,
  logged: readonly LoggedStep[],
): Promise<void> {
  const { totalSteps } = run.training;
  const patient = { config, totalSteps, heldOutRows: recorder.facts.held_out_rows ?? 0 };
  let diagnose = diagnosisReporter(patient, logged);
  const interrupt = new Interrupt(run);
  let exitCode: number | undefined;
  const training = run.train(recorder, async (event) => {
    if (event.type === 'notice') return say(event.text);
    if (event.type === 'interlude') return interludeReport(event).forEach(say);
    if (event.type === 'hold') {
      // Here a review ends the process, so --resume is the answer.
      if (event.isRepeat) return;
      const advice = `Read ${join(folder.path, PRINCIPLES_FILE)}, and edit it if you wish.`;
      say(`${withKeysAdvice(event.text)}\n${event.cause === 'fault' ? 'Nothing was scored in its place.' : advice}`);
      exitCode = Number(event.cause === 'fault');
      return run.stop();
    }
    if (event.type === 'rewound') return void (diagnose = diagnosisReporter(patient, await loggedMetrics(folder)));
    interrupt.afterStep();
    if (event.type === 'step') [...stepReport(event, totalSteps), ...diagnose(event)].forEach(say);
    else say(`warm-up ${event.step}/${config.sft_steps}  loss ${threeDigits(event.loss)}`);
  });
  const outcome = await training.catch(async (error: unknown) => {
    if (error instanceof SaveError) await rescueWeights(run).catch(() => undefined);
    throw error;
  });
  if (outcome === 'finished') return printResult(folder.finalPath);
  process.exitCode = interrupt.exitCode ?? exitCode;
  const place = run.training.isWarmingUp ? 'in the warm-up' : `after step ${run.training.step}`;
  say(`Stopped ${place}. To go on: rollout train --output ${folder.path} --resume`);
  printResult(folder.checkpointPath(run.training.step));
}
