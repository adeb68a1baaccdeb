/**
 * Where the command line finds the keys of endpoints. A config or a run's folder can name any address, so a key goes
 * only to the one that the user's own environment or command ties it to. Keys are written nowhere.
 */
import { address } from '../config/fields.ts';
import { isConfigKey } from '../methods/registry.ts';
import { parseOverride } from '../runs/config/yaml.ts';
import { say } from './terminal.ts';

const KEYS_ADVICE =
  'An endpoint gets JUDGE_API_KEY if JUDGE_BASE_URL is its address, and EDITOR_API_KEY if EDITOR_BASE_URL is.';

/** Adds where keys come from, if that is what an endpoint's fault is about. */
export function withKeysAdvice(fault: string): string {
  return fault.includes('API key') ? `${fault}\n${KEYS_ADVICE}` : fault;
}

/** Of the variables `NAME_API_KEY` and `NAME_BASE_URL`. The first that is tied to an address serves it. */
const NAMES = ['JUDGE', 'EDITOR', 'OPENAI'] as const;
type Name = (typeof NAMES)[number];

/** Where a key goes while its `NAME_BASE_URL` is not set. */
const fallbacks = new Map<Name, unknown>([['OPENAI', 'https://api.openai.com']]);
const warned = new Set<string>();

/** An address that is typed after `--set` is the user's own choice. */
export function tieTypedAddresses(assignments: readonly string[] = []): void {
  for (const [key, value] of assignments.flatMap((each) => Object.entries(parseOverride(each).values as object))) {
    if (key.endsWith('_url') && isConfigKey(key)) fallbacks.set(key.endsWith('editor_url') ? 'EDITOR' : 'JUDGE', value);
  }
}

function addressOf(name: Name): string | undefined {
  return address.safeParse(process.env[`${name}_BASE_URL`] || fallbacks.get(name)).data;
}

/** The path counts, as gateways keep their customers apart by it. A bare origin stands for all of its paths. */
function isTied(name: Name, baseUrl: string): boolean {
  return [baseUrl, new URL(baseUrl).origin].includes(addressOf(name) ?? '');
}

export function judgeKey(baseUrl: string): string | undefined {
  const present = NAMES.filter((name) => process.env[`${name}_API_KEY`]);
  const tied = present.find((name) => isTied(name, baseUrl));
  if (tied) return process.env[`${tied}_API_KEY`];
  const withheld = present.find((name) => name !== 'OPENAI');
  if (withheld && !warned.has(baseUrl)) {
    const own = addressOf(withheld);
    const why = own ? `It is tied to ${own}.` : `If it is that address's key, set ${withheld}_BASE_URL to it.`;
    say(`${withheld}_API_KEY is not sent to ${baseUrl}. ${why}`);
    warned.add(baseUrl);
  }
  return undefined;
}
