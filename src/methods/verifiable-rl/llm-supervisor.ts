/** A supervisor that asks a language model, and never asks the same thing twice. */
import { z } from 'zod';
import type { ChatMessage } from '../../model/types.ts';
import { endpointJudge } from '../../rewards/judge/endpoint.ts';
import { totalUsage, type JudgeUsage } from '../../rewards/judge/types.ts';
import { afterReasoning } from '../../rewards/judge/verdict.ts';
import { ConfigError } from './errors.ts';
import type { ActionSupervisor } from './supervisor.ts';

export interface ChatRequest {
  readonly messages: readonly ChatMessage[];
  readonly maxTokens: number;
  readonly temperature: number;
}

export interface ChatReply {
  readonly text: string;
  readonly promptTokens: number;
  readonly completionTokens: number;
}

export interface ChatModel {
  /** What `tokenUsage` calls it. */
  readonly name: string;
  /** Replies in the order of the requests. A judge's `AskModel` fits, and always decodes greedily. */
  readonly complete: (requests: readonly ChatRequest[], signal?: AbortSignal) => Promise<readonly ChatReply[]>;
}

export type TokenUsage = JudgeUsage;

export interface LLMSupervisorOptions {
  /** The system text. */
  readonly instructions?: string;
  readonly temperature?: number;
  /** The most requests that a model is given at once. */
  readonly concurrency?: number;
  readonly signal?: AbortSignal;
}

const INSTRUCTIONS = [
  'You advise an agent that gathers information about a case before it makes a yes-or-no decision.',
  'Name the one remaining slot that adds the most information, and so is most likely to change that decision.',
  'Never name a slot that was already observed. Your answer is only a weak hint.',
  'Reply with JSON alone: {"prefer": ["slot name"]}, with at most one slot, or {"prefer": []} if none stands out.',
].join(' ');

const MAX_TOKENS = 64;
const replySchema = z.object({ prefer: z.array(z.unknown()) });

/** Models wrap JSON in prose and code fences. */
function preferencesIn(text: string): unknown[] | undefined {
  try {
    return replySchema.parse(JSON.parse(text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1))).prefer;
  } catch {
    return undefined;
  }
}

interface Waiting {
  readonly request: ChatRequest;
  readonly resolve: (text: string) => void;
  readonly reject: (error: unknown) => void;
}

export class LLMActionSupervisor implements ActionSupervisor {
  /** By model. An answer from the cache adds nothing. */
  readonly tokenUsage = new Map<string, TokenUsage>();
  /** Replies that were not the JSON asked for. Each counted as no opinion. */
  unreadableReplies = 0;
  private readonly answers = new Map<string, Promise<string | null>>();
  private readonly waiting: Waiting[] = [];
  private readonly concurrency: number;
  private isAsking = false;

  /** A later model is asked only when those before it fail. */
  constructor(
    private readonly models: readonly ChatModel[],
    private readonly options: LLMSupervisorOptions = {},
  ) {
    this.concurrency = options.concurrency ?? 3;
    if (models.length === 0) throw new ConfigError('The supervisor needs at least one model.');
    if (!(this.concurrency >= 1)) throw new ConfigError("The supervisor's concurrency must be at least 1.");
  }

  prefer(observed: ReadonlySet<string>, available: readonly string[], profile: string): Promise<string | null> {
    const candidates = available.filter((name) => !observed.has(name));
    if (candidates.length === 0) return Promise.resolve(null);
    const seen = [...observed].sort();
    const key = JSON.stringify([seen, available, profile]);
    let answer = this.answers.get(key);
    if (!answer) {
      this.answers.set(key, (answer = this.choose(seen, candidates, profile)));
      answer.catch(() => this.answers.delete(key));
    }
    return answer;
  }

  private async choose(
    seen: readonly string[],
    candidates: readonly string[],
    profile: string,
  ): Promise<string | null> {
    const { instructions = INSTRUCTIONS, temperature = 0 } = this.options;
    const question = [
      `The case:\n${profile || '(nothing is known yet)'}`,
      `Observed slots: ${seen.join(', ') || '(none)'}`,
      `Remaining slots:\n${candidates.map((name) => `- ${name}`).join('\n')}`,
    ].join('\n\n');
    const messages: ChatMessage[] = [
      { role: 'system', content: instructions },
      { role: 'user', content: question },
    ];
    const text = await new Promise<string>((resolve, reject) => {
      this.waiting.push({ request: { messages, maxTokens: MAX_TOKENS, temperature }, resolve, reject });
      if (!this.isAsking) void this.askWaiting();
    });
    const preferences = preferencesIn(afterReasoning(text));
    if (!preferences) this.unreadableReplies++;
    return preferences?.find((name): name is string => candidates.some((candidate) => candidate === name)) ?? null;
  }

  /** One call at a time, because a local model cannot take two. A failure fails all that wait. */
  private async askWaiting(): Promise<void> {
    this.isAsking = true;
    // Lets the other cases of this step join the first batch.
    await Promise.resolve();
    while (this.waiting.length > 0) {
      const batch = this.waiting.splice(0, this.concurrency);
      try {
        const replies = await this.complete(batch.map(({ request }) => request));
        batch.forEach(({ resolve }, index) => resolve(replies[index].text));
      } catch (error) {
        for (const { reject } of [...batch, ...this.waiting.splice(0)]) reject(error);
      }
    }
    this.isAsking = false;
  }

  private async complete(requests: readonly ChatRequest[], rank = 0): Promise<readonly ChatReply[]> {
    const { name, complete } = this.models[rank];
    const { signal } = this.options;
    try {
      const replies = await complete(requests, signal);
      for (const { promptTokens, completionTokens } of replies) {
        const used = this.tokenUsage.get(name) ?? totalUsage([]);
        this.tokenUsage.set(name, totalUsage([used, { requests: 1, promptTokens, completionTokens }]));
      }
      return replies;
    } catch (error) {
      if (signal?.aborted || rank + 1 === this.models.length) throw error;
      return this.complete(requests, rank + 1);
    }
  }
}

export interface EndpointModelOptions {
  /** Such as `http://localhost:8080/v1`. */
  readonly baseUrl: string;
  readonly model: string;
  readonly key?: string;
  readonly timeoutSeconds?: number;
}

/** A model behind an OpenAI-compatible endpoint, for `LLMActionSupervisor`. It retries, and heeds `Retry-After`. */
export function endpointModel(options: EndpointModelOptions): ChatModel {
  return { name: options.model, complete: endpointJudge({ ...options, role: 'supervisor' }) };
}
