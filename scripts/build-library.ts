/** The package's entry: one bundle for browsers and Node, in which TensorFlow.js stays a lazy chunk, and its types. */
import { execFileSync } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { build, type Plugin } from 'esbuild';

const FOLDER = 'dist/library';

/** On Node, TensorFlow.js requires `util`, which a bundle for browsers would leave empty. This is all that it uses of it. */
const UTIL = `
  export const { TextEncoder, TextDecoder } = globalThis;
  const kinds = [Float32Array, Int32Array, Uint8Array, Uint8ClampedArray];
  export const types = Object.fromEntries(kinds.map((kind) => ['is' + kind.name, (value) => value instanceof kind]));
`;

const portableUtil: Plugin = {
  name: 'portable-util',
  setup(bundler) {
    bundler.onResolve({ filter: /^util$/ }, ({ path }) => ({ path, namespace: 'portable' }));
    bundler.onLoad({ filter: /^util$/, namespace: 'portable' }, () => ({ contents: UTIL }));
  },
};

await rm(FOLDER, { recursive: true, force: true });
await build({
  entryPoints: ['src/index.ts'],
  outdir: FOLDER,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'browser',
  target: 'es2023',
  external: ['zod'],
  plugins: [portableUtil],
  logLevel: 'warning',
});
const tsc = fileURLToPath(import.meta.resolve('typescript/bin/tsc'));
execFileSync(process.execPath, [tsc, '-p', 'scripts/tsconfig.library.json'], { stdio: 'inherit' });
