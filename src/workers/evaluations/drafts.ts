/** Eval configs before they run: read from a file, written for a checkpoint, and checked against what is stored. */
import { blobSource } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { customRewardsInUse, isRewardPath } from '../../config/custom-rewards.ts';
import { findUnbound } from '../../eval/binding.ts';
import { evalConfigFor } from '../../eval/checkpoint-config.ts';
import { parseEvalConfig, readEvalFile } from '../../eval/config.ts';
import { isPlaceholder } from '../../eval/eval-json.ts';
import { dataNeedsOf, settingsOfAll, type EntrySettings } from '../../eval/inherit.ts';
import { departuresOf } from '../../eval/rewards.ts';
import type { EvalConfig, ModelEntry } from '../../eval/types.ts';
import { describeModel, type TrainedWith } from '../../runs/open-model.ts';
import { listRuns, safeFileName } from '../../storage/runs.ts';
import type { SamplingJob } from '../config/protocol.ts';
import { isHubDataset } from '../data/names.ts';
import { openStoredSplit } from '../data/sources.ts';
import { withLazyDatabase } from '../database.ts';
import { localFiles, modelResolver, type ModelAccess } from '../models/sources.ts';
import { cachedModelSummary } from '../models/summary.ts';
import type { Origins } from '../protocol.ts';
import type { EntryScoring, EvalDraft, EvalReview } from './protocol.ts';

export async function readDraft(file: File): Promise<EvalDraft> {
  return { name: file.name, json: (await readEvalFile(blobSource(file.name, file))).json };
}

export function checkpointDraft(model: string, origins: Origins): Promise<EvalDraft> {
  return withLazyDatabase(async (database) => {
    const { trainedWith } = await describeModel(model, modelResolver({ ...origins, database, cachedOnly: true }));
    if (!trainedWith) throw new InputError(`${model}: these weights do not say how they were trained.`);
    const facts = (await listRuns(await database())).find(({ folder }) => model.startsWith(`${folder}/`))?.facts;
    const dataRows = facts?.train_rows && facts.train_rows + (facts.held_out_rows ?? 0);
    return { name: `${safeFileName(model)}-eval.json`, json: evalConfigFor(model, trainedWith.config, dataRows) };
  });
}

function jobOf(
  { shared }: EvalConfig,
  entry: ModelEntry,
  { config }: EntrySettings,
  trainedWith?: TrainedWith,
): SamplingJob {
  const { dataset_config, dataset_revision, held_out: heldOut, sample_size: size } = shared;
  return {
    model: entry.model,
    dataset: shared.dataset_name ?? '',
    split: shared.split,
    prompts: size ?? heldOut?.size,
    samples: entry.temperature === 0 ? 1 : entry.n,
    maxTokens: config.max_completion_length,
    settings: { ...config, sft_steps: trainedWith?.config.sft_steps ?? 0, dataset_config, dataset_revision },
  };
}

function scoringOf({ name }: ModelEntry, { pattern, config }: EntrySettings): EntryScoring {
  const [reward, path] = customRewardsInUse(config).find(([, code]) => isRewardPath(code)) ?? [];
  if (path)
    throw new InputError(`${name}: custom_rewards has the file ${path} for ${reward}. Here it needs the code itself.`);
  const { reward_funcs: names, reward_weights: weights } = config;
  return { hasTags: pattern !== undefined, rewards: names.map((each, k) => ({ name: each, weight: weights[k] })) };
}

async function reviewConfig(config: EvalConfig, access: ModelAccess): Promise<EvalReview> {
  const { shared, models, notices } = config;
  const known = await Promise.all(
    models.map(({ model }) => (isPlaceholder(model) ? Promise.resolve(undefined) : cachedModelSummary(model, access))),
  );
  const settings = settingsOfAll(models, known);
  const keys = { ...shared, ...dataNeedsOf(models, settings) };
  let hubDataset: string | undefined;
  const unbound = await findUnbound(config, {
    model: (name) => localFiles(name, access),
    async dataset(name) {
      const stored = (split: string): Promise<unknown> => openStoredSplit(name, split, access.database, keys);
      if (await stored(shared.held_out?.split ?? shared.split)) return;
      if (!isHubDataset(name)) throw new InputError(`${name} is not in this browser.`);
      hubDataset = name;
    },
  });
  const addresses = models.flatMap(({ judge }, index) => [
    ...(judge?.kind === 'endpoint' ? [judge.baseUrl] : []),
    ...departuresOf(models[index], settings[index]).map(({ url }) => url),
  ]);
  const jobs = (unbound.length > 0 ? [] : models).map((entry, index) =>
    jobOf(config, entry, settings[index], known[index]?.trainedWith),
  );
  const scoring = models.map((entry, index) => scoringOf(entry, settings[index]));
  return { notices, unbound, hubDataset, judgeAddresses: [...new Set(addresses)], jobs, scoring };
}

export async function reviewDraft({ name, json }: EvalDraft, origins: Origins): Promise<EvalReview> {
  try {
    const config = parseEvalConfig(json, name);
    return await withLazyDatabase((database) => reviewConfig(config, { ...origins, database }));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { error: error.message, notices: [], unbound: [], judgeAddresses: [], jobs: [] };
  }
}
