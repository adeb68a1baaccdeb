/**
 * Requests to the Hugging Face Hub, for models and data sets alike. `@huggingface/hub` makes them through `hubClient`,
 * since it retries nothing itself. Files are fetched here: its `downloadFile` cannot go on after a cut connection, and
 * throws "Expected size information" on a mirror that ignores Range, as `python -m http.server` does.
 */
import type { ByteSource } from './bytes.ts';
import { InputError, messageOf } from './errors.ts';
import { pause, retryAfter } from './retry.ts';

export interface FileCache {
  get(key: string): Promise<ByteSource | undefined>;
  /** An entry exists only once `chunks` has ended without throwing. `size` is for estimating the space needed. */
  put(key: string, size: number | undefined, chunks: AsyncIterable<Uint8Array>): Promise<ByteSource>;
}

export interface DownloadProgress {
  readonly file: string;
  readonly loaded: number;
  /** Undefined when the server does not say. */
  readonly total: number | undefined;
}

export interface HubAccess {
  readonly endpoint: string;
  readonly token?: string;
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: DownloadProgress) => void;
  /** Called before the pause that precedes another try. `cause` is a sentence. */
  readonly onWait?: (seconds: number, cause: string) => void;
}

export interface HubRepo extends HubAccess {
  readonly id: string;
  /** A branch, a tag or a commit. */
  readonly revision: string;
}

/** No answer came at all, so what is cached is the best that can be had. */
export class HubUnreachable extends InputError {}

export const PUBLIC_HUB = 'https://huggingface.co';

const MOST_RETRIES = 4;
/** The Hub counts requests over five minutes. */
const LONGEST_WAIT_SECONDS = 300;
/** A download that brings nothing for this long has been cut without a word. */
const STALL_SECONDS = 60;
/** How long the server has to answer, when the cache could serve instead. */
const QUICK_SECONDS = 10;
/** How Node reports a connection that was made, and then lost. Chrome, Firefox and Safari have one text for every cause. */
const LOST_CONNECTION = /other side closed|ECONNRESET|EPIPE|Failed to fetch|NetworkError|Load failed/;

/** `owner/name`, by the Hub's own rules for names. */
export function isHubId(name: string): boolean {
  return /^\w([\w.-]*\w)?\/\w([\w.-]*\w)?$/.test(name) && !name.includes('..');
}

/** The same options, tidied, or an error before any request is made. */
export function checkedRepo<Repo extends HubRepo>(given: Repo): Repo {
  const repo = { ...given, endpoint: given.endpoint.replace(/\/+$/, ''), token: given.token?.trim() };
  const { id, revision, endpoint, token } = repo;
  if (!isHubId(id)) throw new InputError(`"${id}" is not a Hub id, which has the form owner/name`);
  if (/^\.*$/.test(revision)) throw new InputError(`${id}: "${revision}" is not a revision`);
  if (!URL.canParse(endpoint) || !/^https?:/i.test(endpoint)) {
    throw new InputError(`The Hub's address, "${endpoint}", is not an http or https URL`);
  }
  // fetch would refuse it too, with the token in its message.
  if (token && !/^[!-~]+$/.test(token)) throw new InputError('The Hub token has a space or a stray character in it');
  return repo;
}

/** Node's fetch says only "fetch failed", and keeps the reason in `cause`. */
function reasonOf(error: unknown): string {
  return (error instanceof Error && error.cause ? messageOf(error.cause) : '') || messageOf(error);
}

/** From `Retry-After` (seconds or a date) or the Hub's `RateLimit: "api";r=0;t=55`. */
function secondsToWait({ headers }: Response): number | undefined {
  return retryAfter(headers.get('retry-after') ?? /\bt=(\d+)/.exec(headers.get('ratelimit') ?? '')?.[1]);
}

/**
 * Tries again after a rate limit, a server's fault or a lost connection. A server that cannot be reached at all is
 * reported at once, since the user may be offline. The token goes only to the Hub's own origin.
 */
