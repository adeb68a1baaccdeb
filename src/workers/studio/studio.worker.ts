import { findAdapter, summariseAdapter } from '../../gpu/device.ts';
import { listTables } from '../../storage/tables.ts';
import { configApi } from '../config/api.ts';
import { cpuThreads } from '../cpu-threads.ts';
import { dataApi } from '../data/api.ts';
import { withDatabase } from '../database.ts';
import { evaluationsApi } from '../evaluations/api.ts';
import { modelsApi } from '../models/api.ts';
import type { AdapterReport } from '../protocol.ts';
import { rewardsApi } from '../rewards/api.ts';
import { runsApi } from '../runs/api.ts';
import { queueApi } from '../runs/queue.ts';
import { serve } from '../serve.ts';

async function probeAdapter(): Promise<AdapterReport> {
  const cpu = { threads: cpuThreads(), isHeldBack: !crossOriginIsolated && navigator.hardwareConcurrency > 1 };
  if (!isSecureContext) return { kind: 'insecure', cpu };
  if (!navigator.gpu) return { kind: 'unsupported', cpu };
  const adapter = await findAdapter(navigator.gpu);
  if (!adapter) return { kind: 'no-adapter', cpu };
  const { name, software } = summariseAdapter(adapter.info);
  return { kind: software ? 'software' : 'hardware', name, cpu };
}

const api = {
  adapter: probeAdapter,
  tables: () => withDatabase(listTables),
  ...configApi,
  ...dataApi,
  ...modelsApi,
  ...runsApi,
  ...queueApi,
  ...evaluationsApi,
  ...rewardsApi,
};

export type StudioWorker = typeof api;

serve(api);
