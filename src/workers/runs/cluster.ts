/** The zip that goes on with a stored checkpoint in TRL. */
import { textFile, type OutputFile } from '../../base/bytes.ts';
import type { TrainConfig } from '../../config/schema.ts';
import { checkTravels, clusterFiles } from '../../export/cluster.ts';
import { openNamedModel } from '../../inference/open.ts';
import { dataSplits } from '../data/sources.ts';
import { modelResolver, type ModelAccess } from '../models/sources.ts';

const PROGRAM = import.meta.glob<string>('../../../python/cluster/**/*.{py,yaml,txt}', {
  query: '?raw',
  import: 'default',
  eager: true,
});

export async function storedClusterFiles(
  name: string,
  config: TrainConfig,
  access: ModelAccess,
): Promise<OutputFile[]> {
  checkTravels(name, config);
  return clusterFiles({
    config,
    model: await openNamedModel(name, modelResolver(access)),
    data: await dataSplits(config, { database: access.database, hub: access.hub }),
    program: Object.entries(PROGRAM).map(([path, text]) => textFile(path.split('python/cluster/')[1], text)),
  });
}
