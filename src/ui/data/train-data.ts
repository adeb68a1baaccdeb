/** How a stored data set fills in the Train form. */
import { useCallback } from 'react';
import { STARTER } from '../../base/starters.ts';
import type { MeaningSettings } from '../../data/types.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import type { DataPlan, StoredDataset } from '../../workers/data/protocol.ts';
import { formConfig, setField, setValues, useDraft } from '../state/draft.ts';
import { refreshLibrary, reportLibraryError, useLibrary } from '../state/library.ts';
import { studio } from '../state/studio.ts';
import { useLoaded } from '../state/use-loaded.ts';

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
  setField('eval_dataset_name', undefined);
  setValues({
    eval_dataset_name: test && !test.hub ? test.name : null,
    dataset_test_split: test?.hub?.split ?? 'test',
  });
}

/**
 * Undefined chooses the `generated` cases. Every key about the data is set, so that none is left from other data, and so that
 * the config reads the same rows from the same files on the command line.
 */
export function chooseData(dataset: StoredDataset | undefined, generated = STARTER): void {
  const hub = dataset?.hub;
  const mapping = dataset?.layout ? undefined : dataset?.mapping;
  setField('dataset_name', dataset?.name ?? generated);
  chooseTest(dataset && testOf(dataset));
  setValues({
    dataset_config: hub && !hub.isDefaultConfig ? hub.config : null,
    dataset_revision: hub?.revision ?? 'main',
    dataset_train_split: hub?.split ?? 'train',
    dataset_problem_column: mapping?.problem ?? null,
    dataset_answers_column: mapping?.answers ?? null,
    dataset_answer_separator: mapping?.separator ?? null,
    dataset_source_column: mapping?.source ?? null,
    dataset_completion_column: mapping?.completion ?? null,
    dataset_image_column: mapping?.image ?? null,
    dataset_skip_bad_rows: [dataset, dataset && testOf(dataset)].some((each) => each && each.badRowCount > 0),
    ...(dataset?.meaning ?? NO_MEANING),
  });
}

export function plansOf(
  configs: readonly TrainConfig[],
  datasets = useLibrary.getState().datasets ?? [],
): Promise<DataPlan[]> {
  return studio.call((api) => api.dataPlans(datasets, configs));
}

export async function formPlan(): Promise<DataPlan> {
  const config = await formConfig();
  return config ? (await plansOf([config]))[0] : {};
}

export function useFormPlan(): DataPlan | undefined {
  const config = useDraft(({ resolved }) => resolved?.config);
  const datasets = useLibrary((state) => state.datasets);
  const load = useCallback(
    async () => config && datasets && (await plansOf([config], datasets))[0],
    [config, datasets],
  );
  return useLoaded(load).value;
}

/** New data is for training, unless the form was waiting for just this and says all that there is to say. */
export async function adoptData(dataset: StoredDataset): Promise<void> {
  const { train, test } = await formPlan();
  const isNamed =
    test?.id === dataset.id || (train?.id === dataset.id && dataset.layout && dataset.testId === undefined);
  if (!isNamed) chooseData(dataset);
}

async function update(ids: readonly number[], changes: Pick<StoredDataset, 'meaning' | 'testId'>): Promise<void> {
  // At once, or the control would flick back until the worker had answered.
  useLibrary.setState(({ datasets }) => ({
    datasets: datasets?.map((dataset) => (ids.includes(dataset.id) ? { ...dataset, ...changes } : dataset)),
  }));
  for (const id of ids) await studio.call((api) => api.updateDataset(id, changes)).catch(reportLibraryError);
  await refreshLibrary();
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
