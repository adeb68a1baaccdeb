/** The studio worker's calls about training configs, and about what work will cost. */
import { blobSource } from '../../base/bytes.ts';
import { editKeys } from '../../config/yaml-edits.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import { linkOf, readLink } from '../../runs/config/link.ts';
import { configToYaml } from '../../runs/config/yaml.ts';
import { presetSummaries, resolveDraft, reviewDraft, switchedDraft } from './draft.ts';
import type { Draft, ForecastOptions, SamplingJob } from './protocol.ts';

export const configApi = {
  presets: presetSummaries,
  resolve: resolveDraft,
  review: reviewDraft,
  switchedDraft,
  configYaml: configToYaml,
  editKeys,
  linkOfDraft: (draft: Draft) => linkOf(draft.preset, resolveDraft(draft).config),
  readLink,
  readConfig: async (file: File) => (await import('./file.ts')).readConfig(file),
  readPrinciples: async (file: File) =>
    (await import('../../methods/evo-pi/principles.ts')).readPrinciples(blobSource(file.name, file)),
  measureSpeed: async () => (await import('./probe.ts')).probeSpeed(),
  forecastRun: async (config: TrainConfig, options: ForecastOptions) =>
    (await import('./forecast.ts')).forecastRun(config, options),
  forecastSampling: async (jobs: readonly SamplingJob[], options: ForecastOptions) =>
    (await import('./forecast.ts')).forecastSampling(jobs, options),
};
