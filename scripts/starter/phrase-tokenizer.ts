/** A tokenizer of the 256 bytes, so that any text can be written, and a token for each of some whole phrases. */

const BYTES = 256;
const END = '<|end|>';
const SPECIAL_TOKENS = [END, '<|system|>', '<|user|>', '<|assistant|>'];

export const END_ID = BYTES + SPECIAL_TOKENS.indexOf(END);

const CHAT_TEMPLATE =
  "{% for message in messages %}{{ '<|' + message['role'] + '|>' + message['content'] }}" +
  "{% if message['role'] == 'assistant' %}{{ eos_token }}{% endif %}{% endfor %}" +
  "{% if add_generation_prompt %}{{ '<|assistant|>' }}{% endif %}";

const BYTE_LEVEL = { type: 'ByteLevel', add_prefix_space: false, trim_offsets: false, use_regex: false };

export interface Vocabulary {
  readonly size: number;
  idOf(phrase: string): number;
  /** By file name. */
  readonly files: Readonly<Record<'tokenizer.json' | 'tokenizer_config.json', object>>;
}

/** GPT-2's alphabet: a byte that prints stands for itself, and the others take the code points from 256 up. */
function byteCharacters(): string[] {
  let spare = BYTES;
  const prints = (byte: number): boolean => (byte > 0x20 && byte < 0x7f) || (byte > 0xa0 && byte !== 0xad);
  return Array.from({ length: BYTES }, (_, byte) => String.fromCodePoint(prints(byte) ? byte : spare++));
}

/** Added tokens are matched before BPE runs, the longest first, so the phrases need no merges. */
export function vocabularyOf(phrases: readonly string[], chatTemplate = CHAT_TEMPLATE): Vocabulary {
  const added = [...new Set([...SPECIAL_TOKENS, ...phrases])];
  const tokenizer = {
    version: '1.0',
    truncation: null,
    padding: null,
    added_tokens: added.map((content, index) => ({
      id: BYTES + index,
      content,
      single_word: false,
      lstrip: false,
      rstrip: false,
      normalized: false,
      special: SPECIAL_TOKENS.includes(content),
    })),
    normalizer: null,
    pre_tokenizer: BYTE_LEVEL,
    post_processor: null,
    decoder: BYTE_LEVEL,
    model: {
      type: 'BPE',
      vocab: Object.fromEntries(byteCharacters().map((character, byte) => [character, byte])),
      merges: [],
    },
  };
  const config = {
    tokenizer_class: 'PreTrainedTokenizerFast',
    eos_token: END,
    pad_token: END,
    clean_up_tokenization_spaces: false,
    chat_template: chatTemplate,
  };
  return {
    size: BYTES + added.length,
    idOf: (phrase) => BYTES + added.indexOf(phrase),
    files: { 'tokenizer.json': tokenizer, 'tokenizer_config.json': config },
  };
}