async function send(url: string, init: RequestInit, what: string, access: HubAccess, quick = false): Promise<Response> {
  const [tries, longestWait] = quick ? [1, QUICK_SECONDS] : [MOST_RETRIES, LONGEST_WAIT_SECONDS];
  const { endpoint, token, signal, onWait } = access;
  const headers = new Headers(init.headers);
  if (token && new URL(url).origin === new URL(endpoint).origin) headers.set('authorization', `Bearer ${token}`);
  // Otherwise Node keeps a copy of the whole body, in case of a redirect.
  const once: RequestInit = init.method === 'PUT' ? { redirect: 'error', window: null } : {};
  for (let retries = 0; ; retries++) {
    const stops = [signal, init.signal, quick && AbortSignal.timeout(QUICK_SECONDS * 1000)].filter((stop) => !!stop);
    let response: Response;
    try {
      // The browser's own cache would hide that a branch has moved.
      response = await fetch(url, { ...init, ...once, headers, signal: AbortSignal.any(stops), cache: 'no-store' });
    } catch (error) {
      signal?.throwIfAborted();
      if (retries < tries && LOST_CONNECTION.test(reasonOf(error))) {
        await pause(retries / 4, signal);
        continue;
      }
      throw new HubUnreachable(`${what} is not cached, and ${endpoint} cannot be reached (${reasonOf(error)})`, {
        cause: reasonOf(error),
      });
    }
    const { status } = response;
    const isPassing = status === 408 || status === 429 || (status >= 500 && status !== 501);
    const asked = status === 429 || response.headers.has('retry-after') ? secondsToWait(response) : undefined;
    const seconds = asked ?? 2 ** (status === 429 ? retries + 1 : retries);
    if (!isPassing || retries >= tries || seconds > longestWait) return response;
    await response.body?.cancel();
    onWait?.(seconds, status === 429 ? 'The Hub is limiting requests.' : `The Hub answered HTTP ${status}.`);
    await pause(seconds, signal);
  }
}

/** Options for any call of `@huggingface/hub`. The token is added here: the library refuses a mirror's, which lacks `hf_`. */
export function hubClient(access: HubAccess, what: string): { hubUrl: string; fetch: typeof fetch } {
  return {
    hubUrl: access.endpoint,
    fetch: (input, init = {}) => send(input instanceof Request ? input.url : String(input), init, what, access),
  };
}

/** With `quick`, for a caller that has a cached copy, it tries only once more and does not wait long. */
export function hubHead(url: string, what: string, access: HubAccess, quick = false): Promise<Response> {
  return send(url, { method: 'HEAD' }, what, access, quick);
}

/** A compressed answer has a weak form of the same ETag. */
function versionOf({ headers }: Response): string | null {
  return headers.get('etag')?.replace(/^W\//, '') ?? headers.get('last-modified');
}

/** The body of `first`, continued with Range wherever it is cut. Only tries that bring nothing new are counted. */
function resumingBody(first: Response, url: string, what: string, access: HubAccess): ReadableStream<Uint8Array> {
  const { signal, onWait } = access;
  let reader = first.body?.getReader();
  // Where in the file the reader stands, and how much has been passed on. A server that ignores Range starts over.
  let [position, passed, failures] = [0, 0, 0];
  let isCancelled = false;

  async function reconnect(): Promise<NonNullable<typeof reader>> {
    const response = await send(url, { headers: { range: `bytes=${passed}-` } }, what, access);
    const start = /^bytes (\d+)-/.exec(response.headers.get('content-range') ?? '')?.[1] ?? passed;
    position = response.status === 206 ? Number(start) : 0;
    if (response.ok && response.body && position <= passed && versionOf(response) === versionOf(first)) {
      return response.body.getReader();
    }
    await response.body?.cancel();
    throw new InputError(response.ok ? 'the file changed meanwhile' : `HTTP ${response.status}`);
  }

  async function read(): Promise<Uint8Array | undefined> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      const reading = (reader ??= await reconnect()).read();
      const stall = new Promise<never>((_, reject) => {
        timer = setTimeout(() => reject(new Error(`nothing came for ${STALL_SECONDS} s`)), STALL_SECONDS * 1000);
      });
      return (await Promise.race([reading, stall])).value;
    } finally {
      clearTimeout(timer);
    }
  }

  async function drop(): Promise<void> {
    // A stream that has failed rejects with its old error.
    await reader?.cancel().catch(() => undefined);
    reader = undefined;
  }

  async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    while (!isCancelled) {
      try {
        const chunk = await read();
        if (!chunk) return controller.close();
        const unseen = chunk.subarray(passed - position);
        position += chunk.length;
        if (unseen.length === 0) continue;
        [passed, failures] = [position, 0];
        return controller.enqueue(unseen);
      } catch (error) {
        await drop();
        const isFinal = error instanceof InputError && !(error instanceof HubUnreachable);
        if (signal?.aborted || isFinal || failures > MOST_RETRIES) throw error;
        if (failures++ === 0) continue;
        const seconds = 2 ** (failures - 2);
        onWait?.(seconds, `The download of ${what} broke off.`);
        await pause(seconds, signal);
      }
    }
    await drop();
  }

  return new ReadableStream({ pull, cancel: () => ((isCancelled = true), drop()) }, { highWaterMark: 0 });
}

