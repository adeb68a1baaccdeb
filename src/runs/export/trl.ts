/** The folder that goes on with a run in TRL. Its Python is python/cluster, unchanged: a user's text is only ever data. */
import { textFile, type OutputFile } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { Random } from '../../base/random.ts';
import { clusterConfig, clusterObstacle, visionRefusal } from './trl-compatibility.ts';
import type { TrainConfig } from '../../config/keys.ts';
import { configToYaml } from '../config/yaml.ts';
import type { Row, Splits } from '../../data/dataset.ts';
import { exportFiles } from './export.ts';
import type { OpenedModel } from '../open-model.ts';
import { askerFor, createMethod } from '../../methods/registry.ts';
import { rowTargets } from '../../methods/rosa/rewards.ts';
import { mergedFiles } from '../../model/export.ts';
import { STREAM } from '../../rl/streams.ts';
import { CONFIG_FILE } from '../folder/logs.ts';
import { clusterGuide } from './cluster-guide.ts';
import { MODEL_CARD_FILE, modelCard } from './model-card.ts';
import { parquetFile, type Posed } from './parquet.ts';

export interface Departing {
  readonly config: TrainConfig;
  readonly model: OpenedModel;
  readonly data: Splits;
  /** The files of python/cluster. */
  readonly program: readonly OutputFile[];
}

/** `place` names the run. */
export function checkTravels(place: string, config: TrainConfig): void {
  const obstacle = clusterObstacle(config);
  if (obstacle) throw new InputError(`${place}: this run cannot go to a cluster. ${obstacle}`);
}

function inFolder(folder: string, files: readonly OutputFile[]): OutputFile[] {
  return files.map((file) => ({ ...file, path: `${folder}/${file.path}` }));
}

async function dataFiles({ config, model, data }: Departing): Promise<OutputFile[]> {
  const asking = askerFor(config, model.trainedWith);
  // A run that had no warm-up may have rows that allow none, and can still go on with its own weights.
  const teacher = await createMethod({ ...config, sft_steps: 1 }, { data, tokenizer: model.base.tokenizer }).catch(
    (error: unknown) => {
      if (!(error instanceof InputError) || config.sft_steps > 0) throw error;
    },
  );
  const targetsOf = await rowTargets(config, data.train);
  const random = new Random(config.seed, STREAM.warmUpTargets);
  const pose = (row: Row): Posed => ({
    prompt: asking.messages(row),
    warm_up: teacher?.warmUpTarget(row, random).join('') ?? '',
    targets: targetsOf(row),
  });
  return Object.entries({ train: data.train, test: data.heldOut })
    .filter(([, { size }]) => size > 0)
    .map(([split, dataset]) => parquetFile(`data/${split}.parquet`, dataset, pose));
}

export async function clusterFiles(departing: Departing): Promise<OutputFile[]> {
  const { base, adapter, name, trainedWith = { config: departing.config } } = departing.model;
  if (base.architecture.vision) throw new InputError(visionRefusal(name));
  const format = adapter ? 'adapter' : 'merged';
  const config = {
    ...clusterConfig(departing.config),
    ...(adapter && { model_name_or_path: base.files.name }),
    ...(base.commit && { model_revision: base.commit }),
  };
  const weights = await exportFiles({ ...departing.model, trainedWith }, format);
  const needsBase = adapter && !base.files.isOnHub;
  const carded = needsBase
    ? { ...trainedWith, config: { ...trainedWith.config, model_name_or_path: '../../base' } }
    : trainedWith;
  return [
    textFile(MODEL_CARD_FILE, clusterGuide(departing.config)),
    textFile(CONFIG_FILE, configToYaml(config)),
    ...departing.program,
    ...(await dataFiles({ ...departing, config })),
    ...inFolder('weights', [...weights, modelCard({ trainedWith: carded, format, seesImages: false, base })]),
    ...(needsBase ? inFolder('base', await mergedFiles(base)) : []),
  ];
}
