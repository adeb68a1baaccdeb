/** The package's functions in a browser. From a page, each call has a worker of its own, and its functions stay behind. */
import { proxy } from 'comlink';
import { InputError } from '../../base/errors.ts';
import { hasAddedMethods } from '../../methods/registry.ts';
import type { ScriptCall } from '../../rewards/sandbox/contract.ts';
import { passedScript, type PassedScripts, type Script } from '../../rewards/sandbox/script.ts';
import type { CallOptions } from '../../runs/caller.ts';
import { connect } from '../connect.ts';
import type { calls as here } from './api.ts';
import type { Callbacks, LibraryWorker } from './library.worker.ts';

type Calls = typeof here;
type Functions = Record<string, ((...args: unknown[]) => unknown) | undefined>;

async function inWorker(
  name: keyof Calls,
  options: CallOptions & { rewards?: Functions } & PassedScripts,
): Promise<unknown> {
  const { signal, rewards, tools, environment, ...rest } = options;
  const scripts: Partial<Record<string, Script>> = {
    ...(tools && { tools: passedScript('tools', tools) }),
    ...(environment && { environment: passedScript('environment', environment) }),
  };
  const entries: [string, unknown][] = Object.entries(rest);
  const data = Object.fromEntries(entries.filter(([, value]) => typeof value !== 'function'));
  const listeners = Object.fromEntries(entries.filter(([key]) => !(key in data))) as Functions;
  const names = {
    listeners: Object.keys(listeners),
    rewards: rewards && Object.keys(rewards),
    scripts: Object.keys(scripts),
  };

  const thread = new Worker(new URL('./library.worker.ts', import.meta.url), {
    type: 'module',
    name: 'rollout-studio',
  });
  // A crash rejects the call.
  const worker = connect<LibraryWorker>(thread, () => undefined);
  const abort = (): void => void worker.call((api) => api.abort()).catch(() => undefined);
  // An error keeps only its name and message between threads, so the first of each kind is kept here.
  const thrown: Partial<Record<keyof Callbacks, { cause: unknown }>> = {};
  async function answer(kind: keyof Callbacks, key: string, args: unknown[]): Promise<unknown> {
    if (kind === 'scripts') return scripts[key]!(args[0] as ScriptCall);
    try {
      return kind === 'rewards' ? await rewards![key]!(...args) : void (await listeners[key]?.(...args));
    } catch (cause) {
      thrown[kind] ??= { cause };
      if (kind === 'rewards') throw cause;
      abort();
    }
  }

  signal?.addEventListener('abort', abort);
  try {
    const result = await worker.call((api) => api.call(name, data, names, proxy(answer)));
    if (thrown.listeners) throw thrown.listeners.cause;
    return result;
  } catch (error) {
    if (thrown.listeners) throw thrown.listeners.cause;
    // A reward that follows the signal too can fail before the worker has heard of the abort.
    if (thrown.rewards || (error as Error).name === 'AbortError') signal?.throwIfAborted();
    throw (error as Error).name === 'InputError' ? new InputError((error as Error).message, thrown.rewards) : error;
  } finally {
    signal?.removeEventListener('abort', abort);
    worker.close();
  }
}

function placed<Name extends keyof Calls>(name: Name): Calls[Name] {
  return (async (options: CallOptions) => {
    options.signal?.throwIfAborted();
    // A method is code, which cannot follow the call to another thread.
    if (typeof document !== 'undefined' && !hasAddedMethods()) return inWorker(name, options);
    return (await import('./api.ts')).calls[name](options as never);
  }) as Calls[Name];
}

export const calls: Calls = {
  train: placed('train'),
  generate: placed('generate'),
  evaluate: placed('evaluate'),
  exportModel: placed('exportModel'),
};
