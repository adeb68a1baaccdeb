/** A model's Jinja chat template, found and rendered as transformers does it. */
import { z } from 'zod';
import { InputError, messageOf } from '../base/errors.ts';
import { readJson, readText } from './file-contents.ts';
import { openingOf } from './think-tag.ts';
import { PLAIN_FORMAT, toolFormatOf, withCallsAsText, withToolsAsText, type ToolFormat } from './tool-format.ts';
import type { ChatMessage, ModelFiles, PromptMessage } from './types.ts';
import { withParts, withText } from './vision/messages.ts';

export interface ChatTemplate {
  /** Whether it is `RAW_TEMPLATE`. */
  readonly isRaw: boolean;
  /** The conversation, up to where the assistant starts to write. A last turn of the assistant's is left open. */
  prompt(messages: readonly PromptMessage[]): string;
  /** The same, with its last turn whole and nothing after it. */
  closed(messages: readonly PromptMessage[]): string;
  readonly toolFormat: ToolFormat;
  /** What the template writes after an assistant's message; empty if it cannot tell. */
  readonly endOfTurn: string;
  readonly opening: string;
}

/** `chat_template` in tokenizer_config.json. */
type ConfiguredTemplate = string | readonly { name: string; template: string }[] | null | undefined;

/** Text is the prompt itself. A blank line parts it from a system prompt, and nothing from the start of a reply. */
export const RAW_TEMPLATE =
  "{%- for message in messages %}{{ '\\n\\n' if not loop.first and message.role != 'assistant' else '' }}{{ message.content }}{%- endfor %}";

/** Shows where a template has put the end of a message. */
const OPEN_END = 'the-reply-goes-on-here';
const PROBE_REPLY = 'probe-reply';

/** Where processors kept their template before there was chat_template.jinja. */
export const PROCESSOR_TEMPLATE_FILE = 'chat_template.json';

async function findText(
  files: ModelFiles,
  configured: ConfiguredTemplate,
  seesImages: boolean,
): Promise<{ place: string; text?: string }> {
  const file = await files.open('chat_template.jinja');
  if (file) return { place: file.name, text: await readText(file) };
  const older = seesImages && (await files.open(PROCESSOR_TEMPLATE_FILE));
  if (older) {
    return { place: older.name, text: (await readJson(older, z.object({ chat_template: z.string() }))).chat_template };
  }
  const text =
    typeof configured === 'string' ? configured : configured?.find(({ name }) => name === 'default')?.template;
  return { place: `${files.name}/tokenizer_config.json: chat_template`, text };
}

/** Jinja reads every kind of line end in a template as "\n". */
export async function findTemplate(...place: Parameters<typeof findText>): ReturnType<typeof findText> {
  const found = await findText(...place);
  return { ...found, text: found.text?.replace(/\r\n?/g, '\n') };
}

/** As Python's, in English. The library's own takes the present only, and names months in the user's language. */
function strftime(date: Date, format: string): string {
  const named = (options: Intl.DateTimeFormatOptions): string => date.toLocaleString('en-US', options);
  const padded = (number: number): string => String(number).padStart(2, '0');
  const fields: Record<string, (() => string) | undefined> = {
    Y: () => String(date.getFullYear()),
    y: () => padded(date.getFullYear() % 100),
    m: () => padded(date.getMonth() + 1),
    d: () => padded(date.getDate()),
    e: () => String(date.getDate()).padStart(2),
    H: () => padded(date.getHours()),
    I: () => padded(date.getHours() % 12 || 12),
    M: () => padded(date.getMinutes()),
    S: () => padded(date.getSeconds()),
    p: () => (date.getHours() < 12 ? 'AM' : 'PM'),
    b: () => named({ month: 'short' }),
    B: () => named({ month: 'long' }),
    a: () => named({ weekday: 'short' }),
    A: () => named({ weekday: 'long' }),
    F: () => strftime(date, '%Y-%m-%d'),
    T: () => strftime(date, '%H:%M:%S'),
    '%': () => '%',
  };
  return format.replace(/%(-?)(.)/g, (code, unpadded: string, letter: string) => {
    const text = fields[letter]?.();
    if (text === undefined) throw new Error(`strftime_now: ${code} is not supported`);
    return unpadded ? text.replace(/^[0 ](?=.)/, '') : text;
  });
}

/** The present on this machine's clock, with no zone, so that it reads the same anywhere. */
export function localTime(): string {
  return strftime(new Date(), '%FT%T');
}

/** `date` is from `localTime`. `specialTokens` are the template's variables `bos_token`, `eos_token` and so on. */
export async function openChatTemplate(
  files: ModelFiles,
  configured: ConfiguredTemplate,
  specialTokens: Readonly<Record<string, string>>,
  seesImages = false,
  date?: string,
): Promise<ChatTemplate | undefined> {
  const { place, text } = await findTemplate(files, configured, seesImages);
  if (!text) return undefined;

  function blamingTemplate<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      throw new InputError(`${place}: the chat template failed: ${messageOf(error)}`);
    }
  }

  const { Template } = await import('@huggingface/jinja');
  // The library lets no caller replace one of its globals, but a template may.
  const template = blamingTemplate(() => new Template(`{% set strftime_now = studio_strftime %}\n${text}`));
  const variables = {
    ...specialTokens,
    documents: null,
    studio_strftime: (format: string) => strftime(date ? new Date(date) : new Date(), format),
  };
  const toolFormat = toolFormatOf(text);
  const knowsTools = toolFormat !== PLAIN_FORMAT;
  const writesCalls = knowsTools && text.includes('tool_calls');
  function hasSystemRole(): boolean {
    try {
      return render([{ role: 'system', content: PROBE_REPLY }, exchange[0]], true).includes(PROBE_REPLY);
    } catch {
      return false;
    }
  }
  function render(chat: readonly PromptMessage[], open: boolean): string {
    const called = writesCalls ? chat : withCallsAsText(toolFormat, chat);
    const given = knowsTools ? called : withToolsAsText(called, hasSystemRole);
    const tools = given[0].tools ?? null;
    // A vision model's template reads a list of parts, and any other a string.
    const messages = given.map((message) => (seesImages ? withParts(message) : withText(message, files.name)));
    return blamingTemplate(() => template.render({ ...variables, messages, tools, add_generation_prompt: open }));
  }

  const exchange: ChatMessage[] = [
    { role: 'user', content: 'probe' },
    { role: 'assistant', content: PROBE_REPLY },
  ];
  function prompt(messages: readonly PromptMessage[]): string {
    const last = messages.at(-1);
    if (last?.role !== 'assistant' || typeof last.content !== 'string') return render(messages, true);
    const whole = render([...messages.slice(0, -1), { ...last, content: `${last.content}${OPEN_END} ` }], false);
    const end = whole.lastIndexOf(OPEN_END);
    // A template that trims the space after the mark would have trimmed the message's own.
    if (end >= 0) return whole[end + OPEN_END.length] === ' ' ? whole.slice(0, end) : whole.slice(0, end).trimEnd();
    throw new InputError(
      `${place}: the chat template drops the assistant's last message, so no reply can go on from it.`,
    );
  }
  return {
    isRaw: text === RAW_TEMPLATE,
    prompt,
    closed: (messages) => render(messages, false),
    toolFormat,
    opening: openingOf(render(exchange.slice(0, 1), true)),
    endOfTurn: render(exchange, false).split(PROBE_REPLY).at(1) ?? '',
  };
}
