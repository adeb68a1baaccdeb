/** One call of the package, made from a page. */
import { InputError } from '../../base/errors.ts';
import { serve } from '../serve.ts';
import { calls } from './api.ts';

/** The options that were functions, and so stayed on the page. */
export interface Callbacks {
  readonly listeners: readonly string[];
  readonly rewards?: readonly string[];
  readonly scripts: readonly string[];
}

type AskPage = (kind: keyof Callbacks, name: string, args: unknown[]) => Promise<unknown>;

const stopping = new AbortController();

const api = {
  async call(name: keyof typeof calls, data: object, callbacks: Callbacks, askPage: AskPage): Promise<unknown> {
    const standIns = (kind: keyof Callbacks): object =>
      Object.fromEntries((callbacks[kind] ?? []).map((key) => [key, (...args: unknown[]) => askPage(kind, key, args)]));
    const rewards = callbacks.rewards && { rewards: standIns('rewards') };
    try {
      return await calls[name]({
        ...data,
        ...standIns('listeners'),
        ...standIns('scripts'),
        ...rewards,
        signal: stopping.signal,
      } as never);
    } catch (error) {
      // The page knows it by its name, which a subclass may have changed.
      throw error instanceof InputError ? new InputError(error.message) : error;
    } finally {
      // The result travels on another channel than the callbacks, and could overtake the last of them.
      await askPage('listeners', '', []);
    }
  },
  abort: () => stopping.abort(),
};

export type LibraryWorker = typeof api;

serve(api);
