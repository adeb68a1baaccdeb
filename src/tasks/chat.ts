/** The messages that a row is sent as. A user's chat keeps its turns under every task. */
import { withTools } from '../base/chat.ts';
import type { Row } from '../data/dataset.ts';
import type { ChatMessage } from '../model/types.ts';

export type PromptRow = Omit<Row, 'answers'>;

/** An empty system prompt sends no system message. */
export function chatOf(system: string, user: string): ChatMessage[] {
  return withSystem(system, [{ role: 'user', content: user }]);
}

/** The chat's own system message wins. */
export function withSystem(system: string, chat: readonly ChatMessage[]): ChatMessage[] {
  return system === '' || chat[0].role === 'system' ? [...chat] : [{ role: 'system', content: system }, ...chat];
}

type Chatted = Pick<Row, 'messages' | 'isFlattened'>;

export function chatIn({ messages, isFlattened }: Chatted): readonly ChatMessage[] | undefined {
  return isFlattened ? undefined : messages;
}

/** The start of the assistant's turn, which a reply goes on from. */
export function prefillOf(row: Chatted): string {
  const last = chatIn(row)?.at(-1);
  return last?.role === 'assistant' ? last.content : '';
}

/**
 * For a task that pays for answer tags, and so must ask for them. `wording` makes the user's turn of a row's text. A chat
 * gets the task's instructions after its own system message, and `request` round its last question, unless it speaks of
 * the tags itself.
 */
export function askingForTags(
  row: PromptRow,
  system: string,
  wording: (text: string) => string,
  request = (question: string): string => question,
): ChatMessage[] {
  const chat = chatIn(row);
  const sent = (turns: readonly ChatMessage[]): ChatMessage[] => withTools(withSystem(system, turns), row.tools);
  if (!chat) return sent(chatOf('', wording(row.problem)));
  if (chat.some(({ content }) => content.includes('<answer'))) return sent(chat);
  const last = chat.findLastIndex(({ role }) => role === 'user');
  return sent(
    chat.map((message, turn) => {
      const { role, content } = message;
      if (turn === last) return { role, content: request(content) };
      return { ...message, content: turn === 0 && role === 'system' && system ? `${content}\n\n${system}` : content };
    }),
  );
}
