/** All that this browser holds, and what depends on what. */
import { useCallback, useEffect } from 'react';
import { create } from 'zustand';
import { fileNameOf } from '../../base/bytes.ts';
import { withKeys } from '../../eval/eval-json.ts';
import type { StoredTable } from '../../storage/tables.ts';
import type { DataPlan, HeldModel, StoredDataset } from '../../workers/data/protocol.ts';
import type { EvaluationSummary } from '../../workers/evaluations/protocol.ts';
import type { RunSummary } from '../../workers/runs/protocol.ts';
import { formPlan, plansOf } from '../data/plans.ts';
import { chooseData, chooseTest } from '../data/train-data.ts';
import { editJson, useEvalForm } from '../evaluate/form.ts';
import { panelOf } from '../methods/panels.ts';
import { forgetInPlayground } from '../playground/open.ts';
import { formConfig, setValues } from '../state/draft.ts';
import { refreshLibrary, reportLibraryError, useLibrary } from '../state/library.ts';
import { refreshModels, useStoredModels } from '../state/models.ts';
import { refreshRuns, useRuns } from '../state/runs.ts';
import { studio } from '../state/studio.ts';
import { useLoaded } from '../state/use-loaded.ts';

export interface Holdings {
  readonly datasets: readonly StoredDataset[];
  readonly tables: readonly StoredTable[];
  readonly models: readonly HeldModel[];
  readonly runs: readonly (RunSummary & { readonly data: DataPlan })[];
  readonly evaluations: readonly EvaluationSummary[];
  readonly usage?: number;
  readonly isPersistent: boolean;
}

/** Counts the changes that no store tells of. */
const useChanges = create(() => 0);

export function noteChange(): void {
  useChanges.setState((count) => count + 1, true);
}

export function useHoldings(): Holdings | undefined {
  const datasets = useLibrary((state) => state.datasets);
  const tables = useLibrary((state) => state.tables);
  const runs = useRuns((state) => state.runs);
  const added = useStoredModels((state) => state.models);
  const changes = useChanges();
  useEffect(() => {
    void Promise.all([refreshLibrary(), refreshRuns()]);
    addEventListener('focus', noteChange);
    return () => removeEventListener('focus', noteChange);
  }, []);

  const load = useCallback(async (): Promise<Holdings | undefined> => {
    if (!datasets || !runs) return undefined;
    const [models, evaluations, plans, estimate, isPersistent] = await Promise.all([
      studio.call((api) => api.heldModels()),
      studio.call((api) => api.listEvaluations()),
      plansOf(
        runs.map(({ config }) => config),
        datasets,
      ),
      navigator.storage.estimate(),
      navigator.storage.persisted(),
    ]);
    return {
      datasets,
      tables,
      models,
      runs: runs.map((run, i) => ({ ...run, data: panelOf(run.config).tablesOf ? {} : plans[i] })),
      evaluations,
      ...estimate,
      isPersistent,
    };
    // eslint-disable-next-line react-hooks/exhaustive-deps -- the last two only say when to look again.
  }, [datasets, tables, runs, added, changes]);
  const { value, error } = useLoaded(load);
  useEffect(() => void (error && reportLibraryError(error)), [error]);
  return value;
}

/** What would suffer if something were deleted. */
export interface Dependent {
  readonly text: string;
  /** It is reading it right now. */
  readonly isBusy?: boolean;
}

function runNeeding({ title, status }: RunSummary, ifFinished: string): Dependent {
  if (status === 'training') return { text: `The run “${title}” is training with it. Stop that first.`, isBusy: true };
  return { text: `The run “${title}” needs it ${status === 'finished' ? ifFinished : 'to resume'}.` };
}

function evaluationsNeeding({ evaluations }: Holdings, uses: (evaluation: EvaluationSummary) => boolean): Dependent[] {
  return evaluations
    .filter((evaluation) => evaluation.status !== 'finished' && uses(evaluation))
    .map(({ title, status }) =>
      status === 'running'
        ? { text: `The evaluation “${title}” is using it. Cancel that first.`, isBusy: true }
        : { text: `The evaluation “${title}” needs it to resume.` },
    );
}

export function runsOn({ id }: StoredDataset, { runs }: Holdings): RunSummary[] {
  return runs.filter(({ data }) => data.train?.id === id || data.test?.id === id);
}

export function dependentsOfData(dataset: StoredDataset, holdings: Holdings): Dependent[] {
  const names = [dataset, ...holdings.datasets.filter(({ testId }) => testId === dataset.id)].map(({ name }) => name);
  return [
    ...runsOn(dataset, holdings).map((run) => runNeeding(run, 'to go on from a checkpoint')),
    ...evaluationsNeeding(holdings, ({ dataset: path }) => names.some((name) => `/${path}`.endsWith(`/${name}`))),
  ];
}

export function dependentsOfTable({ name }: StoredTable, { runs }: Holdings): Dependent[] {
  return runs
    .filter(({ config }) => panelOf(config).tablesOf?.(config).includes(name))
    .map((run) => runNeeding(run, 'to go on from a checkpoint'));
}

export function runsWith({ name }: HeldModel, { runs }: Holdings): RunSummary[] {
  return runs.filter(({ config }) => config.model_name_or_path === name || config.init_weights_from === name);
}

export function dependentsOfModel(model: HeldModel, holdings: Holdings): Dependent[] {
  const adapters = holdings.models.filter(({ base }) => base === model.name);
  return [
    ...runsWith(model, holdings).map((run) =>
      runNeeding(run, run.config.use_peft ? 'to use its checkpoints' : 'to go on from a checkpoint'),
    ),
    ...adapters.map(({ name }) => ({ text: `The adapter ${name} needs it as its base.` })),
    ...evaluationsNeeding(holdings, ({ models }) => models.includes(model.name)),
  ];
}

/** The forms that name it follow it, as the stored runs do. */
export async function renameData(stored: StoredDataset | StoredTable, name: string): Promise<void> {
  await studio.call((api) => api.renameData(stored.id, name));
  const isOld = (path: unknown): boolean => typeof path === 'string' && fileNameOf(path) === stored.name;
  const [config, isTable] = [await formConfig(), !('rows' in stored)];
  for (const key of ['dataset_name', 'eval_dataset_name'] as const) {
    if (isOld(config?.[key]) && (panelOf(config).tablesOf !== undefined) === isTable) setValues({ [key]: name });
  }
  if (!isTable && isOld(useEvalForm.getState().draft?.json[0].dataset_name)) {
    editJson((json) => withKeys(json, 0, { dataset_name: name }));
  }
  await Promise.all([refreshLibrary(), refreshRuns()]);
}

export async function deleteDataset({ id }: StoredDataset): Promise<void> {
  const { train, test } = await formPlan();
  await studio.call((api) => api.deleteEntries([id]));
  if (train?.id === id) await chooseData(undefined);
  else if (test?.id === id) chooseTest(undefined);
  await refreshLibrary();
}

export async function deleteTable({ id }: StoredTable): Promise<void> {
  await studio.call((api) => api.deleteEntries([id]));
  await refreshLibrary();
}

export async function deleteModel({ name, entries }: HeldModel): Promise<void> {
  await studio.call((api) => api.deleteEntries(entries));
  forgetInPlayground(name);
  await refreshModels();
  noteChange();
}
