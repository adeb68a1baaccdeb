/** Messages as plain text, and as lists of texts and images. */
import { InputError } from '../../base/errors.ts';
import { IMAGE_MARK } from '../../base/image-file.ts';
import type { ChatMessage, ContentPart, PromptMessage, Tokenizer } from '../types.ts';

export function withParts(message: PromptMessage): PromptMessage & { content: readonly ContentPart[] } {
  const { content } = message;
  return { ...message, content: typeof content === 'string' ? [{ type: 'text', text: content }] : content };
}

/** For a text model. */
export function withText(message: PromptMessage, modelName: string): ChatMessage {
  const texts = withParts(message).content.map((part) => {
    if (part.type === 'text') return part.text;
    throw new InputError(
      `${modelName} reads text only, and a message has an image. Use a vision model such as SmolVLM.`,
    );
  });
  return { ...message, content: texts.join('') };
}

/**
 * Puts `count` images into a chat, by verl's rule: each `<image>` in a user's message takes the next one. If there is
 * no such mark, they open the last message of the user. With no images, a mark stays text. `place` is for errors.
 */
export function withImages(messages: readonly ChatMessage[], count: number, place: string): readonly PromptMessage[] {
  if (count === 0) return messages;
  const pieces = messages.map(({ role, content }) => (role === 'user' ? content.split(IMAGE_MARK) : [content]));
  const marks = pieces.flat().length - messages.length;
  const last = messages.findLastIndex(({ role }) => role === 'user');
  if (last < 0) throw new InputError(`${place}: there is an image, but no message of the user to show it in`);
  if (marks === 0) pieces[last].unshift(...Array<string>(count).fill(''));
  else if (marks !== count) {
    throw new InputError(`${place}: the prompt says ${IMAGE_MARK} ${marks} time(s), but there are ${count} image(s)`);
  }
  return messages.map((message, index) => {
    if (pieces[index].length === 1) return message;
    const content = pieces[index].flatMap((text, i): ContentPart[] => [
      ...(i > 0 ? [{ type: 'image' } as const] : []),
      ...(text ? [{ type: 'text', text } as const] : []),
    ]);
    return { ...message, content };
  });
}

/** A case's chat as a model is given it. A text model is not shown the images, and for it a mark is text. */
export function showing(
  tokenizer: Pick<Tokenizer, 'imageTokens'>,
  messages: readonly ChatMessage[],
  { images = [] }: { readonly images?: readonly unknown[] },
): readonly PromptMessage[] {
  return withImages(messages, tokenizer.imageTokens ? images.length : 0, 'A case');
}
