/**
 * The ids that a conversation grows by. Each piece is cut from a short stand-in chat and appended, so earlier ids never
 * change, even under a template that would write earlier turns anew, as Qwen3's drops their reasoning.
 */
import { toolCall, type ChatMessage } from '../base/chat.ts';
import { InputError } from '../base/errors.ts';
import { PLAIN_FORMAT } from './tool-format.ts';
import type { Tokenizer } from './types.ts';

const MARK = 'the-turn-ends-here';
const QUESTION: ChatMessage = { role: 'user', content: 'probe' };

/** From the end of a turn of the model's, whose last id is `lastId`, through `messages` to the start of its next. */
export function idsBetweenTurns(tokenizer: Tokenizer, lastId: number, messages: readonly ChatMessage[]): number[] {
  const { stopIds, toolFormat: { close } = PLAIN_FORMAT } = tokenizer;
  const [{ role, name = 'probe' }] = messages;
  const turn: ChatMessage =
    role === 'tool'
      ? { role: 'assistant', content: '', tool_calls: [toolCall(name, { probe: MARK })] }
      : { role: 'assistant', content: MARK };
  const text = tokenizer.chatText([QUESTION, turn, ...messages]);
  const [mark, ending] = [text.indexOf(MARK), role === 'tool' ? close : MARK];
  const end = text.indexOf(ending, mark);
  if (mark < 0 || end < 0)
    throw new InputError("The chat template drops the model's earlier turns, so it cannot play several.");
  const ids = tokenizer.encode(text.slice(end + ending.length));

  // The model has written the token that ends its turn, or another that does the same.
  const stop = ids.findIndex((id) => stopIds.includes(id));
  const isWritten = ids[stop] === lastId || (ids[stop] === stopIds[0] && stopIds.includes(lastId));
  return isWritten && tokenizer.decode(ids.slice(0, stop)).trim() === '' ? ids.slice(stop + 1) : ids;
}

/** An assistant's message as the model would write it, with its stop id. */
function idsOfTurn(tokenizer: Tokenizer, message: ChatMessage): number[] {
  const [prompt, whole] = [tokenizer.chatText([QUESTION]), tokenizer.chatText([QUESTION, message], true)];
  let shared = 0;
  while (shared < prompt.length && prompt[shared] === whole[shared]) shared++;
  const ids = tokenizer.encode(whole.slice(shared));
  const stop = ids.findIndex((id) => tokenizer.stopIds.includes(id));
  return stop < 0 ? [...ids, tokenizer.stopIds[0]] : ids.slice(0, stop + 1);
}

/** Turns that no model wrote, as the rollout that would have given them. The first and the last are the assistant's, whose ids alone weigh 1. */
export function idsOfTurns(
  tokenizer: Tokenizer,
  turns: readonly ChatMessage[],
): { completionIds: number[]; weights: number[] } {
  const [completionIds, weights]: number[][] = [[], []];
  const append = (ids: readonly number[], isOwn: number): void =>
    ids.forEach((id) => {
      completionIds.push(id);
      weights.push(isOwn);
    });
  let others: ChatMessage[] = [];
  for (const message of turns) {
    if (message.role !== 'assistant') {
      others.push(message);
      continue;
    }
    if (others.length > 0) append(idsBetweenTurns(tokenizer, completionIds.at(-1)!, others), 0);
    append(idsOfTurn(tokenizer, message), 1);
    others = [];
  }
  return { completionIds, weights };
}
