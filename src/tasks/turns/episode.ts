/** A rollout of several turns: who answers the model between them, what is kept of it, and what is measured. */
import type { ChatMessage } from '../../base/chat.ts';
import type { Row } from '../../data/dataset.ts';
import { meanOf, type Statistics } from '../metrics/statistic.ts';

/** Where an episode stands. */
export interface Scene {
  readonly row: Row;
  /** Plain JSON. */
  readonly state: unknown;
  /** Of all its randomness. The rollouts of a group have the same. */
  readonly seed: number;
  /** The model's turns so far. */
  readonly turn: number;
}

/** One turn of the model's, and what came back. It is stored as JSON. */
export interface Exchange {
  /** As it was written, with any calls. */
  readonly text: string;
  /** The same as a message, with the calls that could be read. */
  readonly reply: ChatMessage;
  /** A result for each call, or what the environment said. The model never sees those of its last turn. */
  readonly answers: readonly (ChatMessage & { readonly failed?: true })[];
  /** Set where the environment took a step. */
  readonly reward?: number;
}

export interface Move extends Exchange {
  readonly scene: Scene;
  /** Set if the episode is over. */
  readonly ending?: 'done' | 'max_turns';
  readonly success?: boolean;
}

/** A task's other speaker. It keeps nothing between calls, so any number of episodes can go on side by side. */
export interface Turns {
  /** The whole prompt. */
  open(row: Row, seed: number): Promise<{ scene: Scene; messages: ChatMessage[] }>;
  next(scene: Scene, text: string): Promise<Move>;
  readonly hasTools: boolean;
  /** Whether `open` may give another prompt than the row's. */
  readonly hasEnvironment: boolean;
}

export interface Episode {
  /** `tokens` is where the model's turn starts and ends in `completionIds`. */
  readonly exchanges: readonly (Exchange & { readonly tokens: readonly [number, number] })[];
  /** The last two are the keys whose limit it met. */
  readonly ending: 'done' | 'max_turns' | 'max_completion_length';
  /** Whether there were any to call. */
  readonly hasTools: boolean;
  /** As the environment has it or, without one, whether the answer was right. Absent if nothing says. */
  readonly success?: boolean;
}

/** An episode that met a limit, and of which nothing else was said, has failed if it could have succeeded. */
export function successOf({ hasEnvironment }: Turns, { answers }: Row, said: boolean | undefined): boolean | undefined {
  return said ?? (hasEnvironment || answers.length > 0 ? false : undefined);
}

/** All that follows the prompt, through the model's last turn. */
export function turnsOf({ exchanges }: { readonly exchanges: readonly Exchange[] }): ChatMessage[] {
  return exchanges.flatMap(({ reply, answers }, turn) => [
    reply,
    ...(turn < exchanges.length - 1
      ? answers.map(({ role, name, content }) => ({ role, ...(name && { name }), content }))
      : []),
  ]);
}

export function environmentReward({ exchanges }: { readonly exchanges: readonly Exchange[] }): number {
  return exchanges.reduce((total, { reward = 0 }) => total + reward, 0);
}

/** How many tokens the model wrote itself. */
export function ownLength({ completionIds, episode }: { completionIds: readonly number[]; episode?: Episode }): number {
  return episode?.exchanges.reduce((total, { tokens: [start, end] }) => total + end - start, 0) ?? completionIds.length;
}

/** [row][rollout]. The names for tools are TRL's. What cannot be measured has no key. */
export function episodeStatistics(rows: readonly (readonly { readonly episode?: Episode }[])[]): Statistics {
  const episodes = rows.map((rollouts) => rollouts.flatMap(({ episode }) => episode ?? []));
  if (episodes.every(({ length }) => length === 0)) return {};
  const judged = episodes.map((each) => each.flatMap(({ success }) => success ?? []));
  const resultsOf = ({ exchanges }: Episode): Exchange['answers'] =>
    exchanges.flatMap(({ answers }) => answers).filter(({ role }) => role === 'tool');
  return {
    ...(judged.some(({ length }) => length > 0) && { success: meanOf(judged, Number) }),
    turns: meanOf(episodes, ({ exchanges }) => exchanges.length),
    turn_limit_ratio: meanOf(episodes, ({ ending }) => ending === 'max_turns'),
    ...(episodes.flat().some(({ hasTools }) => hasTools) && {
      'tools/call_frequency': meanOf(episodes, (episode) => resultsOf(episode).length),
      'tools/failure_frequency': meanOf(
        episodes.map((each) => each.flatMap(resultsOf)),
        ({ failed }) => failed === true,
      ),
    }),
  };
}
