/** The package for a browser, in which TensorFlow.js stays a lazy chunk, and its types. build-cli.ts makes Node's. */
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { copyFile, readFile, rm } from 'node:fs/promises';
import { basename, dirname, join, posix, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type Plugin } from 'esbuild';
import picomatch from 'picomatch';
import { JPEG_WASM } from '../src/cli/images.ts';
import { standIn } from './bundle.ts';

const FOLDER = 'dist/library';
const ALGEBRA = '@cortex-js/compute-engine';

/** On Node, TensorFlow.js requires `util`, which a bundle for browsers would leave empty. This is all that it uses of it. */
const portableUtil = standIn(
  'util',
  `export const { TextEncoder, TextDecoder } = globalThis;
  const kinds = [Float32Array, Int32Array, Uint8Array, Uint8ClampedArray];
  export const types = Object.fromEntries(kinds.map((kind) => ['is' + kind.name, (value) => value instanceof kind]));`,
);

const GLOB = /import\.meta\.glob<string>\('([^']+)', \{\s*query: '\?(url|raw)',[^}]*\}\)/g;

/** What Vite makes of an eager glob of addresses, or of a lazy one of texts. */
function expandGlob(folder: string, pattern: string, query: string): string {
  const { base, glob } = picomatch.scan(pattern);
  const names = readdirSync(join(folder, base), { recursive: true, encoding: 'utf8' });
  const paths = names.map((name) => name.replaceAll(sep, '/')).filter((name) => picomatch.isMatch(name, glob));
  const entries = paths.map((name) => {
    const path = posix.join(base, name);
    const address = relative(FOLDER, join(folder, path)).replaceAll(sep, '/');
    return query === 'url'
      ? `'${path}': new URL('${address}', import.meta.url).href`
      : `'${path}': async () => (await import('${path}', { with: { type: 'text' } })).default`;
  });
  return `({ ${entries.join(', ')} })`;
}

/**
 * Leaves workers and files as `new URL('./name', import.meta.url)`, which the user's bundler follows. Vite's library
 * mode cannot: it inlines every file as base64, and marks a worker's address as one to be left alone.
 */
const viteSyntax: Plugin = {
  name: 'vite-syntax',
  setup(bundler) {
    bundler.onLoad({ filter: /src[/\\]workers[/\\].*\.ts$/ }, async ({ path }) => ({
      loader: 'ts',
      contents: (await readFile(path, 'utf8'))
        .replace(GLOB, (_, pattern: string, query: string) => expandGlob(dirname(path), pattern, query))
        .replaceAll(".worker.ts', import.meta.url", ".worker.js', import.meta.url"),
    }));
  },
};

/**
 * By default Vite joins a worker and its lazy chunks into one file, of which the algebra system would be more than half.
 * It shares nothing with the rest, so it can be a file that a bundler only copies.
 */
const algebraApart: Plugin = {
  name: 'algebra-apart',
  setup(bundler) {
    const apart = "import(/* @vite-ignore */ /* webpackIgnore: true */ new URL('./algebra.js', import.meta.url).href)";
    bundler.onLoad({ filter: /algebra\.ts$/ }, async ({ path }) => ({
      loader: 'ts',
      contents: (await readFile(path, 'utf8')).replace(`import('${ALGEBRA}')`, apart),
    }));
  },
};

const common = {
  outdir: FOLDER,
  bundle: true,
  format: 'esm',
  platform: 'browser',
  target: 'es2023',
  logLevel: 'warning',
} as const;

await rm(FOLDER, { recursive: true, force: true });
await build({ ...common, entryPoints: { algebra: ALGEBRA }, minify: true });
await build({
  ...common,
  entryPoints: [
    'src/index.ts',
    'src/workers/library/library.worker.ts',
    'src/workers/rewards/sandbox.worker.ts',
    'src/workers/helper.worker.ts',
  ],
  entryNames: '[name]',
  splitting: true,
  external: ['zod', '@huggingface/transformers'],
  // esbuild does not apply a package's `browser` field to what its `exports` name.
  alias: { '@huggingface/hub': './node_modules/@huggingface/hub/dist/browser/index.mjs' },
  plugins: [portableUtil, viteSyntax, algebraApart],
});

await copyFile(new URL(import.meta.resolve(JPEG_WASM)), join(FOLDER, basename(JPEG_WASM)));

const tsc = fileURLToPath(import.meta.resolve('typescript/bin/tsc'));
execFileSync(process.execPath, [tsc, '-p', 'scripts/tsconfig.library.json'], { stdio: 'inherit' });
