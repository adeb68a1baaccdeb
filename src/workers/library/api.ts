/** The package's functions in a browser, in whichever thread loads them. */
import { blobSource } from '../../base/bytes.ts';
import { InputError, messageOf } from '../../base/errors.ts';
import { isStarterModel, starterFolder, type StarterModel } from '../../base/starters.ts';
import { evaluate, type EvaluateOptions } from '../../eval/evaluate.ts';
import type { ModelFiles } from '../../model/types.ts';
import { callersHost, downloadsOf, type CallOptions } from '../../runs/caller.ts';
import { exportFiles, type ExportOptions } from '../../runs/export/export.ts';
import { generate, type GenerateOptions } from '../../runs/generate.ts';
import type { Host } from '../../runs/host.ts';
import { train, type TrainOptions, type TrainResult } from '../../runs/train.ts';
import { withDatabase } from '../database.ts';
import { browserHost } from '../host.ts';
import { openSandbox, type Sandbox } from '../rewards/starter.ts';
import type { BrowserStore } from '../runs/store.ts';

/** The user's server has no starters. Their bundler finds them by these addresses, and serves them with the page. */
const STARTER_URLS = import.meta.glob<string>('../../../public/starter/**/*.*', {
  query: '?url',
  import: 'default',
  eager: true,
});

function packagedStarter(model: StarterModel): ModelFiles {
  return {
    name: model,
    async open(path) {
      const name = `${starterFolder(model)}/${path}`;
      const url = STARTER_URLS[`../../../public/${name}`];
      if (!url) return undefined;
      const response = await fetch(url).catch((error: unknown) => {
        throw new InputError(`${name}: ${url} cannot be reached (${messageOf(error)}).`);
      });
      if (!response.ok) throw new InputError(`${name}: ${url} answered HTTP ${response.status}.`);
      return blobSource(name, await response.blob());
    },
  };
}

function inBrowser<Options, Result>(
  work: (host: Host, options: Options, onStart: () => void) => Promise<Result>,
): (options: Options & CallOptions) => Promise<Result> {
  return (options) =>
    withDatabase((database) => {
      const { signal, detach } = downloadsOf(options);
      const sandboxes: Sandbox[] = [];
      const app = browserHost({
        hub: { endpoint: options.hub?.endpoint ?? '', token: options.hub?.token ?? '' },
        appUrl: location.href,
        database: () => Promise.resolve(database),
        signal,
        onActivity: ({ label: phase, fraction: done }) =>
          options.onProgress?.(done === undefined ? { phase } : { phase, done, total: 1 }),
      });
      const host: Host = {
        ...app,
        resolveModel: (name, ...version) =>
          isStarterModel(name) ? packagedStarter(name) : app.resolveModel(name, ...version),
        async startReward(name, code) {
          const sandbox = await openSandbox(name, code);
          sandboxes.push(sandbox);
          return sandbox.reward;
        },
      };
      return work(callersHost(host, options), options, detach).finally(() => {
        detach();
        for (const sandbox of sandboxes) sandbox.close();
      });
    });
}

/** The app goes on with a run that it cannot store, as its user can still export the weights. A program could not. */
function trainStored(host: Host, options: TrainOptions, onStart: () => void): Promise<TrainResult> {
  return train(host, {
    ...options,
    onStart({ recorder }) {
      onStart();
      if ((recorder.store as BrowserStore).id < 0)
        throw new InputError(`${options.output}: this browser refused to store the run. Free some space for the site.`);
    },
  });
}

export const calls = {
  train: inBrowser(trainStored),
  generate: inBrowser((host, options: GenerateOptions) => generate(host, options)),
  evaluate: inBrowser((host, options: EvaluateOptions) => evaluate(host, options)),
  exportModel: inBrowser(async (host, options: ExportOptions & CallOptions) => {
    const { zipFiles } = await import('../runs/zip.ts');
    return zipFiles(await exportFiles(host, options), () => options.signal?.throwIfAborted());
  }),
};
