import type { TrainConfig } from '../../methods/registry.ts';
import { download } from '../download.ts';
import { studio } from '../state/studio.ts';

/** Every key, in a file that the app and `rollout train --config` both take. */
export async function downloadConfig(name: string, config: TrainConfig): Promise<void> {
  const text = await studio.call((api) => api.configYaml(config));
  download(`${name}.yaml`, new Blob([text], { type: 'application/yaml' }));
}
