/**
 * A model's tokenizer, built from its own JSON files.
 * It imports the two libraries that transformers.js tokenises with, `@huggingface/tokenizers` and `@huggingface/jinja`.
 * `@huggingface/transformers` has a single entry point, which also loads an ONNX runtime and, on Node, sharp.
 */
import type { Tokenizer as Engine } from '@huggingface/tokenizers';
import { z } from 'zod';
import { InputError, messageOf } from '../base/errors.ts';
import { findTemplate, openChatTemplate } from './chat-template.ts';
import { readJson, readOptionalJson, requireFile } from './file-contents.ts';
import type { ModelFiles, PromptMessage, Tokenizer } from './types.ts';
import { readVisionArchitecture } from './vision/config.ts';
import { withImageTokens } from './vision/messages.ts';

/** An export carries those of them that its base has. */
export const TOKENIZER_FILES = [
  'tokenizer.json',
  'tokenizer_config.json',
  'special_tokens_map.json',
  'chat_template.jinja',
] as const;

const ROLES = ['bos_token', 'eos_token', 'unk_token', 'sep_token', 'pad_token', 'cls_token', 'mask_token'] as const;

const id = z.int().nonnegative();
const addedToken = z.looseObject({ content: z.string(), special: z.boolean().optional() });
const tokenText = z.union([z.string(), addedToken.transform(({ content }) => content)]);

const definitionSchema = z.looseObject({
  // A vocabulary is too large to be worth copying through a schema. The engine checks it.
  model: z.looseObject({ vocab: z.unknown() }),
  added_tokens: z.array(addedToken.extend({ id })).default([]),
});

const configSchema = z.object({
  bos_token: tokenText.nullish(),
  eos_token: tokenText.nullish(),
  unk_token: tokenText.nullish(),
  sep_token: tokenText.nullish(),
  pad_token: tokenText.nullish(),
  cls_token: tokenText.nullish(),
  mask_token: tokenText.nullish(),
  added_tokens_decoder: z.record(z.string().regex(/^\d+$/), addedToken).optional(),
  chat_template: z.union([z.string(), z.array(z.object({ name: z.string(), template: z.string() }))]).nullish(),
});

const stopSchema = z.object({ eos_token_id: z.union([id, z.array(id)]).nullish() });

type Config = z.infer<typeof configSchema>;

async function readConfig(files: ModelFiles): Promise<Config> {
  const config = await readOptionalJson(files, 'tokenizer_config.json', configSchema);
  const legacy = await readOptionalJson(files, 'special_tokens_map.json', configSchema);
  // transformers lets the older file win, unless the config is recent enough to list its added tokens.
  return config.added_tokens_decoder ? { ...legacy, ...config } : { ...config, ...legacy };
}

async function readDefinition(files: ModelFiles, config: Config): Promise<z.infer<typeof definitionSchema>> {
  const definition = await readJson(await requireFile(files, 'tokenizer.json'), definitionSchema);
  // Tokens that were added later are sometimes listed in the config alone.
  const known = new Set(definition.added_tokens.map((token) => token.id));
  for (const [key, token] of Object.entries(config.added_tokens_decoder ?? {})) {
    if (!known.has(Number(key))) definition.added_tokens.push({ ...token, id: Number(key) });
  }
  return definition;
}

/** What decides a prompt's ids. */
export async function tokenizerDefinition(files: ModelFiles): Promise<{ tokens: unknown; template?: string }> {
  const config = await readConfig(files);
  const { text } = await findTemplate(files, config.chat_template, !!(await readVisionArchitecture(files)));
  const definition = { ...(await readDefinition(files, config)), padding: undefined, truncation: undefined };
  return { tokens: [definition, config.bos_token, config.eos_token], template: text };
}

function roleTokensOf(config: Config): Record<string, string> {
  return Object.fromEntries(ROLES.flatMap((role) => (config[role] ? [[role, config[role]]] : [])));
}

/**
 * Without the special tokens that the model has no embedding for, and no use either. Gemma 3's text models have the
 * tokenizer of its vision models, with `<image_soft_token>` past their last row.
 */
async function usableDefinition(files: ModelFiles, config: Config): Promise<z.infer<typeof definitionSchema>> {
  const definition = await readDefinition(files, config);
  const { vocab_size: rows = Infinity } = await readOptionalJson(
    files,
    'config.json',
    z.object({ vocab_size: id.optional() }),
  );
  const used = [
    (await findTemplate(files, config.chat_template, false)).text,
    ...Object.values(roleTokensOf(config)),
  ].join('\n');
  const added = definition.added_tokens.filter(
    (token) => token.id < rows || !token.special || used.includes(token.content),
  );
  return { ...definition, added_tokens: added };
}

/** For writing the tokenizer in another format: tokenizer.json with every added token, and `bos_token` and its like. */
export async function tokenizerParts(
  files: ModelFiles,
): Promise<{ definition: unknown; roleTokens: Record<string, string> }> {
  const config = await readConfig(files);
  return { definition: await usableDefinition(files, config), roleTokens: roleTokensOf(config) };
}

async function buildEngine(files: ModelFiles, config: Config): Promise<Engine> {
  const definition = await usableDefinition(files, config);
  const { Tokenizer: Engine } = await import('@huggingface/tokenizers');
  try {
    return new Engine(definition, config);
  } catch (error) {
    throw new InputError(`${files.name}/tokenizer.json: not a tokenizer that can be loaded (${messageOf(error)})`);
  }
}

