/** The host on Node: folders, the Hub's cache on disk, Dawn or threads, and consent at a terminal. */
import { readdir, readFile } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { textFile, type OutputFile } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import type { EvalHost } from '../eval/evaluate.ts';
import { openData, openSplit } from './datasets.ts';
import { provideNavigatorGpu } from './dawn.ts';
import { openRunFolder } from './disk-store.ts';
import { namedGpu } from './gpu.ts';
import { featureCache, jpegWasm } from './images.ts';
import { inputFile } from './input-file.ts';
import { judgeKey } from './judge-key.ts';
import { resolveModel } from './models.ts';
import { cachePath, packagePath } from './paths.ts';
import { rewardStarter, type RewardOptions } from './rewards.ts';
import { say, showProgress } from './terminal.ts';

/** Its native ONNX runtime is large, so the package does not bring it along. */
async function transformers(): Promise<typeof import('@huggingface/transformers')> {
  const library = await import('@huggingface/transformers').catch(() => {
    throw new InputError(
      'A text column needs transformers.js. Run "npm install @huggingface/transformers", or leave the column out of the slots.',
    );
  });
  library.env.cacheDir = cachePath('onnx');
  return library;
}

async function clusterProgram(): Promise<OutputFile[]> {
  const folder = packagePath('python/cluster');
  const paths = (await readdir(folder, { recursive: true })).filter((path) => /\.(py|yaml|txt)$/.test(path));
  return Promise.all(
    paths.map(async (path) => textFile(path.replaceAll(sep, '/'), await readFile(join(folder, path), 'utf8'))),
  );
}

export function nodeHost(options: RewardOptions = {}): EvalHost {
  return {
    resolveModel,
    openData,
    openSplit,
    openTable: inputFile,
    openPath: inputFile,
    openStore: openRunFolder,
    openResults: async (request) => (await import('./eval-folder.ts')).openResultsFolder(request),
    requestGpu: namedGpu,
    exposeWebGpu: provideNavigatorGpu,
    transformers,
    sightAids: { jpegWasm, cache: featureCache() },
    startReward: rewardStarter(options),
    judgeKey,
    clusterProgram,
    log: say,
    onProgress: ({ phase, done, total }) => showProgress(total === undefined ? phase : `${phase}: ${done}/${total}`),
  };
}
