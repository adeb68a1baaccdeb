/** The package's functions on Node. */
import { InputError } from '../base/errors.ts';
import { evaluate, type EvaluateOptions } from '../eval/evaluate.ts';
import { callersHost, downloadsOf, type CallOptions } from '../runs/caller.ts';
import type { ExportOptions } from '../runs/export/export.ts';
import { generate, type GenerateOptions } from '../runs/generate.ts';
import type { Host } from '../runs/host.ts';
import { train, type TrainOptions } from '../runs/train.ts';
import { exportModel } from './export-folder.ts';
import { nodeHost } from './host.ts';
import { caller } from './terminal.ts';

function onNode<Options, Result>(
  work: (host: Host, options: Options, onStart: () => void) => Promise<Result>,
): (options: Options & CallOptions) => Promise<Result> {
  return async (options) => {
    const { signal, detach } = downloadsOf(options);
    const host = callersHost(nodeHost({ allowRewards: true }), options);
    return caller.run({ ...options, signal }, work, host, options, detach).finally(detach);
  };
}

export const calls = {
  train: onNode((host, options: TrainOptions, onStart) => train(host, { ...options, onStart })),
  generate: onNode((host, options: GenerateOptions) => generate(host, options)),
  evaluate: onNode((host, options: EvaluateOptions) => evaluate(host, options)),
  exportModel: onNode(async (host, { output, ...request }: ExportOptions) => {
    if (!output) throw new InputError('On Node, exportModel needs output: the folder to write.');
    await exportModel(host, { ...request, output });
  }),
};