async function configuredStopIds(files: ModelFiles, path: string, size: number): Promise<number[]> {
  const ids = [(await readOptionalJson(files, path, stopSchema)).eos_token_id ?? []].flat();
  const unknown = ids.find((stopId) => stopId >= size);
  if (unknown !== undefined) {
    throw new InputError(`${files.name}/${path}: eos_token_id: ${unknown} is not among the tokenizer's ${size} ids`);
  }
  return ids;
}

type Encode = Tokenizer['encode'];

/** A character that no vocabulary has, so it joins nothing after it. */
const UNKNOWN_CHARACTER = '\u{10FFFD}';

/** A SentencePiece tokenizer puts a space before a text. A piece in the middle of a reply must not get one. */
function withNoLeadingSpace(engine: Engine, encode: Encode): Encode {
  const lead = encode(UNKNOWN_CHARACTER);
  return engine.id_to_token(lead[0]) === '▁' ? (text) => encode(UNKNOWN_CHARACTER + text).slice(lead.length) : encode;
}

/**
 * A run encodes every row behind the same system prompt, which is often the longer part. No token spans an added
 * token such as `turnEnd`, so the text before it can be encoded once.
 */
function rememberingFirstTurn(encode: Encode, turnEnd: string): Encode {
  let first = { text: '', ids: [] as number[] };
  return (prompt) => {
    const text = prompt.slice(0, Math.max(0, prompt.indexOf(turnEnd)));
    if (text !== first.text) first = { text, ids: encode(text) };
    return first.ids.concat(encode(prompt.slice(text.length)));
  };
}

/** `date` is the time that the chat template is told. By default it is the present. */
export async function openTokenizer(files: ModelFiles, date?: string): Promise<Tokenizer> {
  const config = await readConfig(files);
  const engine = await buildEngine(files, config);
  const size = engine.model?.vocab.length ?? 0;
  const roleTokens = roleTokensOf(config);
  const vision = await readVisionArchitecture(files);
  const template = await openChatTemplate(files, config.chat_template, roleTokens, !!vision, date);

  const addedTokens = [...engine.get_added_tokens_decoder().values()];
  const idsOf = (token: string | null | undefined): number[] => {
    const tokenId = token ? engine.token_to_id(token) : undefined;
    return tokenId === undefined ? [] : [tokenId];
  };
  const specialIds = new Set([
    ...addedTokens.filter((token) => token.special).map((token) => token.id),
    ...Object.values(roleTokens).flatMap(idsOf),
  ]);
  const toolFormat = template?.toolFormat;
  // A call is read from the reply's text.
  for (const mark of [toolFormat?.open, toolFormat?.close, toolFormat?.quote].flatMap(idsOf)) specialIds.delete(mark);
  // The decoder searches this list for every token, and is never shown a special one. Llama 3 has 256 of those.
  if (engine.decoder) engine.decoder.added_tokens = addedTokens.filter((token) => !specialIds.has(token.id));

  const encodeWhole = (text: string): number[] => engine.encode(text, { add_special_tokens: false }).ids;
  const encode = withNoLeadingSpace(engine, encodeWhole);

  function decode(ids: readonly number[]): string {
    const kept = ids.filter((tokenId) => !specialIds.has(tokenId) && engine.id_to_token(tokenId) !== undefined);
    return kept.length === 0 ? '' : engine.decode(kept, { clean_up_tokenization_spaces: false });
  }

  const configured = [
    ...idsOf(config.eos_token),
    ...(await configuredStopIds(files, 'generation_config.json', size)),
    ...(await configuredStopIds(files, 'config.json', size)),
  ];
  const endOfTurn = encode(template?.endOfTurn ?? '').filter(
    (next) => specialIds.has(next) || configured.includes(next),
  );
  const stopIds = [...new Set([...endOfTurn.slice(0, 1), ...configured, ...idsOf(toolFormat?.stop)])];
  if (stopIds.length === 0) {
    throw new InputError(`${files.name}: no token ends a completion. Set eos_token_id in generation_config.json.`);
  }

  const turnEnd = addedTokens.find((token) => token.id === stopIds[0] && !token.lstrip && !token.normalized);
  const encodePrompt = turnEnd ? rememberingFirstTurn(encodeWhole, turnEnd.content) : encodeWhole;

  function chatText(messages: readonly PromptMessage[], isClosed = false): string {
    if (template) return isClosed ? template.closed(messages) : template.prompt(messages);
    throw new InputError(
      `${files.name}: there is no chat template, in chat_template.jinja or in tokenizer_config.json. ` +
        `Use the model's instruction-tuned version, or add a template.`,
    );
  }

  // A template writes BOS itself if the model wants one. Raw text gets it from the tokenizer.
  const encodeChat: Tokenizer['encodeChat'] = (messages) =>
    template?.isRaw ? engine.encode(chatText(messages)).ids : encodePrompt(chatText(messages));

  const opening = template?.opening;
  const tokenizer = { size, stopIds, specialIds, opening, toolFormat, encode, decode, chatText, encodeChat };
  return vision ? withImageTokens(tokenizer, vision, files.name) : tokenizer;
}
