import type { OutputFile } from '../../base/bytes.ts';
import type { Gpu } from '../../gpu/device.ts';
import { readTrainedWeights } from '../../model/adapter.ts';
import { adapterFiles, mergedFiles } from '../../model/export.ts';
import { exportedWithFile } from '../folder/trained-with.ts';
import type { OpenedModel } from '../open-model.ts';

/** The model as PEFT or transformers reads it, with what it was trained with. Only the merge of a 4-bit run asks for a GPU. */
export async function exportFiles(
  { base, adapter, trainedWith }: OpenedModel,
  format: 'adapter' | 'merged',
  requestGpu?: () => Promise<Gpu>,
): Promise<OutputFile[]> {
  const trained = adapter ?? (await readTrainedWeights(base.files));
  const fourBitGpu = adapter && trainedWith?.config.load_in_4bit ? requestGpu : undefined;
  const files = await (format === 'adapter' ? adapterFiles(base, trained) : mergedFiles(base, trained, fourBitGpu));
  return trainedWith ? [...files, exportedWithFile(trainedWith, format)] : files;
}
