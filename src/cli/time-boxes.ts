/** Runs processes one after another within one limit of time. Only a process of its own can be stopped in the middle of anything. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sum } from '../base/statistics.ts';

export interface Box {
  readonly args: readonly string[];
  /** It gets this share of the time that is left to it and the boxes after it. */
  readonly weight: number;
}

export interface Boxed<Message> {
  /** The last that it sent. */
  readonly message?: Message;
  readonly ending: 'done' | 'out of time' | 'crashed' | 'interrupted';
  readonly seconds: number;
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

async function runBox<Message>(program: string, args: readonly string[], limitMs: number): Promise<Boxed<Message>> {
  const start = performance.now();
  // A process that is killed leaves its temporary files.
  const folder = await mkdtemp(join(tmpdir(), 'rollout-bench-'));
  // In a group of its own, so that whatever it has started ends with it. Its stdout joins stderr.
  const child = fork(program, args, {
    detached: true,
    stdio: ['ignore', 2, 2, 'ipc'],
    env: { ...process.env, TMPDIR: folder },
  });
  let message: Message | undefined;
  let ending: Boxed<Message>['ending'] | undefined;
  child.on('message', (sent) => (message = sent as Message));
  const stop = (why: typeof ending): void => {
    if (ending || child.exitCode !== null || child.signalCode !== null) return;
    ending = why;
    process.kill(-child.pid!, 'SIGKILL');
  };
  const interrupt = (): void => stop('interrupted');
  const timer = setTimeout(() => stop('out of time'), limitMs);
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    await once(child, 'close');
  } finally {
    clearTimeout(timer);
    for (const signal of SIGNALS) process.off(signal, interrupt);
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
  return {
    message,
    ending: ending ?? (child.exitCode === 0 ? 'done' : 'crashed'),
    seconds: (performance.now() - start) / 1000,
  };
}

/** Time that a box does not use goes to those after it. None starts after an interruption. */
export async function runBoxes<Message>(
  program: string,
  boxes: readonly Box[],
  limitMs: number,
): Promise<Boxed<Message>[]> {
  const deadline = performance.now() + limitMs;
  const results: Boxed<Message>[] = [];
  for (const [index, { args, weight }] of boxes.entries()) {
    const share = weight / sum(boxes.slice(index).map((box) => box.weight));
    results.push(await runBox(program, args, Math.max(0, share * (deadline - performance.now()))));
    if (results[index].ending === 'interrupted') break;
  }
  return results;
}
