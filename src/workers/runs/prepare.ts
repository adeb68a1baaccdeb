/** Everything before a run's first step. The cheap checks come first, so a bad setting never costs a download. */
import { InputError } from '../../base/errors.ts';
import { checkTrainable, resolveConfig } from '../../config/resolve.ts';
import type { TrainConfig } from '../../config/schema.ts';
import { knownModel } from '../../estimate/known-models.ts';
import { openNamedModel } from '../../inference/open.ts';
import { caseText, type CaseText } from '../../methods/cases.ts';
import { createMethod, describerFor } from '../../methods/registry.ts';
import { openModel } from '../../model/pretrained.ts';
import type { Tokenizer } from '../../model/types.ts';
import { weightsHash } from '../../model/weights-hash.ts';
import type { ScoredGroup } from '../../rl/events.ts';
import { checkModelFits } from '../../rl/set-up.ts';
import { readCheckpoint } from '../../run-folder/checkpoint.ts';
import { dataDigest } from '../../run-folder/data-digest.ts';
import { readInitialWeights } from '../../run-folder/fork.ts';
import { Recorder } from '../../run-folder/recorder.ts';
import { checkChanges, checkSameBase, checkSameData, NEW_LENGTH } from '../../run-folder/resume.ts';
import type { RunFacts } from '../../run-folder/run-file.ts';
import { sampleOf } from '../../run-folder/samples.ts';
import { SavedRun } from '../../run-folder/saved-run.ts';
import { browserGpu } from '../browser-gpu.ts';
import { resolveDraft } from '../config/draft.ts';
import { dataSplits } from '../data/sources.ts';
import { lazyDatabase, type LazyDatabase } from '../database.ts';
import { sightAids } from '../images.ts';
import { downloadActivity, modelFiles, modelResolver, type ModelAccess } from '../models/sources.ts';
import type { Activity } from '../protocol.ts';
import type { MayRunReward } from '../rewards/protocol.ts';
import { rewardStarter } from '../rewards/starter.ts';
import { throttled } from '../throttle.ts';
import { keepNewRun, keepStoredRun, type Keeping } from './keeping.ts';
import type { Resume, RunRequest, RunUpdate } from './protocol.ts';
import type { PreparedRun } from './session.ts';
import { infoOf } from './stored.ts';

/** About what a closed tab costs. */
const SAVE_EVERY_SECONDS = 15;

interface Start {
  readonly title: string;
  readonly name: string;
  readonly config: TrainConfig;
  readonly notices: readonly string[];
  /** Set for a stored run. Without `step` it starts again. */
  readonly stored?: { readonly keeping: Keeping; readonly facts: RunFacts; readonly step?: number };
}

async function storedStart({ id, step: wanted, changes }: Resume, database: LazyDatabase): Promise<Start> {
  const { run, keeping } = await keepStoredRun(await database(), id);
  const { title, folder, facts, checkpoints } = run;
  // This fills in any key that is newer than the run.
  const saved = { source: title, values: run.config };
  const { config } = resolveConfig([saved, { source: 'Resume', values: changes ?? {} }]);
  const { lengthChanged } = checkChanges(title, resolveConfig([saved]).config, config);
  const step = wanted ?? checkpoints.at(-1)?.step;
  if (wanted === undefined && run.state === 'finished' && step !== run.step) {
    throw new InputError(`${title}: this run finished with no checkpoint of its last step, so it cannot go on.`);
  }
  const notices = [...facts.notices, ...(lengthChanged ? [NEW_LENGTH] : [])];
  return { title, name: folder, config, notices, stored: { keeping, facts, step } };
}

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
  request: RunRequest,
  send: (update: RunUpdate) => void,
  mayRun: MayRunReward,
): Promise<PreparedRun> {
  const database = lazyDatabase();
  const start: Start = 'draft' in request ? resolveDraft(request.draft) : await storedStart(request.resume, database);
  const { title, config, stored } = start;
  checkTrainable(config);
  const known = knownModel(config.model_name_or_path);
  if (known) checkModelFits(config, known.architecture);

  let gpu = await browserGpu();
  const report = throttled<Activity>(
    (activity) => send({ type: 'activity', ...activity, gpuBytes: gpu.allocatedBytes }),
    ({ label }) => label,
  );
  const earlier = stored?.step === undefined ? undefined : stored.facts;

  const data = await dataSplits(config, { database, hub: request.hub, onActivity: report });
  report({ label: 'reading the data' });
  const digest = await dataDigest(data);
  checkSameData(config.dataset_name, earlier, digest);

  report({ label: 'opening the model' });
  const access: ModelAccess = {
    hub: request.hub,
    appUrl: request.appUrl,
    database,
    onProgress: (download) => report(downloadActivity(download)),
  };
  const files = await modelFiles(config.model_name_or_path, access, config.model_revision);
  const model = await openModel(files, (architecture) => checkModelFits(config, architecture));
  report({ label: 'checking the weights' });
  const hash = await weightsHash(model.weights);
  checkSameBase(config.model_name_or_path, earlier, hash);
  const resumeFrom =
    stored?.step === undefined
      ? undefined
      : await readCheckpoint(await stored.keeping.store.openCheckpoint(stored.step), model);
  const initialWeights =
    config.init_weights_from && !resumeFrom
      ? await readInitialWeights(await modelFiles(config.init_weights_from, access), model, config)
      : undefined;

  report({ label: 'reading the data' });
  const keys = { current: request.judgeKeys ?? {} };
  const method = await createMethod(config, {
    data,
    tokenizer: model.tokenizer,
    startReward: rewardStarter(mayRun),
    openModel: (name, options) =>
      openNamedModel(name, modelResolver(access), {
        ...options,
        revision: name === config.model_name_or_path ? config.model_revision : undefined,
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
    working_directory: '.',
    ...stored?.facts,
    data_sha256: digest,
    base_model_hash: hash,
    total_steps: run.training.totalSteps,
    train_rows: data.train.size,
    held_out_rows: data.heldOut.size,
    notices: [...new Set(start.notices)],
  };
  const keeping =
    stored?.keeping ?? (await keepNewRun(database, start.name, { title, config, facts, state: 'training' }));
  const casesOf = caseMarker(config, model.tokenizer);
  const recorder = new Recorder(keeping.store, subject, facts, { casesOf, everySeconds: SAVE_EVERY_SECONDS });
  await recorder.begin(run.training, resumeFrom);
  const info = infoOf({ title, folder: keeping.folder, config, facts, step: run.training.step });
  return { info, subject, run, recorder, keeping, keys, casesOf };
}
