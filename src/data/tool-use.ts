/** What a record says of tools: those on offer, the calls and results within its chat, and the calls that answer it. */
import { toolCall, type ChatMessage, type ToolCall, type ToolSchema } from '../base/chat.ts';
import { asJson, askedIn, messagesOf, tidy } from './cells.ts';
import type { Row } from './dataset.ts';
import { parseWritten } from './literals.ts';
import { isEmpty, valueAt } from './paths.ts';
import { isList, isObject, quote, RowFault, type Fields } from './table.ts';

export interface ToolRules {
  readonly problem: readonly string[];
  readonly completion?: string;
  /** Parquet gives every object of a column the keys of all of them, with null for those that it lacked. */
  readonly padsWithNulls?: boolean;
}

/** OpenAI's older name, Llama's and ShareGPT's. */
const TOOL_ROLES = ['tool', 'function', 'ipython', 'observation'];

function withoutNulls(value: unknown): unknown {
  if (isList(value)) return value.map(withoutNulls);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === null ? [] : [[key, withoutNulls(item)]])),
  );
}

function unwritten(value: unknown): unknown {
  return typeof value === 'string' ? (parseWritten(value) ?? value) : value;
}

/** Each may be written out, and may be wrapped as `{type, function}`. Undefined unless all have a name. */
function functionsIn(cell: unknown): (Fields & { name: string })[] | undefined {
  const items = [unwritten(cell) ?? []].flat().map(unwritten);
  const bare = items.map((item) => (isObject(item) && isObject(item.function) ? item.function : item));
  return bare.every((item): item is Fields & { name: string } => isObject(item) && typeof item.name === 'string')
    ? bare
    : undefined;
}

/** Undefined for a column of that name that holds something else. */
function toolsIn(cell: unknown): ToolSchema[] | undefined {
  const tools = functionsIn(cell)?.map((tool): ToolSchema => {
    const parameters = unwritten(tool.parameters);
    return { type: 'function', function: { ...tool, ...(isObject(parameters) && { parameters }) } };
  });
  return tools?.length ? tools : undefined;
}

function callsIn(column: string, cell: unknown): ToolCall[] {
  const calls = functionsIn(isEmpty(cell) ? [] : cell);
  if (!calls) throw new RowFault(`${quote(column)} has a tool call with no name.`);
  return calls.map(({ name, arguments: given, parameters }) => {
    const written = given ?? parameters;
    const args = isEmpty(written) ? {} : unwritten(written);
    if (isObject(args)) return toolCall(name, args);
    throw new RowFault(`${quote(column)} has a call of ${quote(name)} whose arguments are not a JSON object.`);
  });
}

function chatIn(column: string, cell: unknown): ChatMessage[] | undefined {
  const texts = messagesOf(column, cell);
  if (!texts) return undefined;
  /** The calls that have no result yet. */
  let waiting: { readonly id: unknown; readonly name: string }[] = [];
  return (unwritten(cell) as Fields[]).map((given, turn): ChatMessage => {
    const { role, content } = texts[turn];
    if (TOOL_ROLES.includes(role)) {
      const [call] = waiting.splice(
        Math.max(
          0,
          waiting.findIndex(({ id }) => id === given.tool_call_id),
        ),
        1,
      ) as Partial<typeof waiting>;
      const name = typeof given.name === 'string' ? given.name : call?.name;
      return { role: 'tool', ...(name && { name }), content };
    }
    if (role !== 'assistant' && role !== 'function_call') return { role: role === 'system' ? role : 'user', content };
    const written = role === 'assistant' ? (given.tool_calls ?? given.function_call) : content;
    const calls = callsIn(column, written);
    waiting = calls.map((call, place) => ({ id: valueAt(written, `${place}.id`), name: call.function.name }));
    return {
      role: 'assistant',
      content: role === 'assistant' ? content : '',
      ...(calls.length > 0 && { tool_calls: calls }),
    };
  });
}

const usesTools = ({ role, tool_calls: calls }: ChatMessage): boolean => role === 'tool' || calls !== undefined;

/** Undefined unless the cell lists calls. xLAM has them as its `answers`. */
function listedCalls(column: string, cell: unknown): ToolCall[] | undefined {
  const isCalls = !isEmpty(cell) && functionsIn(cell)?.every((call) => column === 'tool_calls' || 'arguments' in call);
  return isCalls ? callsIn(column, cell) : undefined;
}

/** From the assistant's first turn to its last. */
function ownTurns(turns: readonly ChatMessage[] = []): ChatMessage[] | undefined {
  const [first, last] = [turns.findIndex(isAssistant), turns.findLastIndex(isAssistant)];
  return first < 0 ? undefined : turns.slice(first, last + 1);
}

const isAssistant = ({ role }: ChatMessage): boolean => role === 'assistant';

/**
 * What to put over a row that was read as if there were no tools. Nothing, if there are none. A chat that ends with its
 * reply is cut after the user's last message, so that the calls are the model's to make.
 */
export function toolUseIn(fields: Fields, rules: ToolRules, row: Row): Partial<Row> {
  const cellAt = (path: string): unknown =>
    rules.padsWithNulls ? withoutNulls(asJson(valueAt(fields, path))) : valueAt(fields, path);
  const tools = toolsIn(asJson(cellAt('tools')));
  const chat =
    row.messages && rules.problem.length === 1 ? chatIn(rules.problem[0], cellAt(rules.problem[0])) : undefined;
  const isApart = rules.completion && rules.completion !== rules.problem[0];
  const completion = isApart ? chatIn(rules.completion, cellAt(rules.completion)) : undefined;
  const listed =
    listedCalls('tool_calls', asJson(cellAt('tool_calls'))) ??
    (tools && listedCalls('answers', asJson(cellAt('answers'))));
  if (!tools && !listed?.length && ![...(chat ?? []), ...(completion ?? [])].some(usesTools)) return {};

  const asked = (chat?.findLastIndex(({ role }) => role === 'user') ?? 0) + 1;
  const last = chat?.at(-1);
  const endsWithReply =
    last?.role === 'assistant' && (last.tool_calls !== undefined || row.messages?.at(-1)?.role !== 'assistant');
  if (chat && asked === 0) throw new RowFault(`${quote(rules.problem[0])} has no message from the user.`);
  const messages = endsWithReply ? chat?.slice(0, asked) : chat;
  const said = listed?.length ? { content: '', tool_calls: listed } : { content: row.completion ?? '' };
  const replies =
    ownTurns(
      completion?.slice(
        completion[0].role === 'assistant' ? 0 : completion.findLastIndex(({ role }) => role === 'user'),
      ),
    ) ??
    (listed ? [{ role: 'assistant', ...said } as const] : endsWithReply ? ownTurns(chat?.slice(asked)) : undefined);
  return {
    ...(tools && { tools }),
    ...(messages && (endsWithReply || messages.some(usesTools)) && { messages, problem: tidy(askedIn(messages)) }),
    ...(replies && { replies }),
  };
}
