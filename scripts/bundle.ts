import { rm } from 'node:fs/promises';
import { build, type Plugin } from 'esbuild';

/** Bundles `contents` in place of the package `name`. */
export function standIn(name: string, contents: string): Plugin {
  return {
    name,
    setup(bundler) {
      bundler.onResolve({ filter: new RegExp(`^${name}$`) }, ({ path }) => ({ path, namespace: name }));
      bundler.onLoad({ filter: /./, namespace: name }, () => ({ contents }));
    },
  };
}

/** The folder lock's exit hook would listen for every fatal signal, and a program's signals are its own. A dead owner's lock is cleared anyway. */
const exitOnly = standIn('signal-exit', "module.exports = (hook) => process.once('exit', hook);");

/** Bundles a Node program with every library but Dawn and transformers.js, whose binaries cannot be bundled. Lazy imports stay lazy. */
export async function bundle(entryPoints: Record<string, string>, folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true });
  await build({
    entryPoints,
    outdir: folder,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    external: ['webgpu', '@huggingface/transformers'],
    // Some libraries are CommonJS and require Node's own modules.
    banner: {
      js: "#!/usr/bin/env node\nimport { createRequire as requireFrom } from 'node:module';\nconst require = requireFrom(import.meta.url);",
    },
    plugins: [exitOnly],
    logLevel: 'warning',
  });
}
