/** The package's entry: one bundle for browsers and Node, in which TensorFlow.js stays a lazy chunk, and its types. */
import { execFileSync } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const FOLDER = 'dist/library';

await rm(FOLDER, { recursive: true, force: true });
await build({
  entryPoints: ['src/library/index.ts'],
  outdir: FOLDER,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'browser',
  target: 'es2023',
  external: ['zod'],
  logLevel: 'warning',
});
const tsc = fileURLToPath(import.meta.resolve('typescript/bin/tsc'));
execFileSync(process.execPath, [tsc, '-p', 'src/library/tsconfig.build.json'], { stdio: 'inherit' });