/** A GET that outlasts passing faults, in its body too. Any answer but 200 comes with none. `what` is for messages. */
export async function hubGet(url: string, what: string, access: HubAccess): Promise<Response> {
  const response = await send(url, {}, what, access);
  if (response.status === 200) return new Response(resumingBody(response, url, what, access), response);
  await response.body?.cancel();
  return response;
}

/** `page` is the repository's own, where its terms are accepted. */
export function refusalOf(response: Response, what: string, page: string, repo: HubRepo): InputError {
  const { status, headers } = response;
  const { id, revision, endpoint, token } = repo;
  const advice = token ? 'Check that your Hub token gives access to it.' : 'Set a Hub token that gives access to it.';
  const code = headers.get('x-error-code');
  if (code === 'GatedRepo') return new InputError(`${id} is gated: accept its terms at ${page}. ${advice}`);
  if (code === 'RevisionNotFound') return new InputError(`${id} has no revision "${revision}"`);
  if (code === 'EntryNotFound') return new InputError(`${what}: no such file at ${endpoint}`);
  // The Hub answers alike for a private repository and for one that does not exist.
  if ([401, 403, 404].includes(status)) {
    return new InputError(
      `${id} was not found at ${endpoint} (HTTP ${status}). If the name is right, it is private or gated. ${advice}`,
    );
  }
  if (status !== 429) return new InputError(`${what}: ${endpoint} answered HTTP ${status}. Try again later.`);
  const seconds = secondsToWait(response);
  return new InputError(
    `${what}: ${endpoint} is limiting requests (HTTP 429). Try again ${seconds ? `in ${seconds} s` : 'later'}` +
      (token ? '.' : ', or set a Hub token, which has a higher limit.'),
  );
}

/** The body's chunks. `getReader` is for Safari, whose streams are not iterable. */
export async function* bodyOf(
  response: Response,
  file: string,
  total: number | undefined,
  { id, onProgress, signal }: Pick<HubRepo, 'id' | 'onProgress' | 'signal'>,
): AsyncGenerator<Uint8Array> {
  const reader = response.body?.getReader();
  if (!reader) return;
  let loaded = 0;
  try {
    onProgress?.({ file, loaded, total });
    for (;;) {
      const { done, value } = await reader.read().catch((error: unknown) => {
        signal?.throwIfAborted();
        throw new InputError(`${id}/${file}: the download broke off after ${loaded} bytes (${reasonOf(error)})`);
      });
      if (done) return;
      loaded += value.length;
      onProgress?.({ file, loaded, total: total && Math.max(total, loaded) });
      yield value;
    }
  } finally {
    // Frees the connection when the reader gives up early. A stream that has failed rejects with its old error.
    await reader.cancel().catch(() => undefined);
  }
}
