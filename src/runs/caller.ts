/** What a program may tell any function of the package, and what that means for either host. */
import { InputError } from '../base/errors.ts';
import { address, isMapping } from '../config/fields.ts';
import { isConfigKey } from '../methods/registry.ts';
import { titleOf } from '../rewards/sandbox/contract.ts';
import type { Progress } from '../rl/events.ts';
import { isOwnScript } from '../tasks/starters/scripts.ts';
import type { Host } from './host.ts';

export interface CallOptions {
  /** The call then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
  /** Hears what the user should know. By default, `console.warn` does. */
  readonly onNotice?: (text: string) => void;
  /** Lets the JavaScript in a config's `custom_rewards`, `tools` and `environment` run, in a sandbox. */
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
      if (allowRewards === true || isOwnScript(code)) return host.startReward(name, code);
      throw new InputError(`${titleOf(name)}: it runs only if you agree. Read its code, then add allowRewards: true.`);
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

const shapes = {
  text: ['text', (value) => typeof value === 'string'],
  number: ['a number', (value) => typeof value === 'number'],
  flag: ['true or false', (value) => typeof value === 'boolean'],
  list: ['a list', Array.isArray],
  textOrList: ['text or a list', (value) => typeof value === 'string' || Array.isArray(value)],
  object: ['an object', isMapping],
  listener: ['a function', (value) => typeof value === 'function'],
  functions: [
    'an object of functions by name',
    (value) => isMapping(value) && Object.values(value).every((each) => typeof each === 'function'),
  ],
} satisfies Record<string, [name: string, holds: (value: unknown) => boolean]>;

type Shapes = Readonly<Record<string, keyof typeof shapes | undefined>>;

const SHARED: Shapes = {
  signal: 'object',
  onProgress: 'listener',
  onNotice: 'listener',
  allowRewards: 'flag',
  apiKeys: 'object',
  hub: 'object',
};

const OPTIONS = {
  train: {
    config: 'object',
    preset: 'text',
    dataset: 'list',
    evalDataset: 'list',
    rewards: 'functions',
    tools: 'object',
    environment: 'object',
    output: 'text',
    resume: 'flag',
    onStep: 'listener',
  },
  generate: {
    model: 'text',
    prompt: 'textOrList',
    samples: 'number',
    config: 'object',
    images: 'list',
    base: 'text',
    tools: 'object',
    onText: 'listener',
  },
  evaluate: {
    config: 'list',
    model: 'text',
    dataset: 'textOrList',
    judge: 'text',
    rewards: 'functions',
    tools: 'object',
    environment: 'object',
    output: 'text',
    fresh: 'flag',
  },
  exportModel: { model: 'text', format: 'text', dtype: 'text', base: 'text', output: 'text' },
} as const satisfies Record<string, Shapes>;

const NEEDED = { train: [], generate: ['model', 'prompt'], evaluate: [], exportModel: ['model', 'format'] };

/** A program in JavaScript has no types to stop a slip, which would otherwise run on the defaults. */
export function checkOptions(call: keyof typeof OPTIONS, options: object): void {
  const known: Shapes = { ...OPTIONS[call], ...SHARED };
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    const shape = known[name];
    if (!shape) {
      const isKey = isConfigKey(name) && known.config === 'object';
      const advice = isKey ? 'Put it in config.' : `It has ${Object.keys(known).join(', ')}.`;
      throw new InputError(`${call} has no option ${name}. ${advice}`);
    }
    const [expected, holds] = shapes[shape];
    if (!holds(value)) throw new InputError(`${call}: ${name} must be ${expected}.`);
  }
  const missing = NEEDED[call].find((name) => given.every(([other]) => other !== name));
  if (missing) throw new InputError(`${call} needs ${missing}.`);
}
