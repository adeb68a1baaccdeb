/** How a stored data set fills in the Train form. */
import { isStarterData, isStarterModel, STARTER } from '../../base/starters.ts';
import type { MeaningSettings } from '../../data/types.ts';
import { allMethods, hasPlainTask, methodOf, PRESETS, type TrainConfig } from '../../methods/registry.ts';
import type { StoredDataset } from '../../workers/data/protocol.ts';
import { changeDraft, choosePreset, editOf, formConfig, setValues, useDraft } from '../state/draft.ts';
import { refreshLibrary, reportLibraryError, useLibrary } from '../state/library.ts';
import { studio } from '../state/studio.ts';
import { formPlan } from './plans.ts';

const NO_MEANING = {
  dataset_answers_are: undefined,
  more_than_one_correctness_point: undefined,
  confidences_sum_to_less_than_1: undefined,
};

export function testOf(
  { testId }: StoredDataset,
  datasets = useLibrary.getState().datasets,
): StoredDataset | undefined {
  return datasets?.find(({ id }) => id === testId);
}

/** Any other file, or another split of the same Hub data set. */
export function possibleTests(train: StoredDataset | undefined, datasets: readonly StoredDataset[]): StoredDataset[] {
  const isSibling = ({ name, hub }: StoredDataset): boolean =>
    name === train?.name && hub?.config === train.hub?.config && hub?.revision === train.hub?.revision;
  return datasets.filter((other) => other.id !== train?.id && (!other.hub || isSibling(other)));
}

export function chooseTest(test: StoredDataset | undefined): void {
  setValues({
    eval_dataset_name: test && !test.hub ? test.name : null,
    dataset_test_split: test?.hub?.split ?? 'test',
  });
}

/** The user's own task is paid for right answers if its data has them, until the user lists stock rewards. */
async function suitRewards(dataset: StoredDataset | undefined): Promise<void> {
  const config = useDraft.getState().draft.isOwnTask && (await formConfig());
  if (!config) return;
  const { reward_funcs: names, reward_weights: weights, custom_rewards: own } = config;
  if (!dataset?.unanswered) {
    if (names.length === 0) setValues({ reward_funcs: undefined, reward_weights: undefined });
  } else if (names.filter((name) => !(name in own)).join() === 'accuracy') {
    const at = names.indexOf('accuracy');
    setValues({ reward_funcs: names.toSpliced(at, 1), reward_weights: weights.toSpliced(at, 1) });
  }
}

/**
 * Undefined chooses the `generated` cases. Every key about the data is set, so that none is left from other data, and so that
 * the config reads the same rows from the same files on the command line.
 */
export function chooseData(dataset: StoredDataset | undefined, generated = STARTER): Promise<void> {
  const hub = dataset?.hub;
  const mapping = dataset?.layout ? undefined : dataset?.mapping;
  chooseTest(dataset && testOf(dataset));
  setValues({
    dataset_name: dataset?.name ?? generated,
    dataset_config: hub && !hub.isDefaultConfig ? hub.config : null,
    dataset_revision: hub?.revision ?? 'main',
    dataset_train_split: hub?.split ?? 'train',
    dataset_problem_column: mapping?.problem ?? null,
    dataset_answers_column: mapping?.answers?.length === 0 ? 'none' : (mapping?.answers ?? null),
    dataset_answer_separator: mapping?.separator ?? null,
    dataset_source_column: mapping?.source ?? null,
    dataset_completion_column: mapping?.completion ?? null,
    dataset_image_column: mapping?.image ?? null,
    dataset_skip_bad_rows: [dataset, dataset && testOf(dataset)].some((each) => each && each.badRowCount > 0),
    ...(dataset?.meaning ?? NO_MEANING),
  });
  return suitRewards(dataset);
}

export function isForOwnTasks(method: string): boolean {
  return methodOf({ method }).ownTaskPreset !== undefined;
}

