import { probeAdapter } from './adapter.ts';
import { configApi } from '../config/api.ts';
import { dataApi } from '../data/api.ts';
import { evaluationsApi } from '../evaluations/api.ts';
import { modelsApi } from '../models/api.ts';
import { rewardsApi } from '../rewards/api.ts';
import { runsApi } from '../runs/api.ts';
import { serve } from '../serve.ts';
import { tablesApi } from '../tables/api.ts';

const api = {
  adapter: probeAdapter,
  ...configApi,
  ...dataApi,
  ...modelsApi,
  ...runsApi,
  ...evaluationsApi,
  ...rewardsApi,
  ...tablesApi,
};

export type StudioWorker = typeof api;

serve(api);
