import { rm } from 'node:fs/promises';
import { build } from 'esbuild';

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
    logLevel: 'warning',
  });
}
