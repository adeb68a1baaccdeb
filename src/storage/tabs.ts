/**
 * How tabs share the stored records: a Web Lock lets one tab at a time change each, and a broadcast tells the others.
 * A lock's name is a prefix and the record's number.
 */

export type Unlock = () => Promise<void>;

/** Gives nothing if the lock is taken. A worker that ends lets go too. */
export function tryLock(prefix: string, id: number): Promise<Unlock | undefined> {
  return new Promise((resolve, reject) => {
    const held = navigator.locks.request(prefix + id, { ifAvailable: true }, async (lock) => {
      if (!lock) return resolve(undefined);
      await new Promise<void>((release) => resolve(() => (release(), held)));
    });
    held.catch(reject);
  });
}

async function lockedIds(prefix: string): Promise<number[]> {
  const { held = [] } = await navigator.locks.query();
  return held.flatMap(({ name }) => (name?.startsWith(prefix) ? [Number(name.slice(prefix.length))] : []));
}

/** Locks are looked at on both sides of `read`, so that work that starts or ends meanwhile does not seem cut off. */
export async function withLockedIds<Result>(
  prefix: string,
  read: () => Promise<Result>,
): Promise<[Result, ReadonlySet<number>]> {
  const before = await lockedIds(prefix);
  const result = await read();
  return [result, new Set([...before, ...(await lockedIds(prefix))])];
}

/** Every tab hears on this BroadcastChannel that some run has changed. */
export const RUNS_CHANNEL = 'rollout-studio:runs';
/** The same for evaluations, and for the queue. */
export const EVALUATIONS_CHANNEL = 'rollout-studio:evaluations';
export const QUEUE_CHANNEL = 'rollout-studio:queue';

export function announce(name: string): void {
  const channel = new BroadcastChannel(name);
  channel.postMessage(null);
  channel.close();
}
