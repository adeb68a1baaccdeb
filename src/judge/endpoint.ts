/** A judge behind an OpenAI-compatible `/chat/completions`. Its key goes into one header and nowhere else. */
import { z } from 'zod';
import { messageOf, UnavailableError } from '../base/errors.ts';
import type { AskModel, Question, Reply } from './types.ts';
import { yesIn } from './verdict.ts';

/** The judge gave no usable reply. Nothing was scored in its place, so the work can be resumed. */
export class JudgeError extends UnavailableError {
  override name = 'JudgeError';
}

/** The endpoint answers, but not this question, as when it is too long. Asking again would not help. */
export class QuestionRefused extends JudgeError {}

export interface EndpointOptions {
  /** Such as `http://localhost:8000/v1`. */
  readonly baseUrl: string;
  readonly model: string;
  /** A function is asked at each call. */
  readonly key?: string | (() => string | undefined);
  /** What messages call it. */
  readonly role?: string;
  readonly concurrency?: number;
  readonly attempts?: number;
  readonly timeoutSeconds?: number;
  /** After the first failure. It doubles each time, unless Retry-After asks for longer. */
  readonly backoffSeconds?: number;
  readonly onWait?: (seconds: number, cause: string) => void;
}

const DEFAULTS = { role: 'judge', concurrency: 4, attempts: 5, timeoutSeconds: 60, backoffSeconds: 0.5 };
const LONGEST_WAIT_SECONDS = 120;
const LONGEST_QUOTE = 300;
/** The most that every server allows. */
const CANDIDATES = 5;

const ADVICE: Readonly<Record<number, string | undefined>> = {
  401: 'Check the API key.',
  403: 'Check the API key.',
  404: 'Check the model, and the address, which often ends in /v1.',
};

const count = z.int().nonnegative().catch(0);
const candidate = z.object({ token: z.string(), logprob: z.number() });
const logprobs = z
  .object({ content: z.array(candidate.extend({ top_logprobs: z.array(candidate) })) })
  .optional()
  .catch(undefined);
const replySchema = z.object({
  choices: z
    .array(
      z.object({
        message: z.object({ content: z.string().nullish() }),
        finish_reason: z.unknown().optional(),
        logprobs,
      }),
    )
    .min(1),
  usage: z.object({ prompt_tokens: count, completion_tokens: count }).nullish(),
});
const errorSchema = z.object({
  error: z.union([z.string(), z.object({ message: z.string() }).transform(({ message }) => message)]),
});

interface Failure {
  readonly cause: string;
  /** Set if it may pass: the least time to wait. */
  readonly retryAfter?: number;
  readonly isOfQuestion?: boolean;
}

export function endpointJudge(options: EndpointOptions): AskModel {
  const endpoint = new Endpoint({ ...DEFAULTS, ...options });
  return (questions, signal) => endpoint.askAll(questions, signal);
}

