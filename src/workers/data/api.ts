/** The studio worker's calls about data sets and the Library. */
import { scan, type Row } from '../../data/dataset.ts';
import { heldOutCount } from '../../data/splits.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import { renameData } from '../../storage/data-names.ts';
import { listDatasets, openDataset, updateDataset } from '../../storage/datasets.ts';
import { deleteAbandonedEntries, deleteEntry } from '../../storage/entries.ts';
import { deleteIncoming } from '../../storage/files.ts';
import type { DatasetDetails } from '../../storage/records.ts';
import { withDatabase } from '../database.ts';
import { imageById } from '../images.ts';
import { planOf } from './names.ts';
import type { DataPlan, DatasetReport, HeldModel, StoredDataset, StoredRows } from './protocol.ts';

export const dataApi = {
  /** Also sweeps up what closed tabs left half-done. */
  datasets: (): Promise<StoredDataset[]> =>
    withDatabase(async (database) => {
      await deleteAbandonedEntries(database);
      await deleteIncoming(database);
      return listDatasets(database);
    }),

  dataPlans: (datasets: readonly StoredDataset[], configs: readonly TrainConfig[]): DataPlan[] =>
    configs.map((config) => planOf(datasets, config)),

  heldOutCount,

  datasetReport: (dataset: StoredRows): Promise<DatasetReport> =>
    withDatabase(async (database) => {
      const stored = await database.get('datasetReports', dataset.id);
      if (stored) return stored;
      const { summariseRows } = await import('../../tasks/tagged/data-summary.ts');
      const report = { summary: await summariseRows(scan(openDataset(database, dataset))), notices: [], badRows: [] };
      await database.put('datasetReports', report, dataset.id);
      return report;
    }),

  datasetRow: (dataset: StoredRows, index: number): Promise<Row> =>
    withDatabase(async (database) => (await openDataset(database, dataset).rows([index]))[0]),

  image: (id: string): Promise<Uint8Array | undefined> =>
    withDatabase((database) => imageById(id, () => Promise.resolve(database))),

  updateDataset: (id: number, changes: Pick<DatasetDetails, 'meaning' | 'testId'>): Promise<void> =>
    withDatabase((database) => updateDataset(database, id, changes)),

  renameData: (id: number, name: string): Promise<void> => withDatabase((database) => renameData(database, id, name)),

  heldModels: async (): Promise<HeldModel[]> => withDatabase((await import('./held-models.ts')).heldModels),

  deleteEntries: (ids: readonly number[]): Promise<void> =>
    withDatabase(async (database) => {
      for (const id of ids) await deleteEntry(database, id);
    }),
};
