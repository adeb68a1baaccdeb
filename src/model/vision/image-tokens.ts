/** What Idefics3's processor adds to a tokenizer: each image of a chat becomes a run of placeholders between markers. */
import { InputError } from '../../base/errors.ts';
import { IMAGE_MARK } from '../../base/image-file.ts';
import type { PromptMessage, Tokenizer, VisionArchitecture } from '../types.ts';
import { withParts } from './messages.ts';

const AROUND_IMAGE = '<fake_token_around_image>';
const WHOLE_IMAGE = '<global-img>';

/** A tokenizer has one id for each. */
export const IMAGE_TOKENS = [AROUND_IMAGE, WHOLE_IMAGE, IMAGE_MARK];

/** Just inside a mark. Cut there, its halves are encoded as ordinary text. */
const INSIDE_MARK = /(?<=<)(?=image>)/;

/** Only an image part yields placeholders. `<image>` in a text stays text, so it cannot take an image's place. */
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
