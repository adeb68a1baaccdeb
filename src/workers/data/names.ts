/** Which stored rows a config's names stand for. Nothing here reads rows or asks the Hub. */
import { fileNameOf } from '../../base/bytes.ts';
import { isStarterData } from '../../base/starters.ts';
import type { DataKeys } from '../../data/keys.ts';
import { testRequest, trainRequest, type SplitRequest } from '../../data/resolve.ts';
import { DATA_EXTENSION } from '../../data/split-names.ts';
import { heldOutCount } from '../../data/splits.ts';
import { methodOf, needsAnswers, type TrainConfig } from '../../methods/registry.ts';
import { isHubId } from '../../model/hub.ts';
import type { DataPlan, StoredDataset } from './protocol.ts';

export type HubKeys = Partial<Pick<TrainConfig, 'dataset_config' | 'dataset_revision'>>;

/** `data/train.csv` has the form of a Hub id, and the Hub need not hear of it. */
export function isHubDataset(name: string): boolean {
  return isHubId(name) && !DATA_EXTENSION.test(name);
}

export function splitsStored(
  datasets: readonly StoredDataset[],
  id: string,
  { dataset_config: config, dataset_revision: revision = 'main' }: HubKeys = {},
): StoredDataset[] {
  const wantsDefault = (config ?? 'default') === 'default';
  return datasets.filter(
    ({ name, hub }) =>
      name === id && hub?.revision === revision && (hub.config === config || (wantsDefault && hub.isDefaultConfig)),
  );
}

/** A file is one split, whichever is asked for. */
export function findStored(
  datasets: readonly StoredDataset[],
  name: string,
  split: string,
  keys?: HubKeys,
): StoredDataset | undefined {
  if (isHubDataset(name)) return splitsStored(datasets, name, keys).find(({ hub }) => hub?.split === split);
  return datasets.findLast((file) => !file.hub && file.name === fileNameOf(name));
}

/** Rows are stored as they were mapped, so a config cannot choose other columns afterwards. */
export function mappingConflict({ title, mapping }: StoredDataset, config: DataKeys): string | undefined {
  const choices = [
    ['dataset_problem_column', mapping?.problem],
    ['dataset_answers_column', mapping?.answers?.length === 0 ? ['none'] : mapping?.answers],
    ['dataset_answer_separator', mapping?.separator ?? 'none'],
    ['dataset_source_column', mapping?.source ?? 'none'],
    ['dataset_completion_column', mapping?.completion ?? 'none'],
    ['dataset_image_column', mapping?.image ?? 'none'],
  ] as const;
  const plain = (value: unknown): string => JSON.stringify(value ?? null).toLowerCase();
  const differing = choices.find(([key, stored]) => config[key] !== null && plain(config[key]) !== plain(stored));
  if (!differing) return undefined;
  const [key, stored] = differing;
  const was = stored === undefined ? 'without it' : `with ${JSON.stringify(stored)}`;
  return `${key} is ${JSON.stringify(config[key])}, but ${title} was read ${was}. Remove the key, or delete the data set and add it again.`;
}

/** Completes "..., which" with what needs them, and ends with the way out. */
function needOfAnswers(config: TrainConfig): string {
  const { title, answersAreOptional } = methodOf(config);
  if (!answersAreOptional) return `${title} needs. Choose a method that pays your own rewards`;
  const needy = config.reward_funcs.filter((name) => needsAnswers({ ...config, reward_funcs: [name] }));
  return needy.length === 1
    ? `the reward ${needy[0]} needs. Replace that reward`
    : `the rewards ${needy.join(' and ')} need. Replace those rewards`;
}

/** For rows of which some have no right answers. Without a config, they are for scoring. */
export function unansweredFault({ title, rows, unanswered }: StoredDataset, config?: TrainConfig): string {
  const lack = unanswered === rows ? `${title} has` : `${title}: ${unanswered} of ${rows} rows have`;
  const need = config ? needOfAnswers(config) : 'are needed here. Choose other data';
  return `${lack} no right answers, which ${need}, or add the file again with a column of answers.`;
}

export function planOf(datasets: readonly StoredDataset[], config: TrainConfig): DataPlan {
  const find = ({ name, split, keys }: SplitRequest): StoredDataset | undefined =>
    findStored(datasets, name, split, keys);
  const train = find(trainRequest(config));
  const request = testRequest(config, train?.hub !== undefined);
  const wanted = request?.mayBeAbsent && !train?.hub?.splits.includes(request.split) ? undefined : request;
  const test = wanted && find(wanted);
  const missing = [!train && config.dataset_name, !test && wanted?.name].find((each) => each && !isStarterData(each));
  const lacking = needsAnswers(config) ? [train, test].find((each) => each?.unanswered) : undefined;
  return {
    train,
    test,
    missing: missing ? { name: missing, isHubId: isHubDataset(missing) } : undefined,
    heldOutRows: train && !wanted ? heldOutCount(train.rows, config.eval_sample_size) : undefined,
    conflict: train && mappingConflict(train, config),
    unanswered: lacking && unansweredFault(lacking, config),
  };
}

/**
 * For an evaluation, whose data may have been picked by name alone. Data with no split called `test` gives the one that
 * it is paired with, and a Hub id with no config gives the config that the user added.
 */
export function findSplit(
  datasets: readonly StoredDataset[],
  name: string,
  split: string,
  given: HubKeys = {},
): StoredDataset | undefined {
  const added = datasets.filter((dataset) => dataset.name === name);
  const config = given.dataset_config ?? (added.find(({ hub }) => hub?.isDefaultConfig) ?? added.at(0))?.hub?.config;
  const keys = { ...given, dataset_config: config };
  const found = findStored(datasets, name, split, keys);
  if (split !== 'test' || found?.hub) return found;
  const train =
    found ??
    splitsStored(datasets, name, keys).find(({ hub, testId }) => testId !== undefined && !hub?.splits.includes(split));
  return datasets.find(({ id }) => id === train?.testId) ?? found;
}
