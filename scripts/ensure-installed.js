/** Lets any of the README's commands be the first in a fresh clone, or after a pull. Plain JavaScript: nothing is installed yet. */
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// npm writes this file last.
if (!existsSync('node_modules/.package-lock.json')) execSync('npm ci --include=dev', { stdio: ['ignore', 2, 2] });
await import('./build-kernels.js');
