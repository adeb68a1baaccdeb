/** The one way to ask a judge, local or remote. A question that has its verdict is not asked again. */
import { totalUsage, type AskModel, type JudgeUsage, type Question, type Reply } from './types.ts';

type Said = Pick<Reply, 'text' | 'isCutOff' | 'yes'>;

export interface Ruling extends Said {
  /** All zero when the cache answered. */
  readonly usage: JudgeUsage;
}

const MOST_REMEMBERED = 20_000;

export class Judge {
  /** Oldest first. */
  private readonly replies = new Map<string, Said>();

  constructor(private readonly askModel: AskModel) {}

  /** A ruling for each question, in order. */
  async ask(questions: readonly Question[], signal?: AbortSignal): Promise<Ruling[]> {
    const keys = questions.map((question) => JSON.stringify(question));
    const said = new Map<string, Said>();
    const open = new Map<string, number>();
    keys.forEach((key, index) => {
      const known = this.replies.get(key);
      if (known !== undefined) said.set(key, known);
      else if (!open.has(key)) open.set(key, index);
    });

    const asked = [...open.values()];
    const unanswered = asked.map((index) => questions[index]);
    const replies = asked.length > 0 ? await this.askModel(unanswered, signal) : [];
    const costs = new Map<number, JudgeUsage>();
    replies.forEach(({ promptTokens, completionTokens, ...reply }, place) => {
      said.set(keys[asked[place]], reply);
      // Only a verdict is kept. Any other reply may prove unusable, and be asked for again.
      if (reply.yes !== undefined) this.remember(keys[asked[place]], reply);
      costs.set(asked[place], { requests: 1, promptTokens, completionTokens });
    });
    return keys.map((key, index) => ({ ...said.get(key)!, usage: costs.get(index) ?? totalUsage([]) }));
  }

  private remember(key: string, reply: Said): void {
    this.replies.set(key, reply);
    if (this.replies.size > MOST_REMEMBERED) this.replies.delete(this.replies.keys().next().value!);
  }
}
