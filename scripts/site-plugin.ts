/** What the built site has and the development server lacks: a content security policy, and a service worker. */
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { build } from 'esbuild';
import type { Plugin } from 'vite';
import { CONTENT_POLICY } from '../src/base/content-policy.ts';

/** Kept only once they have been used: the runtime for text columns, which needs the Hub anyway, and a benchmark's peer. */
const ON_DEMAND = /^assets\/(ort[-.]|transformers\.web-|jax-)/;

async function writeServiceWorker(folder: string): Promise<void> {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((path) => statSync(join(folder, path)).isFile())
    .map((path) => path.replaceAll(sep, '/'))
    .sort();
  const files = paths.filter((path) => !ON_DEMAND.test(path));
  const onDemand = paths.filter((path) => ON_DEMAND.test(path));
  const hash = createHash('sha256').update(paths.join());
  for (const path of files) hash.update(readFileSync(join(folder, path)));
  await build({
    entryPoints: ['src/workers/offline/service-worker.ts'],
    outfile: join(folder, 'service-worker.js'),
    bundle: true,
    minify: true,
    define: { SITE: JSON.stringify({ version: hash.digest('hex').slice(0, 16), files, onDemand }) },
  });
}

export function site(): Plugin {
  return {
    name: 'rollout-studio:site',
    apply: 'build',
    transformIndexHtml: () => [
      { tag: 'meta', attrs: { 'http-equiv': 'Content-Security-Policy', content: CONTENT_POLICY } },
    ],
    writeBundle: ({ dir }) => writeServiceWorker(dir!),
  };
}
