/** A conversation, in the form that transformers' chat templates read. */

type Json = Readonly<Record<string, unknown>>;

export interface ToolCall {
  readonly type: 'function';
  readonly function: { readonly name: string; readonly arguments: Json };
}

export interface ToolSchema {
  readonly type: 'function';
  /** `parameters` is a JSON Schema. */
  readonly function: { readonly name: string; readonly description?: string; readonly parameters?: Json };
}

export interface ChatMessage {
  readonly role: 'system' | 'user' | 'assistant' | 'tool';
  readonly content: string;
  /** Of an assistant's message. */
  readonly tool_calls?: readonly ToolCall[];
  /** Of a tool's message. */
  readonly name?: string;
  /** The first message of a prompt carries the tools that the model is shown. */
  readonly tools?: readonly ToolSchema[];
}

export function toolCall(name: string, args: Json): ToolCall {
  return { type: 'function', function: { name, arguments: args } };
}

export function withTools(chat: readonly ChatMessage[], tools: readonly ToolSchema[] = []): ChatMessage[] {
  return chat.map((message, turn) => (turn === 0 && tools.length > 0 ? { ...message, tools } : message));
}

/** For a person to read: what was said, and then each call. */
export function wordsAndCalls({
  content,
  tool_calls: calls = [],
}: Pick<ChatMessage, 'content' | 'tool_calls'>): string {
  const lines = calls.map(({ function: call }) => `${call.name}(${JSON.stringify(call.arguments)})`);
  return (content || lines.length === 0 ? [content, ...lines] : lines).join('\n');
}

export function transcriptOf(turns: readonly ChatMessage[]): string {
  return turns.map((turn) => `${turn.role}: ${wordsAndCalls(turn)}`).join('\n');
}
