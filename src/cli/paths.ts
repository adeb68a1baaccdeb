/** Where things are on this machine: the package's own files, the user's caches, and Python. */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** A path inside the checkout or the installed package. The source (src/cli) and the bundle (dist/cli) are equally deep. */
export function packagePath(path: string): string {
  return join(fileURLToPath(new URL('../..', import.meta.url)), path);
}

/** Where this platform keeps a user's caches. */
export function userCacheFolder(): string {
  if (process.env.XDG_CACHE_HOME) return process.env.XDG_CACHE_HOME;
  if (process.platform === 'darwin') return join(homedir(), 'Library/Caches');
  if (process.platform === 'win32') return process.env.LOCALAPPDATA ?? join(homedir(), 'AppData/Local');
  return join(homedir(), '.cache');
}

export function cachePath(name: string): string {
  return join(userCacheFolder(), 'rollout-studio', name);
}

/** The interpreter that PYTHON names, or else .venv's, or else python3. */
export function pythonProgram(): string {
  const local = packagePath('.venv/bin/python');
  return process.env.PYTHON || (existsSync(local) ? local : 'python3');
}
