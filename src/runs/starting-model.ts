/** The model that a run trains: its base as the run first found it, and the weights that it starts or goes on from. */
import { InputError } from '../base/errors.ts';
import type { TrainConfig } from '../methods/registry.ts';
import { declaredBase, readTrainedWeights } from '../model/adapter.ts';
import { localTime } from '../model/chat-template.ts';
import { changedParts, fingerprintOf } from '../model/fingerprint.ts';
import { withTemplate } from '../model/own-template.ts';
import { withDate, withOwnTokenizer } from '../model/pretrained.ts';
import { adaptedProjections } from '../model/tensor-names.ts';
import type { ModelFiles, PretrainedModel, TrainedWeights } from '../model/types.ts';
import type { Snapshot } from '../rl/state.ts';
import { readCheckpoint } from './folder/checkpoint.ts';
import type { RunFacts } from './folder/run-file.ts';

/** A stored run goes on from a checkpoint. A fork takes only the weights of `init_weights_from`. */
export interface Origin {
  readonly resumed?: { readonly facts?: RunFacts; readonly checkpoint: ModelFiles };
  readonly forked?: ModelFiles;
}

interface StartingModel {
  readonly model: PretrainedModel;
  readonly resumeFrom?: Snapshot;
  readonly initialWeights?: TrainedWeights;
  readonly facts: Pick<RunFacts, 'base_model_hash' | 'base_model_fingerprint' | 'base_model_commit' | 'date'>;
}

/** How to ask the Hub for the base. Weights stay with the commit that they were trained on, though its branch has moved. */
export async function baseVersion(
  { model_name_or_path: id, model_revision: revision }: Pick<TrainConfig, 'model_name_or_path' | 'model_revision'>,
  { resumed, forked }: Origin,
): Promise<{ revision: string; stored: boolean }> {
  const kept = resumed?.facts?.base_model_commit;
  if (resumed) return { revision: kept?.id === id ? kept.commit : revision, stored: true };
  const declared = forked && revision === 'main' ? await declaredBase(forked) : undefined;
  return { revision: (declared?.name === id ? declared.revision : undefined) ?? revision, stored: false };
}

/** Refuses a base that has changed. The chat template is the config's, or else the starting weights' own, and its date is fixed. */
export async function startingModel(
  config: TrainConfig,
  base: PretrainedModel,
  { resumed, forked }: Origin,
): Promise<StartingModel> {
  const earlier = resumed?.facts;
  const changed = await changedParts({ ...earlier?.base_model_fingerprint, weights: earlier?.base_model_hash }, base);
  if (changed) {
    throw new InputError(
      `${base.files.name}: the base model's ${changed} changed after this run began. Resume it on the base as it was.`,
    );
  }
  const { weights: hash, ...fingerprint } = await fingerprintOf(base);
  const date = earlier?.date ?? localTime();
  const from = resumed?.checkpoint ?? forked;
  return {
    resumeFrom: resumed && (await readCheckpoint(resumed.checkpoint, base)),
    initialWeights: forked && (await readInitialWeights(forked, base, config)),
    model: await withDate(await withTemplate(from ? await withOwnTokenizer(base, from) : base, config), date),
    facts: {
      base_model_hash: hash,
      base_model_fingerprint: fingerprint,
      base_model_commit: base.commit ? { id: config.model_name_or_path, commit: base.commit } : undefined,
      date,
    },
  };
}

async function readInitialWeights(
  files: ModelFiles,
  base: PretrainedModel,
  config: TrainConfig,
): Promise<TrainedWeights> {
  const weights = await readTrainedWeights(files, base);
  const { lora } = weights;
  const needed: Partial<TrainConfig> = {
    use_peft: lora !== undefined,
    ...(lora && {
      lora_r: lora.rank,
      lora_alpha: lora.alpha,
      use_rslora: lora.rankStabilised,
      lora_target_modules: lora.targets,
    }),
  };
  const given = { ...config, lora_target_modules: adaptedProjections(base.architecture, config.lora_target_modules) };
  const wrong = Object.entries(needed)
    .map(([key, value]) => [key, JSON.stringify(value)])
    .filter(([key, value]) => JSON.stringify(given[key as keyof TrainConfig]) !== value);
  if (wrong.length === 0) return weights;
  throw new InputError(
    `init_weights_from: to go on training ${files.name}, set ${wrong.map((pair) => pair.join(': ')).join(', ')}. ` +
      'Or export it as a merged model, and train that as model_name_or_path.',
  );
}
