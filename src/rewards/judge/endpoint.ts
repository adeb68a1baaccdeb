/** A judge behind an OpenAI-compatible endpoint. It learns from refusals which form of request its model takes. */
import { z } from 'zod';
import { UnavailableError } from '../../base/errors.ts';
import { postChat, type ChatRequest, type Connection, type Failure } from './chat.ts';
import type { AskModel, Question, Reply } from './types.ts';
import { afterReasoning, yesIn } from './verdict.ts';

/** The judge gave no usable reply. Nothing was scored in its place, so the work can be resumed. */
export class JudgeError extends UnavailableError {
  override name = 'JudgeError';
}

/** The endpoint answers, but not this question, as when it is too long. Asking again would not help. */
export class QuestionRefused extends JudgeError {}

export interface EndpointOptions extends Partial<Pick<Connection, 'attempts' | 'timeoutSeconds' | 'onWait'>> {
  /** Such as `http://localhost:8000/v1`. */
  readonly baseUrl: string;
  readonly model: string;
  /** A function is asked at each call. */
  readonly key?: string | (() => string | undefined);
  /** What messages call it. */
  readonly role?: string;
  readonly concurrency?: number;
}

const DEFAULTS = { role: 'judge', concurrency: 4, attempts: 5 };
/** The most that every server allows. */
const CANDIDATES = 5;
/** A model's reasoning counts against its token limit, whether or not the server shows it. */
const REASONING_TOKENS = 16_384;
/** The second is also the longest that Node's `fetch` waits. */
const [VERDICT_SECONDS, WRITING_SECONDS] = [60, 300];

/** The ways in which a model's requests differ from those that most servers take. */
type Quirk = 'max_completion_tokens' | 'no temperature' | 'no logprobs' | 'reasons' | 'no limit';

/** What a refusal shows. Model names would not do: gateways and Azure deployments have names of their own. */
function quirksIn({ status = 0, said = '' }: Failure, sent: ChatRequest, known: ReadonlySet<Quirk>): Quirk[] {
  if (![400, 403, 422, 500, 501].includes(status)) return [];
  if (sent.logprobs && /log_?prob/i.test(said)) return ['no logprobs'];
  if ('temperature' in sent && /temperature/i.test(said)) return ['no temperature', 'reasons'];
  if (/output limit was reached/.test(said)) return ['reasons'];
  if ('max_tokens' in sent && /use \W?max_completion_tokens/i.test(said)) return ['max_completion_tokens', 'reasons'];
  // The room for reasoning is more than this model has, so the server is left to set the limit.
  if (known.has('reasons') && /tokens|context/i.test(said)) return ['no limit'];
  return 'max_tokens' in sent && said.includes('max_completion_tokens') ? ['max_completion_tokens'] : [];
}

const count = z.int().nonnegative().catch(0);
const candidate = z.object({ token: z.string(), logprob: z.number() });
const logprobs = z
  .object({ content: z.array(candidate.extend({ top_logprobs: z.array(candidate) })) })
  .optional()
  .catch(undefined);
const hidden = z.unknown().optional();
const replySchema = z.object({
  choices: z
    .array(
      z.object({
        // Gemini leaves the message out when reasoning took every token.
        message: z.object({ content: z.string().nullish(), reasoning: hidden, reasoning_content: hidden }).optional(),
        finish_reason: z.unknown().optional(),
        logprobs,
      }),
    )
    .min(1),
  usage: z.object({ prompt_tokens: count, completion_tokens: count }).nullish(),
});

export function endpointJudge(options: EndpointOptions): AskModel {
  const endpoint = new Endpoint({ ...DEFAULTS, ...options });
  return (questions, signal) => endpoint.askAll(questions, signal);
}

class Endpoint {
  private readonly quirks = new Set<Quirk>();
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

  /** Asks again for as long as a reply shows a new quirk. */
  private async ask(question: Question, signal: AbortSignal): Promise<Reply> {
    const quirks = new Set(this.quirks);
    const request = requestOf(this.options.model, question, quirks);
    const isBrief = question.isYesOrNo && !quirks.has('reasons');
    const { timeoutSeconds = isBrief ? VERDICT_SECONDS : WRITING_SECONDS } = this.options;
    const outcome = await postChat({ ...this.options, key: this.key(), timeoutSeconds }, request, signal);
    if ('cause' in outcome) {
      const found = quirksIn(outcome, request, quirks).filter((quirk) => !quirks.has(quirk));
      if (found.length === 0)
        throw this.error(outcome.cause, [400, 413, 422].includes(outcome.status ?? 0) ? QuestionRefused : JudgeError);
      for (const quirk of found) this.quirks.add(quirk);
      return this.ask(question, signal);
    }

    const reply = replyOf(outcome.json, question);
    if (!reply) throw this.error('replied with something that is not a chat completion. Check the address.');
    if (!reply.isCutOff || reply.yes !== undefined) return reply;
    if (quirks.has('reasons')) {
      if (question.isYesOrNo || afterReasoning(reply.text).trim() !== '') return reply;
      throw this.error('used up its tokens before it wrote a word. Choose a model that reasons less.', QuestionRefused);
    }
    this.quirks.add('reasons');
    const whole = await this.ask(question, signal);
    return {
      ...whole,
      promptTokens: reply.promptTokens + whole.promptTokens,
      completionTokens: reply.completionTokens + whole.completionTokens,
    };
  }

  private error(cause: string, Kind = JudgeError): JudgeError {
    return new Kind(`The ${this.options.role} ${this.options.model} at ${this.options.baseUrl} ${cause}`);
  }
}

function requestOf(model: string, question: Question, quirks: ReadonlySet<Quirk>): ChatRequest {
  const limitKey = quirks.has('max_completion_tokens') ? 'max_completion_tokens' : 'max_tokens';
  const isGraded = question.isYesOrNo && !question.isWritten && !quirks.has('no logprobs');
  return {
    model,
    messages: question.messages as ChatRequest['messages'],
    ...(!quirks.has('no temperature') && { temperature: 0 }),
    ...(!quirks.has('no limit') && { [limitKey]: quirks.has('reasons') ? REASONING_TOKENS : question.maxTokens }),
    ...(isGraded && { logprobs: true, top_logprobs: CANDIDATES }),
  };
}

function replyOf(json: unknown, { isYesOrNo }: Question): Reply | undefined {
  const { data } = replySchema.safeParse(json);
  if (!data) return undefined;
  const [{ message, finish_reason, logprobs: tokens }] = data.choices;
  const [text, isCutOff] = [message?.content ?? '', finish_reason === 'length'];
  if (!message && !isCutOff) return undefined;
  // Where a server sets the reasoning apart, the log-probabilities still begin with it.
  const hasReasoned = Boolean(message?.reasoning ?? message?.reasoning_content);
  const firstWord = hasReasoned ? [] : tokens?.content.find(({ token }) => /\p{L}/u.test(token))?.top_logprobs;
  return {
    text,
    isCutOff,
    ...(isYesOrNo && { yes: yesIn(text, isCutOff, firstWord) }),
    promptTokens: data.usage?.prompt_tokens ?? 0,
    completionTokens: data.usage?.completion_tokens ?? 0,
  };
}
