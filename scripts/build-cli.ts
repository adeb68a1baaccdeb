/** The `rollout` command and the package for Node, which share their chunks. */
import { copyFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { JPEG_WASM } from '../src/cli/images.ts';
import { bundle } from './bundle.ts';

await bundle({ rollout: 'src/cli/main.ts', library: 'src/index.ts' }, 'dist/cli');
await copyFile(new URL(import.meta.resolve(JPEG_WASM)), `dist/cli/${basename(JPEG_WASM)}`);
