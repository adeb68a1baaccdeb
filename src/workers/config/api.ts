/** The studio worker's calls about training configs, and about what work will cost. */
import { blobSource } from '../../base/bytes.ts';
import { editKeys } from '../../config/yaml-edits.ts';
import { allMethods, type ConfigKey, type TrainConfig } from '../../methods/registry.ts';
import { linkOf, readLink } from '../../runs/config/link.ts';
import { configToYaml } from '../../runs/config/yaml.ts';
import { readConfig, resolveDraft, reviewDraft } from './draft.ts';
import type { AdapterSpeed, Draft, ForecastOptions, SamplingJob } from './protocol.ts';

export const configApi = {
  resolve: resolveDraft,
  review: reviewDraft,
  configYaml: configToYaml,
  editKeys,
  linkOfDraft: (draft: Draft) => linkOf(draft.preset, resolveDraft(draft).config),
  readLink,
  readConfig,
  /** What takes the place of a path, for one of a method's `fileKeys`. */
  readKeyFile: (key: ConfigKey, file: File) =>
    allMethods()
      .find(({ fileKeys }) => fileKeys?.[key])!
      .fileKeys![key](blobSource(file.name, file)),
  measureSpeed: async (device: 'webgpu' | 'cpu') => (await import('./probe.ts')).probeSpeed(device),
  forecastRun: async (config: TrainConfig, options: ForecastOptions) =>
    (await import('./forecast.ts')).forecastRun(config, options),
  suggestModels: async (config: TrainConfig, speed?: AdapterSpeed) =>
    (await import('./forecast.ts')).suggestModels(config, speed),
  forecastSampling: async (jobs: readonly SamplingJob[], options: ForecastOptions) =>
    (await import('./forecast.ts')).forecastSampling(jobs, options),
};
