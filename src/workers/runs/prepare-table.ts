/** Everything before the first step of a run on a table. It needs no GPU. */
import { modelCard } from '../../runs/export/model-card.ts';
import { openNamedModel } from '../../runs/open-model.ts';
import { bytesOfFiles, folderFromBytes } from '../../methods/verifiable-rl/files/in-memory.ts';
import { inputsFor } from '../../methods/verifiable-rl/studio/inputs.ts';
import { SavedTableRun } from '../../methods/verifiable-rl/studio/saved-table-run.ts';
import { exportedTableFiles } from '../../runs/folder/checkpoint.ts';
import { openStoredTable } from '../../storage/tables.ts';
import { browserGpu } from '../browser-gpu.ts';
import { downloadActivity, modelResolver, type ModelAccess } from '../models/sources.ts';
import type { Activity } from '../protocol.ts';
import { browserEmbedder } from '../tables/embedder.ts';
import { throttled } from '../throttle.ts';
import type { RunUpdate } from './protocol.ts';
import type { PreparedRun } from './session.ts';
import { beginKeeping, type Start } from './start.ts';

export async function prepareTableRun(start: Start, send: (update: RunUpdate) => void): Promise<PreparedRun> {
  const { config, database, origins, keys, stored } = start;
  const report = throttled<Activity>(
    (activity) => send({ type: 'activity', ...activity }),
    ({ label }) => label,
  );
  const access: ModelAccess = { ...origins, database, onProgress: (download) => report(downloadActivity(download)) };
  report({ label: 'reading the table' });
  const inputs = await inputsFor(config, {
    openTable: async (name) => openStoredTable(await database(), name),
    embed: browserEmbedder(config.vrl_embedding_model, access, report),
    openModel: (name, options) =>
      openNamedModel(name, modelResolver(access), { ...options, stored: stored?.step !== undefined }),
    requestGpu: browserGpu,
    judgeKey: (address) => keys.current[address],
  });
  const checkpoint = stored?.step === undefined ? undefined : await stored.keeping.store.openCheckpoint(stored.step);
  const run = await SavedTableRun.open(config, inputs, checkpoint, (label, fraction) => report({ label, fraction }));
  const casesOf = (): [] => [];
  return {
    ...(await beginKeeping(start, run, run.start, run.facts, casesOf)),
    run,
    keys,
    casesOf,
    async capture() {
      const { step, files } = await run.weights();
      const card = modelCard({ trainedWith: { config, step }, format: 'networks', seesImages: false });
      const folder = folderFromBytes(await bytesOfFiles(files));
      return { step, filesAs: async () => [...(await exportedTableFiles(folder)), card] };
    },
  };
}
