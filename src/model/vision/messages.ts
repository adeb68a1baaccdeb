/** Chats that show images: messages as lists of texts and images, and the tokens that stand for an image. */
import { InputError } from '../../base/errors.ts';
import { IMAGE_MARK } from '../../base/image-file.ts';
import type { ChatMessage, ContentPart, PromptMessage, Tokenizer, VisionArchitecture } from '../types.ts';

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

/** A row's chat as a model is given it. A text model is not shown the images, and for it a mark is text. */
export function showing(
  tokenizer: Pick<Tokenizer, 'imageTokens'>,
  messages: readonly ChatMessage[],
  { images = [] }: { readonly images?: readonly unknown[] },
): readonly PromptMessage[] {
  return withImages(messages, tokenizer.imageTokens ? images.length : 0, 'A prompt');
}

const AROUND_IMAGE = '<fake_token_around_image>';
const WHOLE_IMAGE = '<global-img>';

/** A tokenizer has one id for each. */
export const IMAGE_TOKENS = [AROUND_IMAGE, WHOLE_IMAGE, IMAGE_MARK];

/** Just inside a mark. Cut there, its halves are encoded as ordinary text. */
const INSIDE_MARK = /(?<=<)(?=image>)/;

/**
 * What Idefics3's processor adds to a tokenizer: each image of a chat becomes a run of placeholders between markers.
 * Only an image part yields placeholders. `<image>` in a text stays text, so it cannot take an image's place.
 */
export function withImageTokens(plain: Tokenizer, vision: VisionArchitecture, modelName: string): Tokenizer {
  const { imageTokenId, imageTokens } = vision;
  if (plain.encode(IMAGE_MARK).join() !== String(imageTokenId)) {
    throw new InputError(
      `${modelName}: image_token_id in config.json is ${imageTokenId}, which is not the tokenizer's id for ${IMAGE_MARK}`,
    );
  }
  const imageIds = plain.encode(AROUND_IMAGE + WHOLE_IMAGE + IMAGE_MARK.repeat(imageTokens) + AROUND_IMAGE);
  const encode = (text: string): number[] => text.split(INSIDE_MARK).flatMap((piece) => plain.encode(piece));

  function encodeChat(given: readonly PromptMessage[]): number[] {
    const messages = given.map(withParts);
    const parts = messages.flatMap(({ content }) => content);
    // While the template runs, typed marks are spelled in a way that no text uses.
    let alias = '<image0>';
    for (let n = 1; parts.some((part) => part.type === 'text' && part.text.includes(alias)); n++) alias = `<image${n}>`;
    const aliased = messages.map((message) => ({
      ...message,
      content: message.content.map((part) =>
        part.type === 'text' ? { ...part, text: part.text.replaceAll(IMAGE_MARK, alias) } : part,
      ),
    }));
    const pieces = plain.chatText(aliased).split(IMAGE_MARK);
    const images = parts.filter(({ type }) => type === 'image').length;
    if (pieces.length - 1 !== images) {
      throw new InputError(
        `${modelName}: the chat template wrote ${pieces.length - 1} ${IMAGE_MARK} for ${images} image(s)`,
      );
    }
    return pieces.flatMap((piece, i) => [...(i > 0 ? imageIds : []), ...encode(piece.replaceAll(alias, IMAGE_MARK))]);
  }

  return { ...plain, imageTokens, encode, encodeChat };
}
