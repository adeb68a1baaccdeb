/** The host in a browser: IndexedDB, the page's server and the Hub, and consent from the page. */
import { textFile, type OutputFile } from '../base/bytes.ts';
import type { DownloadProgress } from '../base/hub.ts';
import type { Host } from '../runs/host.ts';
import { featureCache } from '../storage/datasets.ts';
import { openStoredTable } from '../storage/tables.ts';
import { browserGpu } from './browser-gpu.ts';
import { openData, openSplit } from './data/sources.ts';
import { lazyDatabase, type LazyDatabase } from './database.ts';
import { modelResolver } from './models/sources.ts';
import type { Activity, Origins } from './protocol.ts';
import type { MayRunReward } from './rewards/protocol.ts';
import { rewardStarter } from './rewards/starter.ts';
import { openNamedRun } from './runs/store.ts';
import { throttled } from './serve.ts';

interface BrowserOptions extends Origins {
  readonly database?: LazyDatabase;
  readonly onActivity?: (activity: Activity) => void;
  /** Without it, no JavaScript from a config is run. */
  readonly mayRun?: MayRunReward;
  readonly judgeKey?: Host['judgeKey'];
  /** Abandons a download. */
  readonly signal?: AbortSignal;
  readonly log?: Host['log'];
}

/** The ONNX runtime is served with the app, and fetched only when it is needed. */
async function transformers(): Promise<typeof import('@huggingface/transformers')> {
  const library = await import('@huggingface/transformers');
  // With no paths, the runtime takes the files that were bundled with it, and not those of a CDN.
  Object.assign(library.env.backends.onnx.wasm ?? {}, { wasmPaths: undefined, numThreads: 1 });
  library.env.useWasmCache = false;
  return library;
}

async function clusterProgram(): Promise<OutputFile[]> {
  const texts = import.meta.glob<string>('../../python/cluster/**/*.{py,yaml,txt}', {
    query: '?raw',
    import: 'default',
  });
  return Promise.all(
    Object.entries(texts).map(async ([path, read]) => textFile(path.split('python/cluster/')[1], await read())),
  );
}

function downloadActivity({ file, loaded, total }: DownloadProgress): Activity {
  const size = total && total > 2 ** 20 ? ` (${Math.round(total / 2 ** 20)} MiB)` : '';
  return { label: `downloading ${file}${size}`, fraction: total ? loaded / total : undefined };
}

export function browserHost(options: BrowserOptions): Host {
  const { hub, appUrl, signal, database = lazyDatabase(), onActivity, mayRun = () => Promise.resolve(false) } = options;
  const report = throttled<Activity>(
    (activity) => onActivity?.(activity),
    ({ label }) => label,
  );
  const data = { database, hub, signal, onActivity: report };
  return {
    resolveModel: modelResolver({
      ...{ hub, appUrl, database, signal },
      onProgress: (download) => report(downloadActivity(download)),
      onWait: (seconds) => report({ label: `trying the Hub again in ${seconds} s` }),
    }),
    openData: (config, rules) => openData(config, data, rules),
    openSplit: (name, split, keys) => openSplit(name, split, data, keys),
    openTable: async (name) => openStoredTable(await database(), name),
    openStore: (output, resume) => openNamedRun(database, output, resume),
    requestGpu: browserGpu,
    transformers,
    sightAids: { cache: featureCache(database) },
    startReward: rewardStarter(mayRun),
    judgeKey: options.judgeKey ?? (() => undefined),
    clusterProgram,
    log: options.log ?? (() => undefined),
    onProgress: ({ phase, done = 0, total }) => report({ label: phase, fraction: total ? done / total : undefined }),
  };
}
