/**
 * A tokenizer.json as llama.cpp's vocabulary. llama.cpp runs no pipeline from a file: it has some built in, and is told
 * one by name. A tokenizer that is none of them would get other ids there, and is refused.
 */
import { z } from 'zod';
import { InputError } from '../../base/errors.ts';
import { checked } from '../file-contents.ts';
import { tokenizerParts } from '../tokenizer.ts';
import type { PretrainedModel } from '../types.ts';
import type { Metadata } from './file.ts';

const TOKEN_TYPES = { normal: 1, unknown: 2, control: 3, userDefined: 4, unused: 5, byte: 6 } as const;
/** SentencePiece's space. */
const SPACE = '▁';

const CONTRACTION = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)`;
const LEAD = String.raw`[^\r\n\p{L}\p{N}]?`;
const [UPPER, LOWER] = [String.raw`[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`, String.raw`[\p{Ll}\p{Lm}\p{Lo}\p{M}]`];
const rest = (digits: string, slash = ''): string =>
  String.raw`\p{N}${digits}| ?[^\s\p{L}\p{N}]+[\r\n${slash}]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
const words = String.raw`${CONTRACTION}|${LEAD}\p{L}+`;
const casedWords = (end: string): string => `${LEAD}${UPPER}*${LOWER}+${end}|${LEAD}${UPPER}+${LOWER}*${end}`;

/** By how a byte-level tokenizer cuts text. The second name is for `ignore_merges`, where llama.cpp has one. */
const PRE_TOKENIZERS = new Map<string, readonly string[]>([
  ['words', ['gpt-2']],
  ['digits words', ['smollm']],
  [`${words}|${rest('')}`, ['qwen2']],
  [`${words}|${rest('{1,3}')}`, ['dbrx', 'llama-bpe']],
  [`${casedWords(`${CONTRACTION}?`)}|${rest('{1,3}', '/')}`, ['gpt-4o']],
  [`${casedWords('')}|${rest('', '/')}`, ['tekken', 'tekken']],
]);

const stepSchema = z.object({
  type: z.string(),
  pattern: z.object({ Regex: z.string().optional(), String: z.string().optional() }).optional(),
  behavior: z.string().optional(),
  invert: z.boolean().optional(),
  content: z.string().optional(),
  prepend: z.string().optional(),
  prepend_scheme: z.string().optional(),
  split: z.boolean().optional(),
  add_prefix_space: z.boolean().optional(),
  use_regex: z.boolean().default(true),
  individual_digits: z.boolean().optional(),
  single: z.array(z.object({ SpecialToken: z.object({ id: z.string() }).optional() })).optional(),
});
type Step = z.infer<typeof stepSchema>;

const list = z.array(stepSchema).optional();
const steps = stepSchema
  .extend({ normalizers: list, pretokenizers: list, processors: list })
  .nullish()
  .transform((step): Step[] => (step ? (step.normalizers ?? step.pretokenizers ?? step.processors ?? [step]) : []));

const definitionSchema = z.object({
  normalizer: steps,
  pre_tokenizer: steps,
  post_processor: steps,
  added_tokens: z.array(z.object({ id: z.int(), content: z.string(), rstrip: z.boolean().optional() })),
  // The tokenizer was built from these two, and they are too large to be worth copying through a schema.
  model: z.object({
    type: z.string().default('BPE'),
    vocab: z.custom<Record<string, number>>(),
    merges: z.custom<(string | [string, string])[]>().default([]),
    byte_fallback: z.boolean().nullish(),
    ignore_merges: z.boolean().nullish(),
  }),
});
type Definition = z.infer<typeof definitionSchema>;

function cutOf({ type, pattern, behavior, invert, use_regex, add_prefix_space, individual_digits }: Step): string {
  if (type === 'ByteLevel' && !add_prefix_space) return use_regex ? 'words' : '';
  if (type === 'Digits' && individual_digits) return 'digits';
  // These patterns leave no text between their matches, so the two forms are the same.
  return (type === 'Split' && behavior === (invert ? 'Removed' : 'Isolated') && pattern?.Regex) || type;
}

function byteLevelKeys(
  { normalizer, pre_tokenizer: cuts, model }: Definition,
  refuse: (part: string) => never,
): Metadata {
  // llama.cpp does not normalise, and nearly all text is in NFC already.
  const other = normalizer.find(({ type }) => type !== 'NFC');
  if (other) refuse(`its normalizer, ${other.type}`);
  const cut = cuts.map(cutOf).filter(Boolean).join(' ');
  // With no merges, every byte is a token wherever the text is cut.
  const names = PRE_TOKENIZERS.get(cut === '' && model.merges.length === 0 ? 'words' : cut);
  if (!names) return refuse('its pre_tokenizer');
  const name = names.at(model.ignore_merges ? 1 : 0) ?? refuse('its pre_tokenizer together with ignore_merges');
  return {
    'tokenizer.ggml.model': ['string', 'gpt2'],
    'tokenizer.ggml.pre': ['string', name],
    'tokenizer.ggml.merges': ['string', model.merges.map((pair) => [pair].flat().join(' '))],
  };
}

function isOfSentencePiece({ type, pattern, content, prepend, split }: Step): boolean {
  if (type === 'Replace') return pattern?.String === ' ' && content === SPACE;
  // Gemma splits at spaces, of which its normalizer has left none.
  return type === 'Split' ? pattern?.String === ' ' : type === 'Metaspace' ? split === false : prepend === SPACE;
}

/** llama.cpp joins whichever neighbours make the token of the highest score, so a token's score is from its first merge. */
function sentencePieceKeys(
  { normalizer, pre_tokenizer: cuts, model }: Definition,
  tokens: readonly string[],
  startsWithText: boolean,
  refuse: (part: string) => never,
): Metadata {
  const pipeline = [...normalizer, ...cuts];
  const other = pipeline.find((step) => !isOfSentencePiece(step));
  if (other) refuse(`its step ${other.type}`);
  const ranks = new Map<string, number>();
  for (const [rank, pair] of model.merges.entries()) {
    const token = typeof pair === 'string' ? pair.replace(' ', '') : pair.join('');
    if (!ranks.has(token)) ranks.set(token, rank);
  }
  // llama.cpp puts a space after every special token, or nowhere. "first" puts one only before the very first text.
  const addsSpace = pipeline.some(
    ({ prepend, prepend_scheme: scheme }) => prepend ?? (scheme === 'first' ? startsWithText : scheme === 'always'),
  );
  return {
    'tokenizer.ggml.model': ['string', 'llama'],
    'tokenizer.ggml.pre': ['string', 'default'],
    'tokenizer.ggml.scores': ['f32', tokens.map((token) => -(ranks.get(token) ?? ranks.size + model.merges.length))],
    'tokenizer.ggml.add_space_prefix': ['bool', addsSpace],
  };
}

/** llama.cpp drops the white space after special tokens only for a model with this name, whose tokens it then looks up. */
function nameFor({ added_tokens: added }: Definition, tokens: readonly string[]): string {
  const isPhi3 =
    added.some(({ rstrip }) => rstrip) &&
    ['<unk>', '<s>', '</s>', '<|endoftext|>'].every((token) => tokens.includes(token));
  return isPhi3 ? 'Phi-3 fine-tune' : 'Rollout Studio fine-tune';
}

export interface Vocabulary {
  readonly metadata: Metadata;
  /** The text of each id. */
  readonly tokens: readonly string[];
  /** The token that a program which loads the file puts before every prompt, unless the template has. */
  readonly addedBos?: string;
  /** The chat template's variables `bos_token`, `eos_token` and so on. */
  readonly roleTokens: Readonly<Record<string, string>>;
}

export async function vocabularyOf({ files, tokenizer, architecture }: PretrainedModel): Promise<Vocabulary> {
  const place = `${files.name}/tokenizer.json`;
  const { definition: json, roleTokens } = await tokenizerParts(files);
  const definition = checked(definitionSchema, json, place);
  const { model, added_tokens: added } = definition;
  function refuse(part: string): never {
    throw new InputError(
      `${place}: llama.cpp has no tokenizer with ${part}, so there is no GGUF. Use the format merged.`,
    );
  }
  if (model.type !== 'BPE') refuse(`its model, ${model.type}`);
  const isByteLevel = definition.pre_tokenizer.some(({ type }) => type === 'ByteLevel');
  if (!isByteLevel && !model.byte_fallback) refuse('neither byte_fallback nor a ByteLevel pre_tokenizer');

  const tokens = Array.from({ length: architecture.vocabSize }, (_, id) => `[PAD${id}]`);
  const types = new Array<number>(tokens.length).fill(TOKEN_TYPES.unused);
  for (const [token, id] of Object.entries(model.vocab)) {
    tokens[id] = token;
    types[id] = !isByteLevel && /^<0x[\dA-F]{2}>$/.test(token) ? TOKEN_TYPES.byte : TOKEN_TYPES.normal;
  }
  for (const { id, content } of added) {
    // Gemma lists runs of white space here, which its merges make too. As added tokens, Ollama would match the shortest first.
    if (tokens[id] === content && !isByteLevel && /^[\s▁]+$/.test(content)) continue;
    [tokens[id], types[id]] = [content, TOKEN_TYPES.userDefined];
  }
  for (const id of tokenizer.specialIds) types[id] = TOKEN_TYPES.control;
  if (new Set(tokens).size < tokens.length) refuse('two ids for one token');

  const idOf = (role: string): number | undefined => {
    const id = tokens.indexOf(roleTokens[role]);
    return id < 0 ? undefined : id;
  };
  const [bos, unknown, padding] = ['bos_token', 'unk_token', 'pad_token'].map(idOf);
  if (!isByteLevel && unknown !== undefined) types[unknown] = TOKEN_TYPES.unknown;
  const probe = [{ role: 'user', content: 'probe' }] as const;
  const addsBos =
    tokenizer.encodeChat(probe)[0] === bos &&
    definition.post_processor.some(({ single }) => single?.[0].SpecialToken?.id === roleTokens.bos_token);
  const startsWithText = !added.some(({ content }) => tokenizer.chatText(probe).startsWith(content));
  const id = (value?: number): Metadata[string] => (value === undefined ? undefined : ['u32', value]);
  const { stopIds } = tokenizer;
  const metadata: Metadata = {
    'general.name': ['string', nameFor(definition, tokens)],
    ...(isByteLevel
      ? byteLevelKeys(definition, refuse)
      : sentencePieceKeys(definition, tokens, startsWithText, refuse)),
    'tokenizer.ggml.tokens': ['string', tokens],
    'tokenizer.ggml.token_type': ['i32', types],
    // Left out, it would be taken to be some ordinary token.
    'tokenizer.ggml.bos_token_id': id(bos ?? stopIds[0]),
    'tokenizer.ggml.unknown_token_id': id(unknown),
    'tokenizer.ggml.padding_token_id': id(padding),
    // llama.cpp stops at these three, and Ollama at the list.
    'tokenizer.ggml.eos_token_id': id(stopIds[0]),
    'tokenizer.ggml.eot_token_id': id(stopIds.at(1)),
    'tokenizer.ggml.eom_token_id': id(stopIds.at(2)),
    'tokenizer.ggml.eos_token_ids': ['i32', stopIds],
    'tokenizer.ggml.add_bos_token': ['bool', addsBos],
    'tokenizer.ggml.add_eos_token': ['bool', false],
  };
  return { metadata, tokens, roleTokens, addedBos: addsBos ? roleTokens.bos_token : undefined };
}
