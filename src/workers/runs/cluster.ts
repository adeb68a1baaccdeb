/** The zip that goes on with a stored checkpoint in TRL. */
import { textFile, type OutputFile } from '../../base/bytes.ts';
import type { TrainConfig } from '../../config/keys.ts';
import { rulesOf } from '../../data/keys.ts';
import { checkTravels, clusterFiles } from '../../runs/export/trl.ts';
import { dataDigest } from '../../runs/folder/data-digest.ts';
import type { RunFacts } from '../../runs/folder/run-file.ts';
import { openNamedModel } from '../../runs/open-model.ts';
import { checkSameData } from '../../runs/resume.ts';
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
  facts: RunFacts,
  access: ModelAccess,
): Promise<OutputFile[]> {
  checkTravels(name, config);
  const data = await dataSplits(config, { database: access.database, hub: access.hub }, rulesOf(facts));
  checkSameData(config.dataset_name, facts, await dataDigest(data));
  return clusterFiles({
    config,
    model: await openNamedModel(name, modelResolver(access)),
    data,
    program: Object.entries(PROGRAM).map(([path, text]) => textFile(path.split('python/cluster/')[1], text)),
  });
}
