/**
 * Lets one process at a time write to a folder. proper-lockfile knows a live owner by its heartbeat, which is all that
 * another machine can go by. But a run that is suspended or in a long synchronous step has none, and one that was just
 * killed seems to have one. So the owner also leaves its name, and on its own machine the system is asked about it.
 */
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { realpath, rm } from 'node:fs/promises';
import { hostname, uptime } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { lock } from 'proper-lockfile';
import { z } from 'zod';
import { InputError } from '../base/errors.ts';
import { checkWritable, makeFolder } from './folder.ts';
import { say } from './terminal.ts';

const LOCK_FOLDER = '.rollout-lock';
const OWNER_FILE = '.rollout-owner';
const STALE_SECONDS = 20;

const ownerSchema = z.object({ host: z.string(), pid: z.int().positive(), birth: z.number(), folder: z.string() });
type Owner = z.output<typeof ownerSchema>;

/** What tells a process from an earlier one of the same id: Linux's tick of its start, or else the hour of the boot. */
function birthOf(pid: number): number | undefined {
  try {
    if (process.platform !== 'linux') return process.kill(pid, 0) && Date.now() / 3.6e6 - uptime() / 3600;
    const [state, ...fields] = readFileSync(`/proc/${pid}/stat`, 'latin1').split(') ').at(-1)!.split(' ');
    // A container often has nobody to reap what was killed.
    return state === 'Z' ? undefined : Number(fields[18]);
  } catch {
    return undefined;
  }
}

function isRunning({ pid, birth }: Owner): boolean {
  return Math.abs((birthOf(pid) ?? Infinity) - birth) < 0.05;
}

function ownerIn(path: string): Owner | undefined {
  try {
    return ownerSchema.parse(JSON.parse(readFileSync(path, 'utf8')));
  } catch {
    return undefined;
  }
}

export interface FolderLock {
  /** Call it before each write. It throws if the lock has been lost. */
  check(): void;
  /** The end of the process does this too. */
  release(): Promise<void>;
}

const ignore = (): undefined => undefined;

export async function lockFolder(folder: string): Promise<FolderLock> {
  await checkWritable(folder);
  await makeFolder(folder);
  const [lockfilePath, ownerPath] = [join(folder, LOCK_FOLDER), join(folder, OWNER_FILE)];
  const inUse = (owner = ownerIn(ownerPath)): InputError =>
    new InputError(
      `${folder}: the folder is in use by another rollout${owner ? ` (process ${owner.pid} on ${owner.host})` : ''}. ` +
        'Stop that one first, or choose another --output.',
    );

  const self = { host: hostname(), pid: process.pid, birth: birthOf(process.pid) ?? 0, folder: await realpath(folder) };
  const earlier = ownerIn(ownerPath);
  if (earlier?.host === self.host) {
    // A copy of a folder has its lock too.
    if (earlier.folder === self.folder && isRunning(earlier)) throw inUse();
    await rm(lockfilePath, { recursive: true, force: true });
  } else if (earlier)
    say(`${folder} was locked on ${earlier.host}. Waiting up to ${STALE_SECONDS} s for that to lapse.`);

  // The library's exit hook would make this signal fatal. Node ignores it, so that a write past `ulimit -f` only fails.
  if (process.listenerCount('SIGXFSZ') > 0) process.off('SIGXFSZ', ignore).on('SIGXFSZ', ignore);
  const unlock = await lock(folder, {
    lockfilePath,
    stale: 1000 * STALE_SECONDS,
    update: 2000,
    retries: { retries: earlier?.host === self.host ? 0 : STALE_SECONDS + 2, factor: 1 },
    // The owner's file decides, at the next write.
    onCompromised: ignore,
  }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ELOCKED' ? inUse() : error;
  });
  writeFileSync(ownerPath, JSON.stringify(self));

  const isLost = (): boolean => !isDeepStrictEqual(ownerIn(ownerPath) ?? self, self);
  const disown = (): void => void (isLost() || rmSync(ownerPath, { force: true }));
  process.once('exit', disown);
  return {
    check() {
      if (isLost()) throw inUse();
    },
    async release() {
      if (isLost()) return;
      process.off('exit', disown);
      disown();
      await unlock().catch(ignore);
    },
  };
}
