/** Everything before a language model's first step. The cheap checks come first, so a bad setting never costs a download. */
import type { OutputFile } from '../../base/bytes.ts';
import type { TrainConfig } from '../../config/keys.ts';
import { rulesOf } from '../../data/keys.ts';
import { createMethod, describerFor } from '../../methods/registry.ts';
import { adapterFiles, mergedFiles } from '../../model/export.ts';
import { openModel } from '../../model/pretrained.ts';
import type { Tokenizer } from '../../model/types.ts';
import type { ScoredGroup } from '../../rl/events.ts';
import { checkModelFits } from '../../rl/set-up.ts';
import { knownModel } from '../../runs/estimate/known-models.ts';
import { modelCard } from '../../runs/export/model-card.ts';
import { dataDigest } from '../../runs/folder/data-digest.ts';
import { sampleOf } from '../../runs/folder/samples.ts';
import { caseText, type CaseText } from '../../runs/folder/shown.ts';
import { exportedWithFile } from '../../runs/folder/trained-with.ts';
import { openNamedModel } from '../../runs/open-model.ts';
import { checkSameData, startingPointOf } from '../../runs/resume.ts';
import { SavedRun } from '../../runs/run.ts';
import { baseVersion, startingModel, type Origin } from '../../runs/starting-model.ts';
import { browserGpu } from '../browser-gpu.ts';
import { dataSplits } from '../data/sources.ts';
import { sightAids } from '../images.ts';
import { downloadActivity, modelFiles, modelResolver, type ModelAccess } from '../models/sources.ts';
import type { Activity } from '../protocol.ts';
import type { MayRunReward } from '../rewards/protocol.ts';
import { rewardStarter } from '../rewards/starter.ts';
import { throttled } from '../throttle.ts';
import type { ExportFormat, RunUpdate } from './protocol.ts';
import type { PreparedRun } from './session.ts';
import { beginKeeping, type Start } from './start.ts';

/** The page and the store are given the same cases, which are marked once. */
function caseMarker(config: TrainConfig, tokenizer: Tokenizer): PreparedRun['casesOf'] {
  const readers = { tokenizer, describe: describerFor(config) };
  const marked = new WeakMap<readonly ScoredGroup[], CaseText[]>();
  return (groups) => {
    const cases = marked.get(groups) ?? sampleOf(groups, (group) => caseText(group, readers));
    marked.set(groups, cases);
    return cases;
  };
}

/** A run that fails here is cleaned up by ending its worker. Nothing stored changes until every check has passed. */
export async function prepareRun(
  start: Start,
  send: (update: RunUpdate) => void,
  mayRun: MayRunReward,
): Promise<PreparedRun> {
  const { config, stored, database, origins, keys } = start;
  const known = knownModel(config.model_name_or_path);
  if (known) checkModelFits(config, known.architecture);

  let gpu = await browserGpu();
  const report = throttled<Activity>(
    (activity) => send({ type: 'activity', ...activity, gpuBytes: gpu.allocatedBytes }),
    ({ label }) => label,
  );
  const earlier = stored?.step === undefined ? undefined : stored.facts;

  const data = await dataSplits(config, { database, hub: origins.hub, onActivity: report }, rulesOf(earlier));
  report({ label: 'reading the data' });
  const digest = await dataDigest(data);
  checkSameData(config.dataset_name, earlier, digest);

  report({ label: 'opening the model' });
  const access: ModelAccess = {
    ...origins,
    database,
    onProgress: (download) => report(downloadActivity(download)),
    onWait: (seconds) => report({ label: `trying the Hub again in ${seconds} s` }),
  };
  const origin: Origin =
    stored?.step === undefined
      ? { forked: config.init_weights_from ? await modelFiles(config.init_weights_from, access) : undefined }
      : { resumed: { facts: earlier, checkpoint: await stored.keeping.store.openCheckpoint(stored.step) } };
  const version = await baseVersion(config, origin);
  const files = await modelFiles(config.model_name_or_path, access, version.revision, version.stored);
  const base = await openModel(files, (architecture) => checkModelFits(config, architecture));
  report({ label: 'checking the weights' });
  const { model, resumeFrom, initialWeights, facts: baseFacts } = await startingModel(config, base, origin);

  report({ label: 'reading the data' });
  const method = await createMethod(config, {
    data,
    tokenizer: model.tokenizer,
    startReward: rewardStarter(mayRun),
    openModel: (name, options) =>
      openNamedModel(name, modelResolver(access), {
        ...options,
        revision: name === config.model_name_or_path ? (base.commit ?? version.revision) : undefined,
        stored: version.stored,
      }),
    judgeKey: (address) => keys.current[address],
  });
  const subject = { config, model, method };
  let requests = 0;
  const run = await SavedRun.create(
    {
      ...subject,
      data,
      initialWeights,
      sightAids: sightAids(database),
      // The first was asked for above, before any download.
      requestGpu: async () => (gpu = requests++ === 0 ? gpu : await browserGpu()),
      onProgress: ({ phase, done, total }) => report({ label: phase, fraction: total > 0 ? done / total : undefined }),
    },
    resumeFrom,
  );

  const facts = {
    data_sha256: digest,
    data_rules: data.rules,
    ...baseFacts,
    total_steps: run.totalSteps,
    train_rows: data.train.size,
    held_out_rows: data.heldOut.size,
  };
  const casesOf = caseMarker(config, model.tokenizer);
  const kept = await beginKeeping({ ...start, config: run.config }, run, startingPointOf(resumeFrom), facts, casesOf);
  return {
    ...kept,
    run,
    keys,
    casesOf,
    adjust: (changes) => run.adjust(changes, kept.recorder),
    steered: () => ({ info: { ...kept.info, config: run.config }, settings: method.settings?.() }),
    async capture() {
      const { step, weights } = await run.weights();
      const trainedWith = { config: run.config, step, ...(await run.promptAndData()) };
      const filesAs = async (format: ExportFormat): Promise<OutputFile[]> => [
        ...(await (format === 'adapter'
          ? adapterFiles(model, weights)
          : mergedFiles(model, weights, config.load_in_4bit ? browserGpu : undefined))),
        exportedWithFile(trainedWith, format === 'adapter' ? format : 'merged'),
        modelCard({ trainedWith, format, base: model, seesImages: !!model.architecture.vision }),
      ];
      return { step, filesAs };
    },
  };
}
