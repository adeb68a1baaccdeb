/** Which stored data sets a config would read. */
import { useCallback } from 'react';
import { methodOf, type TrainConfig } from '../../methods/registry.ts';
import type { DataPlan, StoredDataset } from '../../workers/data/protocol.ts';
import { formConfig, useDraft } from '../state/draft.ts';
import { useLibrary } from '../state/library.ts';
import { studio } from '../state/studio.ts';
import { useLoaded } from '../state/use-loaded.ts';

export function plansOf(
  configs: readonly TrainConfig[],
  datasets: readonly StoredDataset[] = useLibrary.getState().datasets ?? [],
): Promise<DataPlan[]> {
  return studio.call((api) => api.dataPlans(datasets, configs));
}

/** Another kind of run reads no data set, though one may have the name of its table. */
async function planOf(config: TrainConfig | undefined, datasets?: readonly StoredDataset[]): Promise<DataPlan> {
  return config && !methodOf(config).kind ? (await plansOf([config], datasets))[0] : {};
}

export async function formPlan(): Promise<DataPlan> {
  return planOf(await formConfig());
}

export function useFormPlan(): DataPlan | undefined {
  const config = useDraft(({ resolved }) => resolved?.config);
  const datasets = useLibrary((state) => state.datasets);
  const load = useCallback(async () => config && datasets && planOf(config, datasets), [config, datasets]);
  return useLoaded(load).value;
}
