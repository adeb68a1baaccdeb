/** How each family of chat templates writes a tool call, and what stands in where a template writes none. */
import type { ToolCall, ToolSchema } from '../base/chat.ts';
import type { PromptMessage, ToolFormat } from './types.ts';

export type { ToolFormat };

const TAGS = { open: '<tool_call>', close: '</tool_call>' };

/** Qwen's, without a template's help. */
export const PLAIN_FORMAT: ToolFormat = { syntax: 'json', ...TAGS };

/** Each after what marks its templates. The first that fits wins. */
const FORMATS: readonly (readonly [RegExp, ToolFormat])[] = [
  [/<function=/, { syntax: 'xml', ...TAGS }],
  [/<tool_call>/, { syntax: 'json', ...TAGS }],
  [
    /<start_function_call>/,
    {
      ...{ syntax: 'gemma', open: '<start_function_call>', close: '<end_function_call>' },
      ...{ quote: '<escape>', stop: '<start_function_response>' },
    },
  ],
  [
    /<\|tool_call>/,
    { syntax: 'gemma', open: '<|tool_call>', close: '<tool_call|>', quote: '<|"|>', stop: '<|tool_response>' },
  ],
  [
    /<\|tool_call_start\|>|List of tools: /,
    { syntax: 'python', open: '<|tool_call_start|>', close: '<|tool_call_end|>' },
  ],
  [/<\|start_header_id\|>ipython|"ipython"/, { syntax: 'json', open: '', close: '}}' }],
];

export function toolFormatOf(template: string): ToolFormat {
  return (/\btools\b/.test(template) && FORMATS.find(([mark]) => mark.test(template))?.[1]) || PLAIN_FORMAT;
}

/** As Python's `json.dumps` spaces it, which is what models have read. */
function spaced(value: unknown): string {
  return JSON.stringify(value).replace(/"(?:\\.|[^"\\])*"|[,:]/g, (token) => (token.length > 1 ? token : `${token} `));
}

function inPython({ function: { name, arguments: given } }: ToolCall): string {
  const words: Partial<Record<string, string>> = { true: 'True', false: 'False', null: 'None' };
  const literal = (value: unknown): string =>
    spaced(value).replace(/"(?:\\.|[^"\\])*"|true|false|null/g, (token) => words[token] ?? token);
  return `${name}(${Object.entries(given)
    .map(([key, value]) => `${key}=${literal(value)}`)
    .join(', ')})`;
}

export function callsText({ syntax, open, close }: ToolFormat, calls: readonly ToolCall[]): string {
  if (syntax === 'python') return `${open}[${calls.map(inPython).join(', ')}]${close}`;
  return calls.map((call) => `${open}\n${spaced(call.function)}\n${close}`).join('\n');
}

function listing(tools: readonly ToolSchema[]): string {
  return [
    'You can call these tools:',
    ...tools.map((tool) => spaced(tool.function)),
    `To call one, reply with:\n${TAGS.open}\n{"name": "NAME", "arguments": {...}}\n${TAGS.close}`,
  ].join('\n');
}

/** For a template that does not write `tool_calls`. */
export function withCallsAsText(format: ToolFormat, messages: readonly PromptMessage[]): PromptMessage[] {
  return messages.map(({ tool_calls: calls, ...message }) => {
    if (!calls?.length || typeof message.content !== 'string') return message;
    return { ...message, content: [message.content, callsText(format, calls)].filter(Boolean).join('\n') };
  });
}

/** For a template that knows no tools: they are listed in the system message, and the user reports their results. */
export function withToolsAsText(messages: readonly PromptMessage[], hasSystemRole: () => boolean): PromptMessage[] {
  const plain: PromptMessage[] = [];
  messages.forEach((message, turn) => {
    if (message.role !== 'tool') return void plain.push(message);
    const result = `<tool_response>\n${message.content as string}\n</tool_response>`;
    const earlier = messages[turn - 1]?.role === 'tool' ? `${plain.pop()!.content as string}\n` : '';
    plain.push({ role: 'user', content: earlier + result });
  });
  const [{ tools, ...first }, ...rest] = plain;
  if (!tools) return plain;
  if (first.role !== 'system' && hasSystemRole()) return [{ role: 'system', content: listing(tools) }, first, ...rest];
  const { content } = first;
  if (typeof content !== 'string')
    return [{ ...first, content: [{ type: 'text', text: `${listing(tools)}\n\n` }, ...content] }, ...rest];
  const parts = first.role === 'system' ? [content, listing(tools)] : [listing(tools), content];
  return [{ ...first, content: parts.join('\n\n') }, ...rest];
}
