/** Which stored data sets a config would read. */
import { useCallback } from 'react';
import type { TrainConfig } from '../../methods/registry.ts';
import type { DataPlan } from '../../workers/data/protocol.ts';
import { formConfig, useDraft } from '../state/draft.ts';
import { useLibrary } from '../state/library.ts';
import { studio } from '../state/studio.ts';
import { useLoaded } from '../state/use-loaded.ts';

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
