/** A model's Jinja chat template, found and rendered as transformers does it. */
import { z } from 'zod';
import { InputError, messageOf } from '../base/errors.ts';
import { readJson, readText } from './file-contents.ts';
import type { ChatMessage, ModelFiles, PromptMessage } from './types.ts';
import { withParts, withText } from './vision/messages.ts';

export interface ChatTemplate {
  /** The conversation, up to where the assistant starts to write. */
  prompt(messages: readonly PromptMessage[]): string;
  /** What the template writes after an assistant's message; empty if it cannot tell. */
  readonly endOfTurn: string;
}

/** `chat_template` in tokenizer_config.json. */
type ConfiguredTemplate = string | readonly { name: string; template: string }[] | null | undefined;

const PROBE_REPLY = 'probe-reply';

/** Where processors kept their template before there was chat_template.jinja. */
export const PROCESSOR_TEMPLATE_FILE = 'chat_template.json';

async function findTemplate(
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

/** `specialTokens` are the template's variables `bos_token`, `eos_token` and so on. */
export async function openChatTemplate(
  files: ModelFiles,
  configured: ConfiguredTemplate,
  specialTokens: Readonly<Record<string, string>>,
  seesImages = false,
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
  const template = blamingTemplate(() => new Template(text));
  function render(given: readonly PromptMessage[], open: boolean): string {
    // A vision model's template reads a list of parts, and any other a string.
    const messages = given.map((message) => (seesImages ? withParts(message) : withText(message, files.name)));
    return blamingTemplate(() => template.render({ ...specialTokens, messages, add_generation_prompt: open }));
  }

  const exchange: ChatMessage[] = [
    { role: 'user', content: 'probe' },
    { role: 'assistant', content: PROBE_REPLY },
  ];
  return {
    prompt: (messages) => render(messages, true),
    endOfTurn: render(exchange, false).split(PROBE_REPLY).at(1) ?? '',
  };
}
