/** What can be known of a model or a data set without downloading it. */
import type { Dataset } from '../../data/dataset.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import { openTokenizer } from '../../model/tokenizer.ts';
import type { Architecture, Tokenizer } from '../../model/types.ts';
import { knownModel } from '../../runs/estimate/known-models.ts';
import { openStoredSplit } from '../data/sources.ts';
import { modelFiles, type ModelAccess } from '../models/sources.ts';
import { cachedModelSummary, modelSummary } from '../models/summary.ts';
import { withLazyDatabase } from '../models/with-database.ts';
import type { ForecastOptions } from './protocol.ts';

export interface ModelFacts {
  readonly architecture: Architecture;
  readonly downloadBytes: number;
  /** Of an adapter. */
  readonly base?: string;
  readonly trainedWith?: TrainConfig;
  /** Only for a vocabulary as small as the starter's, whose tokens cannot be guessed from the text. */
  readonly tokenizer?: Tokenizer;
}

export interface Facts {
  model(name: string, revision?: string): Promise<ModelFacts | undefined>;
  rows(name: string, split: string, keys?: Partial<TrainConfig>): Promise<Dataset | undefined>;
}

const SMALL_VOCABULARY = 2000;

/** What the Hub said when it was asked, by address, revision and name, so that one click serves every later change. */
const asked = new Map<string, ModelFacts>();

async function modelFacts(
  name: string,
  revision: string,
  access: ModelAccess,
  askHub: boolean,
): Promise<ModelFacts | undefined> {
  if (name === '') return undefined;
  const key = JSON.stringify([access.hub.endpoint, revision, name]);
  const summary = await (askHub ? modelSummary : cachedModelSummary)(name, access, { revision });
  if (!summary) {
    const known = knownModel(name);
    return asked.get(key) ?? (known && { architecture: known.architecture, downloadBytes: known.weightBytes });
  }
  const { architecture, downloadBytes, base, trainedWith } = summary;
  const tokenizer =
    architecture.vocabSize < SMALL_VOCABULARY && downloadBytes === 0
      ? await openTokenizer(await modelFiles(base ?? name, { ...access, cachedOnly: true }, revision)).catch(
          () => undefined,
        )
      : undefined;
  const facts = { architecture, downloadBytes, base, trainedWith: trainedWith?.config, tokenizer };
  if (askHub) asked.set(key, facts);
  return facts;
}

export function withFacts<Result>(
  { hub, appUrl, askHub }: ForecastOptions,
  work: (facts: Facts) => Promise<Result>,
): Promise<Result> {
  return withLazyDatabase((database) =>
    work({
      model: (name, revision = 'main') => modelFacts(name.trim(), revision, { hub, appUrl, database }, askHub),
      rows: (name, split, keys) => openStoredSplit(name, split, database, keys),
    }),
  );
}
