/** Eval configs before they run: read from a file, written for a checkpoint, and checked against what is stored. */
import { blobSource } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { findUnbound } from '../../eval/binding.ts';
import { parseEvalConfig, readEvalFile } from '../../eval/config.ts';
import { evalConfigFor, settingsOf } from '../../eval/inherit.ts';
import type { EvalConfig, ModelEntry } from '../../eval/types.ts';
import { describeModel } from '../../runs/open-model.ts';
import { listRuns, safeFileName } from '../../storage/runs.ts';
import type { SamplingJob } from '../config/protocol.ts';
import { isHubDataset } from '../data/names.ts';
import { openStoredSplit } from '../data/sources.ts';
import { withLazyDatabase } from '../database.ts';
import { localFiles, modelResolver, type ModelAccess } from '../models/sources.ts';
import { cachedModelSummary } from '../models/summary.ts';
import type { Origins } from '../protocol.ts';
import type { EvalDraft, EvalReview } from './protocol.ts';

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

async function jobOf({ shared }: EvalConfig, entry: ModelEntry, access: ModelAccess): Promise<SamplingJob> {
  const trainedWith = (await cachedModelSummary(entry.model, access))?.trainedWith;
  const { config } = settingsOf(entry, trainedWith);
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

async function reviewConfig(config: EvalConfig, access: ModelAccess): Promise<EvalReview> {
  const { shared, models, notices } = config;
  let hubDataset: string | undefined;
  const unbound = await findUnbound(config, {
    model: (name) => localFiles(name, access),
    async dataset(name) {
      const stored = (split: string): Promise<unknown> => openStoredSplit(name, split, access.database, shared);
      if (await stored(shared.held_out?.split ?? shared.split)) return;
      if (!isHubDataset(name)) throw new InputError(`${name} is not in this browser.`);
      hubDataset = name;
    },
  });
  const addresses = models.flatMap(({ judge }) => (judge?.kind === 'endpoint' ? [judge.baseUrl] : []));
  const jobs = unbound.length > 0 ? [] : await Promise.all(models.map((entry) => jobOf(config, entry, access)));
  return { notices, unbound, hubDataset, judgeAddresses: [...new Set(addresses)], jobs };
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
