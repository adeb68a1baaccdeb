import { ignoreInputError } from '../../base/errors.ts';
import { declaredBase, openAdapter } from '../../model/adapter.ts';
import { parameterCount, weightsDownloadBytes } from '../../model/download-size.ts';
import { readTrainedWith } from '../../runs/folder/trained-with.ts';
import { describeModel, type OpenOptions } from '../../runs/open-model.ts';
import type { AdapterSetUp, ModelSummary } from './protocol.ts';
import { hubOptions, localFiles, modelResolver, type ModelAccess } from './sources.ts';

/** Of a model on the Hub, it fetches the configs and asks for the weights' sizes. */
export async function modelSummary(
  name: string,
  access: ModelAccess,
  options: OpenOptions = {},
): Promise<ModelSummary> {
  const { files, baseFiles, architecture, trainedWith } = await describeModel(name, modelResolver(access), options);
  const whole = (baseFiles ?? files).name;
  const revision = baseFiles ? ((await baseFiles.commit?.()) ?? trainedWith?.config.model_revision) : options.revision;
  const stored = !!baseFiles && !!trainedWith;
  const downloadBytes = (await localFiles(whole, access))
    ? 0
    : await weightsDownloadBytes({ ...(await hubOptions(whole, access, revision)), stored }, architecture);
  return { architecture, parameters: parameterCount(architecture), downloadBytes, base: baseFiles?.name, trainedWith };
}

/** Makes no request of the Hub. Undefined if what this browser holds does not describe the model. */
export function cachedModelSummary(
  name: string,
  access: ModelAccess,
  options?: OpenOptions,
): Promise<ModelSummary | undefined> {
  return modelSummary(name, { ...access, cachedOnly: true }, options).catch(ignoreInputError);
}

/** Undefined unless the name is that of an adapter in this browser. */
export async function adapterSetUp(name: string, access: ModelAccess): Promise<AdapterSetUp | undefined> {
  const files = await localFiles(name, access);
  const declared = files && (await declaredBase(files));
  if (!files || !declared) return undefined;
  const { lora } = await openAdapter(files);
  const inFourBits = (await readTrainedWith(files))?.config.load_in_4bit;
  return { base: (await cachedModelSummary(name, access))?.base ?? declared.name, lora, inFourBits };
}
