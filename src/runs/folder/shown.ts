/** A step's rollouts, as they are stored and shown. Plain data that survives JSON, which turns NaN into null. */
import { hashText } from '../../base/random.ts';
import { tokenLengths } from '../../model/completion-text.ts';
import type { ChatMessage, Tokenizer } from '../../model/types.ts';
import type { ProbedPiece } from '../../rewards/reward.ts';
import type { ScoredGroup, ScoredRollout } from '../../rl/events.ts';
import type { Describe, Description, Task } from '../../tasks/task.ts';
import type { Episode, Exchange } from '../../tasks/turns/episode.ts';

export interface Tokens {
  /** How much of the text each token completes: 0 for a stop token, and for one that ends inside a character. */
  readonly lengths: readonly number[];
  /** To four figures. Null for a token that a grammar forced. */
  readonly logprobs: readonly (number | null)[];
}

export interface ShownEpisode extends Omit<Episode, 'exchanges'> {
  readonly exchanges: readonly (Exchange & { readonly tokens?: Tokens })[];
}

export interface ShownRollout {
  readonly episode?: ShownEpisode;
  readonly text: string;
  readonly truncated: boolean;
  readonly rewards: Readonly<Record<string, number | null>>;
  readonly reward: number | null;
  readonly advantage: number;
  /** Absent when the tokenizer was not at hand. */
  readonly tokens?: Tokens;
  readonly reading?: Description;
  readonly probed?: readonly ProbedPiece[];
}

export interface ShownGroup {
  /** Empty, as are the reference answers, when a log did not record them. */
  readonly problem: string;
  readonly answers: readonly string[];
  /** What the model was sent. Absent where that was `problem` alone. */
  readonly messages?: readonly ChatMessage[];
  /** Their ids. The images stay with their data set. */
  readonly images?: readonly string[];
  /** Tells its row from others with the same prompt. */
  readonly recordHash?: number;
  /** Best first. */
  readonly rollouts: readonly ShownRollout[];
}

/** What there is to read rollouts with. */
export interface GroupReaders {
  readonly tokenizer?: Pick<Tokenizer, 'decode' | 'opening'>;
  readonly describe?: Describe;
  readonly messages?: Task['messages'];
}

/** A group from the loop, or one put together from the lines of `rollouts.jsonl`. */
export interface GroupToShow {
  readonly row: ScoredGroup['row'];
  readonly messages?: ScoredGroup['messages'];
  readonly rollouts: readonly Omit<ScoredRollout, 'meanEntropy' | 'lossMask'>[];
}

function tokensOf(
  rollout: Pick<ScoredRollout, 'completionIds' | 'logprobs' | 'allowedIds' | 'text'>,
  tokenizer: Pick<Tokenizer, 'decode' | 'opening'>,
): Tokens {
  const { completionIds, logprobs, allowedIds, text } = rollout;
  // The prompt's think tag is shown with the first token.
  const { opening = '' } = tokenizer;
  const given =
    opening && text.startsWith(opening) && !tokenizer.decode(completionIds).startsWith(opening) ? opening.length : 0;
  const lengths = tokenLengths((ids) => tokenizer.decode(ids), completionIds, text.slice(given));
  return {
    lengths: lengths.map((length, index) => length + (index === 0 ? given : 0)),
    logprobs: logprobs.map((value, index) => (allowedIds?.[index]?.length === 1 ? null : Number(value.toPrecision(4)))),
  };
}

/** Undefined for a generated row. */
export function recordHash({ columns }: GroupToShow['row']): number | undefined {
  return columns && hashText(JSON.stringify(columns));
}

function shownEpisode(
  episode: Episode,
  { completionIds, logprobs }: GroupToShow['rollouts'][number],
  tokenizer: GroupReaders['tokenizer'],
): ShownEpisode {
  const exchanges = episode.exchanges.map(({ tokens: span, ...exchange }) => {
    const turn = {
      text: exchange.text,
      completionIds: completionIds.slice(...span),
      logprobs: logprobs.slice(...span),
    };
    return { ...exchange, tokens: tokenizer && tokensOf(turn, tokenizer) };
  });
  return { ...episode, exchanges };
}

export function shownGroup(
  { row, rollouts, messages: opening }: GroupToShow,
  { tokenizer, describe, messages }: GroupReaders,
): ShownGroup {
  const sent = opening ?? messages?.(row) ?? [];
  return {
    problem: row.problem,
    answers: row.answers,
    ...(sent.some(
      ({ role, content, tools }, turn) => turn > 0 || tools || role !== 'user' || content !== row.problem,
    ) && {
      messages: sent,
    }),
    ...(row.images && { images: row.images }),
    recordHash: recordHash(row),
    rollouts: rollouts
      .map((rollout) => {
        const { text, truncated, rewards, reward, advantage, probed } = rollout;
        const episode = rollout.episode && shownEpisode(rollout.episode, rollout, tokenizer);
        const tokens = tokenizer && !episode ? tokensOf(rollout, tokenizer) : undefined;
        return { text, truncated, rewards, reward, advantage, tokens, reading: describe?.(text, row), probed, episode };
      })
      .sort((a, b) => b.advantage - a.advantage),
  };
}

/** 100,000 steps keep the rollouts of 404 of them, so at most about 100 MiB. */
const EVERY_STEP_UP_TO = 64;
const MOST_GROUPS = 16;
const MOST_CHARACTERS = 2 ** 18;

/** Every early step, and then half as many of each stretch that is twice as long. Nothing kept is ever dropped. */
export function isSampled(step: number): boolean {
  const stride = 2 ** Math.max(0, Math.ceil(Math.log2(step / EVERY_STEP_UP_TO)));
  return (step - 1) % stride === 0;
}

/** The first few groups, and always one. */
export function firstFew<Group, Shown>(groups: readonly Group[], show: (group: Group) => Shown): Shown[] {
  const kept: Shown[] = [];
  let characters = 0;
  for (const group of groups.slice(0, MOST_GROUPS)) {
    const shown = show(group);
    characters += JSON.stringify(shown).length;
    if (characters > MOST_CHARACTERS && kept.length > 0) break;
    kept.push(shown);
  }
  return kept;
}
