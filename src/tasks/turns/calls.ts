/** Reads the tool calls in a reply, in the format of the model's chat template. */
import { toolCall, type ToolCall, type ToolSchema } from '../../base/chat.ts';
import { jsonOrNothing, parseWritten } from '../../data/literals.ts';
import { isObject, type Fields } from '../../data/table.ts';
import type { ToolFormat } from '../../model/tool-format.ts';

/** In place of a call that cannot be read: what the model is told. */
export interface BadCall {
  readonly fault: string;
}

interface ReadReply {
  /** What is left without the calls. */
  readonly content: string;
  readonly calls: readonly (ToolCall | BadCall)[];
}

/** Undefined for text that is not in the syntax. */
type Reader = (text: string, format: ToolFormat, tools: readonly ToolSchema[]) => (ToolCall | undefined)[] | undefined;

function callOf(name: unknown, given: unknown): ToolCall | undefined {
  const args = typeof given === 'string' ? jsonOrNothing(given) : given;
  return typeof name === 'string' && name !== '' && isObject(args) ? toolCall(name, args) : undefined;
}

/** The model must write what another program's parser would take, so this is strict JSON. */
function strictJson(text: string): unknown {
  try {
    JSON.parse(text);
    return jsonOrNothing(text);
  } catch {
    return undefined;
  }
}

const fromJson: Reader = (text) => {
  const call = strictJson(text);
  return isObject(call) ? [callOf(call.name, call.arguments ?? call.parameters ?? {})] : undefined;
};

/** A value has no quotes, so only the schema tells the text "12" from the number. */
const fromXml: Reader = (text, _, tools) => {
  const [, name, body] = /^<function=([^>\n]+)>(.*)<\/function>$/s.exec(text) ?? [];
  if (name === undefined) return undefined;
  const properties = tools.find((tool) => tool.function.name === name)?.function.parameters?.properties;
  const entries: [string, unknown][] = [];
  const pieces = body.split('</parameter>');
  if (pieces.pop()!.trim() !== '') return undefined;
  for (const piece of pieces) {
    const [, key, value] = /^\s*<parameter=([^>\n]+)>\n?(.*?)\n?$/s.exec(piece) ?? [];
    if (key === undefined) return undefined;
    const schema = (properties as Fields | undefined)?.[key];
    const isText = isObject(schema) && [schema.type].flat().includes('string');
    const parsed = isText ? undefined : strictJson(value.replace(/^(True|False)$/, (word) => word.toLowerCase()));
    entries.push([key, parsed === undefined ? value : parsed]);
  }
  return [callOf(name, Object.fromEntries(entries))];
};

/** `call:NAME{key:1,other:QUOTEtextQUOTE}`: JSON, but for its quotes. */
const fromGemma: Reader = (text, { quote = '"' }) => {
  const [, name, body] = /^call:([^{\s]+)\s*(\{.*\})$/s.exec(text) ?? [];
  if (name === undefined) return undefined;
  const quoteKeys = (piece: string): string =>
    piece.replace(
      /([{,])([^{}[\],:"]+):/g,
      (_, before: string, key: string) => `${before}${JSON.stringify(key.trim())}:`,
    );
  const pieces = body.split(quote).map((piece, i) => (i % 2 ? JSON.stringify(piece) : quoteKeys(piece)));
  return [callOf(name, strictJson(pieces.join('')))];
};

const PYTHON_STRING = String.raw`'[^'\\]*(?:\\.[^'\\]*)*'?|"[^"\\]*(?:\\.[^"\\]*)*"?`;
const PYTHON_CALL_PART = new RegExp(String.raw`${PYTHON_STRING}|([\w.-]+)\s*([(=])?|[()]`, 'gs');

/** `[NAME(key=1, other='text'), ...]`, which is rewritten as a list of dictionaries. */
const fromPython: Reader = (text) => {
  const closers: string[] = [];
  const literal = text.replace(PYTHON_CALL_PART, (token, word: string | undefined, sign: string | undefined) => {
    if (sign === '=') return `"${word}":`;
    if (sign === '(' || token === '(') closers.push(sign ? '}}' : ')');
    if (sign === '(') return `{"name": "${word}", "arguments": {`;
    return token === ')' ? (closers.pop() ?? token) : token;
  });
  const calls = parseWritten(literal);
  if (!Array.isArray(calls) || calls.length === 0) return undefined;
  return calls.map((call) => (isObject(call) ? callOf(call.name, call.arguments) : undefined));
};

const SYNTAXES: Readonly<Record<ToolFormat['syntax'], readonly [Reader, form: string]>> = {
  json: [fromJson, 'a JSON object with a name and arguments'],
  xml: [fromXml, '<function=NAME><parameter=KEY>VALUE</parameter></function>'],
  gemma: [fromGemma, 'call:NAME{KEY:VALUE}'],
  python: [fromPython, '[NAME(KEY=VALUE)]'],
};

/** A call within the model's reasoning is only a thought. */
export function readReply(format: ToolFormat, reply: string, tools: readonly ToolSchema[] = []): ReadReply {
  const { open, close, syntax } = format;
  const [read, form] = SYNTAXES[syntax];
  const callsIn = (text: string): ReadReply['calls'] =>
    (read(text.trim(), format, tools) ?? [undefined]).map(
      (call) => call ?? { fault: `The call cannot be read. Write ${form}.` },
    );
  const reasoning = /^\s*<think>.*?(?:<\/think>|$)/s.exec(reply)?.[0] ?? '';
  const said = reply.slice(reasoning.length);

  if (open === '') {
    const isCall = /^\s*\{\s*"(?:type"\s*:\s*"function"|name"\s*:.*"(?:parameters|arguments)")/s.test(said);
    return isCall ? { content: reasoning, calls: callsIn(said) } : { content: reply, calls: [] };
  }
  const [before, ...opened] = said.split(open);
  if (opened.length === 0) return { content: reply, calls: [] };
  const calls = opened.flatMap((text) =>
    text.includes(close)
      ? callsIn(text.slice(0, text.indexOf(close)))
      : [{ fault: `The call must end with ${close}.` }],
  );
  const after = opened.map((text) => text.split(close).slice(1).join(''));
  return { content: [reasoning, before, ...after].join('').trim(), calls };
}

export function isCall(call: ToolCall | BadCall): call is ToolCall {
  return 'function' in call;
}
