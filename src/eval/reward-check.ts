/** Opens the models that RLPR's reward-quality check needs, and runs it. */
import { isStarterModel } from '../base/starters.ts';
import type { Gpu } from '../gpu/device.ts';
import { ownPresetName, PRESETS, type TrainConfig } from '../methods/registry.ts';
import { rewardQuality, type QualityReport } from '../methods/rlpr/quality.ts';
import type { Labelled } from '../methods/rlpr/responses.ts';
import type { OnProgress } from '../model/policy.ts';
import { AGREEMENT_TOKENS } from '../rewards/judge/agreement.ts';
import { openReader, type OpenModel, type Reader } from '../rewards/judge/reader.ts';
import { resolveConfig, type ConfigLayer } from '../runs/config/resolve.ts';
import { describeModel, openNamedModel, type ResolveModel } from '../runs/open-model.ts';

export interface RewardCheck {
  readonly labelled: Labelled;
  /** Gives the probability reward and the likelihood. */
  readonly model: string;
  readonly judge?: string;
  /** Over the RLPR settings that the model was trained with, if any. */
  readonly settings?: readonly ConfigLayer[];
}

export interface RewardReport extends QualityReport {
  readonly model: string;
  readonly judge?: string;
}

const LONGEST_SEQUENCE = 2048;

async function configFor({ model, settings = [] }: RewardCheck, resolve: ResolveModel): Promise<TrainConfig> {
  const { trainedWith } = await describeModel(model, resolve);
  const own = trainedWith?.config ?? (isStarterModel(model) ? PRESETS[ownPresetName(model)].values : undefined);
  const layers = [
    { source: model, values: own?.method === 'rlpr' ? own : {} },
    ...settings,
    { source: 'the reward check', values: { method: 'rlpr' } },
  ];
  return resolveConfig(layers, { checkConflicts: false }).config;
}

export async function checkRewards(
  check: RewardCheck,
  resolve: ResolveModel,
  gpu: Gpu,
  onProgress: OnProgress,
): Promise<RewardReport> {
  const { labelled, model, judge: judgeName } = check;
  const config = await configFor(check, resolve);
  const open: OpenModel = (name, options) => openNamedModel(name, resolve, options);
  const limits = {
    budgetBytes: config.gpu_memory_gib * 2 ** 30,
    sequenceLength: Math.max(LONGEST_SEQUENCE, AGREEMENT_TOKENS),
  };
  const read = async (name: string): Promise<Reader> => (await openReader(open, name, limits))(gpu);
  const scorer = await read(model);
  const judge = judgeName === undefined ? undefined : judgeName === model ? scorer : await read(judgeName);
  return { model, judge: judgeName, ...(await rewardQuality(config, labelled, { scorer, judge }, onProgress)) };
}