/** A real model, with the form's data and no prompt or reward of a preset's. What was set for the same method stays. */
export async function chooseOwnTask(): Promise<void> {
  const { draft, resolved } = useDraft.getState();
  const [preset] = allMethods().flatMap(({ ownTaskPreset }) => ownTaskPreset ?? []);
  if (draft.base || !resolved || !isForOwnTasks(resolved.config.method)) choosePreset(preset, true);
  else changeDraft(() => ({ ...draft, preset, isOwnTask: true }));
  if (isStarterModel(resolved?.config.model_name_or_path ?? '')) setValues({ model_name_or_path: undefined });
  await suitRewards((await formPlan()).train);
}

/** Whether the form trains something other than a language model. */
async function isOfOtherKind(): Promise<boolean> {
  const config = await formConfig();
  return config !== undefined && methodOf(config).kind !== undefined;
}

/** For whatever only a language model's form can take. */
export async function leaveOtherKind(): Promise<void> {
  if (await isOfOtherKind()) await chooseOwnTask();
}

/** A preset that was made for generated cases gives way to real data. A paper's does not, nor a starter that the user named. */
async function leaveDemonstration(): Promise<void> {
  const config = await formConfig();
  const { draft } = useDraft.getState();
  const { preset, base, isOwnTask } = draft;
  if (!config || base || isOwnTask || !isForOwnTasks(config.method)) return;
  const isNamed =
    editOf(draft, 'model_name_or_path') ?? /^[^#\n]*model_name_or_path/m.test(editOf(draft, 'yaml')?.typed ?? '');
  const isMeant = isNamed && isStarterModel(config.model_name_or_path);
  if (!isMeant && isStarterData(PRESETS[preset].values.dataset_name ?? '')) await chooseOwnTask();
}

export async function trainWith(dataset: StoredDataset): Promise<void> {
  await leaveOtherKind();
  await leaveDemonstration();
  await chooseData(dataset);
}

/** New data is for training, unless the form cannot read it, or was waiting for just this and says all that there is to say. */
export async function adoptData(dataset: StoredDataset): Promise<void> {
  if (await isOfOtherKind()) return;
  const { train, test } = await formPlan();
  const isNamed =
    test?.id === dataset.id ||
    (train?.id === dataset.id &&
      dataset.layout &&
      dataset.testId === undefined &&
      dataset.replaces?.isCorrection !== false);
  if (!isNamed) await trainWith(dataset);
}

async function update(ids: readonly number[], changes: Pick<StoredDataset, 'meaning' | 'testId'>): Promise<void> {
  // At once, or the control would flick back until the worker had answered.
  useLibrary.setState(({ datasets }) => ({
    datasets: datasets?.map((dataset) => (ids.includes(dataset.id) ? { ...dataset, ...changes } : dataset)),
  }));
  for (const id of ids) await studio.call((api) => api.updateDataset(id, changes)).catch(reportLibraryError);
  await refreshLibrary();
}

/** Whether it matters what a list of answers means. The plain task takes any of them as right. */
export function readsLists(config: TrainConfig | undefined): boolean {
  return config !== undefined && !hasPlainTask(config);
}

/** Training and test rows mean the same by a list. */
export async function setMeaning(dataset: StoredDataset, meaning: MeaningSettings): Promise<void> {
  const partners = useLibrary
    .getState()
    .datasets?.filter(({ id, testId }) => id === dataset.testId || testId === dataset.id);
  const ids = [dataset, ...(partners ?? [])].map(({ id }) => id);
  await update(ids, { meaning });
  const { train } = await formPlan();
  if (train && ids.includes(train.id)) setValues({ ...meaning });
}

export async function pairWith(train: StoredDataset, test: StoredDataset | undefined): Promise<void> {
  await update([train.id], { testId: test?.id });
  if (test && train.meaning) await update([test.id], { meaning: train.meaning });
  if ((await formPlan()).train?.id === train.id) chooseTest(test);
}
