/** What a program may tell any function of the package, and what that means for either host. */
import { InputError } from '../base/errors.ts';
import { address } from '../config/fields.ts';
import type { Progress } from '../rl/events.ts';
import type { Host } from './host.ts';

export interface CallOptions {
  /** The call then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
  /** Hears what the user should know. By default, `console.warn` does. */
  readonly onNotice?: (text: string) => void;
  /** Lets the JavaScript in a config's `custom_rewards` run, in a sandbox. */
  readonly allowRewards?: boolean;
  /** By the address of an endpoint, such as `judge_url`. Node also reads the command line's variables. */
  readonly apiKeys?: Readonly<Record<string, string>>;
  /** On Node, these are HF_ENDPOINT and HF_TOKEN by default. */
  readonly hub?: { readonly endpoint?: string; readonly token?: string };
}

/** It asks nobody anything, and prints nothing. */
export function callersHost(host: Host, { onNotice, allowRewards, apiKeys = {} }: CallOptions): Host {
  const keys = new Map(Object.entries(apiKeys).map(([url, key]) => [address.safeParse(url).data, key]));
  return {
    ...host,
    log: (text) => onNotice?.(text),
    // The work itself tells the caller.
    onProgress: () => undefined,
    judgeKey: (url) => keys.get(url) ?? host.judgeKey(url),
    async startReward(name, code) {
      if (allowRewards === true) return host.startReward(name, code);
      throw new InputError(`Reward ${name}: it runs only if you agree. Read its code, then add allowRewards: true.`);
    },
  };
}

/** Downloads follow the caller's signal only until a run starts: the checkpoint of a stop may fetch a tokenizer's files. */
export function downloadsOf({ signal }: CallOptions): { readonly signal: AbortSignal; readonly detach: () => void } {
  const downloads = new AbortController();
  const abort = (): void => downloads.abort(signal?.reason);
  signal?.addEventListener('abort', abort);
  return { signal: downloads.signal, detach: () => signal?.removeEventListener('abort', abort) };
}
