/** A cell as text. */
import { MAX_DEPTH } from './limits.ts';
import { parseWritten, TOO_DEEP } from './literals.ts';
import { valueAt } from './paths.ts';
import { isList, isObject, quote, RowFault } from './table.ts';

export interface Message {
  readonly role: string;
  readonly content: string;
}

/** Takes out what an editor or a copy and paste adds unseen, so that the same words give the same tokens. */
export function tidy(text: string): string {
  const plain = /[\u0080-\uFFFF]/.test(text) ? text.normalize('NFC').replaceAll('\u00A0', ' ') : text;
  let [start, end] = [0, plain.length];
  while (plain[start] === ' ') start++;
  while (end > start && ' \0'.includes(plain[end - 1])) end--;
  return plain.slice(start, end);
}

export function textOf(column: string, value: unknown): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'bigint' || typeof value === 'boolean') return String(value);
  if (value instanceof Date && !Number.isNaN(value.getTime())) return value.toISOString().replace('T00:00:00.000Z', '');
  if (typeof value !== 'number') {
    const kind = isList(value) ? 'a list' : value instanceof Uint8Array ? 'a file' : 'an object';
    throw new RowFault(`${quote(column)} holds ${kind} where plain text is needed.`);
  }
  if (!Number.isFinite(value)) throw new RowFault(`${quote(column)} is ${value}.`);
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    throw new RowFault(`${quote(column)} has a number too large to read exactly. Write it as text, in quotes.`);
  }
  return String(value);
}

/** A data URL, alone or at the start of a list that is written out. */
const ENCODED_FILE = /^[\s["']*data:[^,]*;base64,/;

/** Undefined for a file's bytes, and for what JSON has no value for. Texts are shared, not copied. */
export function asJson(value: unknown, depth = 0): unknown {
  if (typeof value === 'string') return ENCODED_FILE.test(value) ? undefined : value;
  if (typeof value === 'number') return Number.isFinite(value) ? value : null;
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === 'boolean' || value === null) return value;
  if (typeof value !== 'object' || value instanceof Uint8Array) return undefined;
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? null : textOf('', value);
  if (depth > MAX_DEPTH) throw new RowFault(TOO_DEEP);
  if (Symbol.iterator in value) {
    return Array.from(value as Iterable<unknown>, (item) => asJson(item ?? null, depth + 1)).filter(
      (item) => item !== undefined,
    );
  }
  const entries = Object.entries(value).map(([key, item]) => [key, asJson(item, depth + 1)] as const);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

/** ShareGPT's names for the roles. */
const ROLES = new Map(Object.entries({ human: 'user', gpt: 'assistant', developer: 'system' }));

function contentOf(column: string, content: unknown): string {
  if (!isList(content)) return textOf(column, content ?? '');
  const parts = content.map((part) => (isObject(part) ? part.text : part));
  if (parts.every((part) => typeof part === 'string')) return parts.join('\n');
  throw new RowFault(`${quote(column)} has a message with more than text in it.`);
}

/** Undefined unless the cell holds chat messages, as a list or written out. */
export function messagesOf(column: string, cell: unknown): Message[] | undefined {
  const value = typeof cell === 'string' && /^\s*\[\s*\{/.test(cell) ? parseWritten(cell) : cell;
  if (!isList(value) || value.length === 0 || !value.every(isObject)) return undefined;
  if (!value.every((message) => typeof (message.role ?? message.from) === 'string')) return undefined;
  return value.map((message) => {
    const role = String(message.role ?? message.from).toLowerCase();
    const content = message.content ?? message.value;
    const isResult =
      role === 'tool' && typeof content === 'object' && content !== null && valueAt(content, '0.text') === undefined;
    return {
      role: ROLES.get(role) ?? role,
      content: isResult ? JSON.stringify(asJson(content)) : contentOf(column, content),
    };
  });
}

/** A last reply would give the answer away. */
export function beforeReply(messages: readonly Message[]): readonly Message[] {
  return messages.slice(0, messages.findLastIndex(({ role }) => role !== 'assistant') + 1);
}

/** The turns that make up the question, as one text. */
export function askedIn(messages: readonly Message[]): string {
  const asked = beforeReply(messages).filter(({ role }) => role !== 'system');
  return asked.length === 1 ? asked[0].content : asked.map(({ role, content }) => `${role}: ${content}`).join('\n\n');
}

export function replyOf(messages: readonly Message[]): string {
  const last = messages[messages.length - 1];
  return last.role === 'assistant' ? last.content : '';
}
