/**
 * One request to an OpenAI-compatible `/chat/completions`. The `openai` library sends and retries it, through a `fetch`
 * of ours that decides every header and reads each server's way of asking for a wait.
 */
import type { ChatCompletionCreateParamsNonStreaming } from 'openai/resources/chat/completions';
import { z } from 'zod';
import { messageOf } from '../../base/errors.ts';
import { pause, retryAfter } from '../../base/retry.ts';

export type ChatRequest = ChatCompletionCreateParamsNonStreaming;

export interface Connection {
  readonly baseUrl: string;
  readonly key?: string;
  readonly attempts: number;
  readonly timeoutSeconds: number;
  readonly onWait?: (seconds: number, cause: string) => void;
}

export interface Failure {
  /** Completes "The judge ...". */
  readonly cause: string;
  /** With `said`, if the server answered. */
  readonly status?: number;
  readonly said?: string;
}

const LONGEST_WAIT_SECONDS = 120;
const LONGEST_QUOTE = 300;
const REDIRECT = 307;

const ADVICE: Readonly<Record<number, string | undefined>> = {
  401: 'Check the API key.',
  403: 'Check the API key.',
  404: 'Check the model, and the address, which often ends in /v1.',
};

const message = z.object({ message: z.string() }).transform((error) => error.message);
const error = z.object({ error: z.union([z.string(), message]) }).transform((body) => body.error);
/** Gemini wraps its error in a list. */
const errorSchema = z.union([error, z.tuple([error]).transform(([first]) => first), message]);

/** The reply's JSON, which is undefined if it is not JSON. Rejects only when `signal` aborts, with its reason. */
export async function postChat(
  connection: Connection,
  request: ChatRequest,
  signal: AbortSignal,
): Promise<{ readonly json: unknown } | Failure> {
  const { OpenAI } = await import('openai/client');
  const { baseUrl, key, attempts, timeoutSeconds, onWait } = connection;
  let failure: Failure | undefined;
  let [tries, wait] = [0, 0];

  const send: typeof fetch = async (url, init) => {
    // The library's own wait cannot be cancelled, and would keep a stopped command alive for minutes.
    if (failure && wait > 0) {
      onWait?.(wait, failure.cause);
      await pause(wait, signal);
    }
    [tries, wait] = [tries + 1, 0];
    const timeout = AbortSignal.timeout(Math.ceil(1000 * timeoutSeconds));
    try {
      const response = await fetch(url, {
        method: 'POST',
        body: init?.body,
        headers: headersFor(connection),
        // The rows and the key go to the address that the user saw, and to no other.
        redirect: 'manual',
        credentials: 'omit',
        signal: AbortSignal.any([signal, timeout]),
      });
      const body = await response.text();
      if (response.ok) return new Response(body);
      // A browser gives a redirect the status 0.
      const status = response.status || REDIRECT;
      failure = refusalOf(status, body, key);
      const asked = waitAskedFor(response.headers, body);
      wait = asked || (status === 429 ? 4 ** (tries - 1) : 0);
      if (asked > LONGEST_WAIT_SECONDS)
        failure = { cause: `${failure.cause} It asks for a wait of ${Math.ceil(asked)} s.` };
      const isFinal = asked > LONGEST_WAIT_SECONDS || body.includes('insufficient_quota');
      const headers = { ...(isFinal && { 'x-should-retry': 'false' }), ...(wait > 0 && { 'retry-after-ms': '1' }) };
      return new Response(null, { status, headers });
    } catch (thrown) {
      failure = { cause: timeout.aborted ? `did not reply within ${timeoutSeconds} s.` : unreachable(thrown) };
      throw thrown;
    }
  };

  const client = new OpenAI({
    baseURL: baseUrl,
    apiKey: 'set by headersFor',
    fetch: send,
    maxRetries: attempts - 1,
    logLevel: 'off',
    // The key is the user's own, typed into their own tab.
    dangerouslyAllowBrowser: true,
  });
  try {
    // The library never removes its listener, so it gets a signal that goes with this request.
    const response = await client.chat.completions.create(request, { signal: AbortSignal.any([signal]) }).asResponse();
    return { json: jsonOf(await response.text()) };
  } catch (thrown) {
    signal.throwIfAborted();
    if (!failure) throw thrown;
    return tries > 1 ? { ...failure, cause: `${failure.cause} It was tried ${tries} times.` } : failure;
  }
}

/**
 * None of the library's headers is sent. Its `X-Stainless-*` fail many servers' CORS preflights, and it would pass
 * `OPENAI_ORG_ID`, `OPENAI_PROJECT_ID` and `OPENAI_CUSTOM_HEADERS` to any address.
 */
function headersFor({ baseUrl, key }: Connection): Record<string, string> {
  const isAnthropic = new URL(baseUrl).hostname === 'api.anthropic.com';
  return {
    'content-type': 'application/json',
    ...(key && { authorization: `Bearer ${key}` }),
    // Anthropic answers no browser without it, and other servers' preflights refuse it.
    ...(isAnthropic && { 'anthropic-dangerous-direct-browser-access': 'true' }),
  };
}

function refusalOf(status: number, body: string, key?: string): Failure {
  if (status < 400) return { cause: 'redirects to another address. Give that address instead.' };
  const text = errorSchema.safeParse(jsonOf(body)).data ?? body;
  // Servers quote a key that they refuse.
  const said = (key ? text.replaceAll(key, '[key]') : text).replace(/\s+/g, ' ').trim();
  const quote = said && `: "${said.slice(0, LONGEST_QUOTE)}"`;
  return { status, said, cause: `replied with status ${status}${quote}. ${ADVICE[status] ?? ''}`.trim() };
}

/** In seconds, or 0. Gemini sends no `Retry-After`, and writes `"retryDelay": "41s"` in the body instead. */
function waitAskedFor(headers: Headers, body: string): number {
  return retryAfter(headers.get('retry-after') ?? /retryDelay\\?":\s*\\?"([\d.]+)s/.exec(body)?.[1]) ?? 0;
}

/** Node says why. A browser does not, and there the cause is as often the server's CORS settings. */
function unreachable(thrown: unknown): string {
  const cause = thrown instanceof Error ? thrown.cause : undefined;
  if (cause === undefined) return 'cannot be reached. Check that it is running, and that it allows this page (CORS).';
  return `cannot be reached (${messageOf(cause) || (cause as { code?: string }).code}).`;
}

function jsonOf(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}
