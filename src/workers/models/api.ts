/** The studio worker's calls about models. */
import type { Database } from '../../storage/database.ts';
import { listEntries } from '../../storage/entries.ts';
import { withDatabase, withLazyDatabase } from '../database.ts';
import type { Choice, Example, Inherited } from '../playground/protocol.ts';
import type { Origins } from '../protocol.ts';
import { throttled } from '../serve.ts';
import type { AdapterSetUp, AddedModel, AddOutcome, ModelFolder } from './protocol.ts';

/** Oldest first. A folder with a slash in its name belongs to a run. */
async function addedModels(database: Database): Promise<AddedModel[]> {
  const entries = (await listEntries(database, 'folder')).filter(({ name }) => !name.includes('/'));
  return [...new Map(entries.map(({ name, length }) => [name, { name, bytes: length }])).values()];
}

let adding: AbortController | undefined;

export const modelsApi = {
  addedModels: () => withDatabase(addedModels),

  async addModel(
    folder: ModelFolder,
    base: string | undefined,
    origins: Origins,
    onProgress: (fraction: number) => void,
  ): Promise<AddOutcome> {
    const { signal } = (adding = new AbortController());
    const { addModel } = await import('./add.ts');
    const options = { base, signal, onProgress: throttled(onProgress) };
    try {
      return await withDatabase((opened) =>
        addModel(folder, { ...origins, database: () => Promise.resolve(opened) }, options),
      );
    } catch (error) {
      if (signal.aborted) return { kind: 'cancelled' };
      throw error;
    }
  },

  cancelAddModel: () => adding?.abort(),

  async playgroundSettings(choice: Choice, origins: Origins): Promise<Inherited> {
    const { inheritedSettings } = await import('../playground/settings.ts');
    return withLazyDatabase((database) => inheritedSettings(choice, { ...origins, database }));
  },

  async playgroundExample(dataset: string, index: number, choice: Choice, origins: Origins): Promise<Example> {
    const { exampleFrom } = await import('../playground/settings.ts');
    return withLazyDatabase((database) => exampleFrom(dataset, index, choice, { ...origins, database }));
  },

  async adapterSetUp(name: string, origins: Origins): Promise<AdapterSetUp | undefined> {
    const { adapterSetUp } = await import('./summary.ts');
    return withLazyDatabase((database) => adapterSetUp(name, { ...origins, database }));
  },
};