class Endpoint {
  /** A busy server is busy for every request, so they all wait. */
  private quietUntil = 0;
  /** Newer OpenAI models refuse the name that every other server knows. */
  private limitKey = 'max_tokens';
  /** Some servers refuse a request for them. Most that have none just leave them out. */
  private hasLogprobs = true;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly options: EndpointOptions & typeof DEFAULTS) {
    if (typeof options.key === 'string') this.key();
  }

  private key(): string | undefined {
    const { key: given } = this.options;
    const key = (typeof given === 'function' ? given() : given)?.trim() || undefined;
    // fetch would quote a bad header in its error.
    if (/[^\x20-\x7e]/.test(key ?? '')) throw this.error('has an API key with a character that no key has.');
    return key;
  }

  /** Calls wait their turn, so that the bound on requests holds over all of them. */
  askAll(questions: readonly Question[], signal?: AbortSignal): Promise<Reply[]> {
    const result = this.queue.then(() => this.askInLanes(questions, signal));
    this.queue = result.catch(() => undefined);
    return result;
  }

  private async askInLanes(questions: readonly Question[], outer?: AbortSignal): Promise<Reply[]> {
    const failed = new AbortController();
    const signal = outer ? AbortSignal.any([outer, failed.signal]) : failed.signal;
    const replies: Reply[] = [];
    const waiting = questions.entries();
    const lane = async (): Promise<void> => {
      for (const [index, question] of waiting) replies[index] = await this.ask(question, signal);
    };
    await Promise.all(
      Array.from({ length: this.options.concurrency }, () => lane().catch((error: unknown) => failed.abort(error))),
    );
    signal.throwIfAborted();
    return replies;
  }

  private async ask(question: Question, signal: AbortSignal): Promise<Reply> {
    const { attempts, backoffSeconds, onWait } = this.options;
    for (let attempt = 1; ; attempt++) {
      while (Date.now() < this.quietUntil) await sleep(this.quietUntil - Date.now(), signal);
      signal.throwIfAborted();
      const outcome = await this.post(question, signal);
      if (!('cause' in outcome)) return outcome;

      const { cause, retryAfter, isOfQuestion } = outcome;
      if (retryAfter === undefined) throw this.error(cause, isOfQuestion ? QuestionRefused : JudgeError);
      if (retryAfter > LONGEST_WAIT_SECONDS)
        throw this.error(`${cause} It asks for a wait of ${Math.ceil(retryAfter)} s.`);
      if (attempt >= attempts) throw this.error(`${cause} It was tried ${attempts} times.`);
      const seconds = Math.max(retryAfter, backoffSeconds * 2 ** (attempt - 1));
      this.quietUntil = Math.max(this.quietUntil, Date.now() + 1000 * seconds);
      onWait?.(seconds, cause);
    }
  }

  private async post(question: Question, signal: AbortSignal): Promise<Reply | Failure> {
    const { baseUrl, model, timeoutSeconds } = this.options;
    const [key, { limitKey }] = [this.key(), this];
    const graded = question.isYesOrNo && this.hasLogprobs && { logprobs: true, top_logprobs: CANDIDATES };
    const timeout = AbortSignal.timeout(Math.ceil(1000 * timeoutSeconds));
    let response: Response;
    let body: string;
    try {
      response = await fetch(`${baseUrl.replace(/\/+$/, '')}/chat/completions`, {
        method: 'POST',
        headers: { 'Content-Type': 'application/json', ...(key && { Authorization: `Bearer ${key}` }) },
        body: JSON.stringify({
          model,
          messages: question.messages,
          temperature: 0,
          [limitKey]: question.maxTokens,
          ...graded,
        }),
        // The cases and the key go to the address that the user saw, and to no other.
        redirect: 'manual',
        credentials: 'omit',
        signal: AbortSignal.any([signal, timeout]),
      });
      body = await response.text();
    } catch (error) {
      signal.throwIfAborted();
      return {
        cause: timeout.aborted ? `did not reply within ${timeoutSeconds} s.` : unreachable(error),
        retryAfter: 0,
      };
    }
    if (response.status === 400 && limitKey === 'max_tokens' && body.includes('max_completion_tokens')) {
      this.limitKey = 'max_completion_tokens';
      return this.post(question, signal);
    }
    if (graded && [400, 403, 422, 500, 501].includes(response.status) && /log_?prob/i.test(body)) {
      this.hasLogprobs = false;
      return this.post(question, signal);
    }
    return response.ok ? replyOf(body, question) : this.refusalOf(response, body);
  }

  private refusalOf({ status, headers }: Response, body: string): Failure {
    // A browser gives a redirect the status 0.
    if (status < 400) return { cause: 'redirects to another address. Give that address instead.' };
    const message = errorSchema.safeParse(jsonOf(body)).data?.error ?? body;
    const key = this.key();
    // Servers quote a key that they refuse.
    const said = (key ? message.replaceAll(key, '[key]') : message).replace(/\s+/g, ' ').trim().slice(0, LONGEST_QUOTE);
    const cause = `replied with status ${status}${said && `: "${said}"`}. ${ADVICE[status] ?? ''}`.trim();
    const mayPass = status === 408 || status === 429 || status >= 500;
    return mayPass
      ? { cause, retryAfter: retryAfterOf(headers.get('Retry-After') ?? '') }
      : { cause, isOfQuestion: [400, 413, 422].includes(status) };
  }

  private error(cause: string, Kind = JudgeError): JudgeError {
    return new Kind(`The ${this.options.role} ${this.options.model} at ${this.options.baseUrl} ${cause}`);
  }
}

/** Node says why. A browser does not, and there the cause is as often the server's CORS settings. */
function unreachable(error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined;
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

function replyOf(body: string, { isYesOrNo }: Question): Reply | Failure {
  const { data } = replySchema.safeParse(jsonOf(body));
  if (!data) return { cause: 'replied with something that is not a chat completion. Check the address.' };
  const [{ message, finish_reason, logprobs: tokens }] = data.choices;
  const text = message.content ?? '';
  if (text.trim() === '' && finish_reason === 'length') {
    return {
      cause: 'used up its tokens before it wrote a word. Choose a model that does not reason first.',
      isOfQuestion: true,
    };
  }
  const firstWord = tokens?.content.find(({ token }) => /\p{L}/u.test(token))?.top_logprobs;
  return {
    text,
    ...(isYesOrNo && { yes: yesIn(text, firstWord) }),
    promptTokens: data.usage?.prompt_tokens ?? 0,
    completionTokens: data.usage?.completion_tokens ?? 0,
  };
}

/** The header holds seconds or a date. */
function retryAfterOf(header: string): number {
  const seconds = /^\s*\d+(\.\d+)?\s*$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000;
  return seconds > 0 ? seconds : 0;
}

function sleep(milliseconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const stop = (): void => {
      clearTimeout(timer);
      reject(signal.reason as Error);
    };
    const timer = setTimeout(() => {
      signal.removeEventListener('abort', stop);
      resolve();
    }, milliseconds);
    signal.addEventListener('abort', stop, { once: true });
  });
}
