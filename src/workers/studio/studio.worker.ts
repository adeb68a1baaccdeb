import { NoAdapterError } from '../../gpu/device.ts';
import { requestWebGpu } from '../../gpu/webgpu.ts';
import { listTables } from '../../storage/tables.ts';
import { configApi } from '../config/api.ts';
import { dataApi } from '../data/api.ts';
import { withDatabase } from '../database.ts';
import { evaluationsApi } from '../evaluations/api.ts';
import { modelsApi } from '../models/api.ts';
import type { AdapterReport } from '../protocol.ts';
import { rewardsApi } from '../rewards/api.ts';
import { runsApi } from '../runs/api.ts';
import { serve } from '../serve.ts';

/** Asks for a device just as a run will, so that what the page reports is what training gets. */
async function probeAdapter(): Promise<AdapterReport> {
  if (!isSecureContext) return { kind: 'insecure' };
  if (!navigator.gpu) return { kind: 'unsupported' };
  try {
    const gpu = await requestWebGpu(navigator.gpu);
    gpu.destroy();
    return { kind: gpu.adapter.software ? 'software' : 'hardware', name: gpu.adapter.name };
  } catch (error) {
    if (error instanceof NoAdapterError) return { kind: 'no-adapter' };
    throw error;
  }
}

const api = {
  adapter: probeAdapter,
  tables: () => withDatabase(listTables),
  ...configApi,
  ...dataApi,
  ...modelsApi,
  ...runsApi,
  ...evaluationsApi,
  ...rewardsApi,
};

export type StudioWorker = typeof api;

serve(api);
