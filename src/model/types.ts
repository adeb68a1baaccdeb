/** What the engine needs to know of a model, apart from where its files came from. */
import type { ByteSource } from '../base/bytes.ts';
import type { ChatMessage } from '../base/chat.ts';
import type { Dtype } from '../gpu/view.ts';

export interface Rope {
  /** Radians per position for each rotated pair, after any RoPE scaling, rounded to f32. There are at most headWidth / 2. */
  readonly ropeFrequencies: readonly number[];
  /** Multiplies cos and sin; 1 except under YaRN and LongRoPE. */
  readonly ropeGain: number;
}

/** What carries information between tokens in one layer. */
export type Mixer =
  /** `rope` takes the place of the model's. */
  | { readonly kind: 'attention'; readonly window?: number; readonly rope?: Rope }
  | { readonly kind: 'convolution'; readonly taps: number };

/** Adapters record its hash, so a new field is absent wherever a model is as it was without it. */
export interface Architecture extends Rope {
  /** Its `model_type`. */
  readonly family:
    | 'llama'
    | 'qwen2'
    | 'qwen3'
    | 'mistral'
    | 'smollm3'
    | 'granite'
    | 'granitemoehybrid'
    | 'phi3'
    | 'gemma3_text'
    | 'lfm2';
  readonly vocabSize: number;
  /** A multiple of 4. */
  readonly width: number;
  readonly mlpWidth: number;
  readonly layers: number;
  readonly heads: number;
  readonly kvHeads: number;
  /** A multiple of 4. */
  readonly headWidth: number;
  readonly normEpsilon: number;
  readonly maxPositions: number;
  readonly qkvBias: boolean;
  readonly outputBias: boolean;
  readonly mlpBias: boolean;
  readonly qkNorm: boolean;
  readonly tiedHead: boolean;
  /** For each layer. Absent if all have full attention, with the model's RoPE. */
  readonly mixers?: readonly Mixer[];
  /** Of the MLP's gate, if it is not SiLU. */
  readonly activation?: 'gelu';
  /** Added to every norm's gain. */
  readonly gainOffset?: number;
  /** Of embeddings, of queries' products with keys, of what each block adds to the residual stream, and of logits. */
  readonly scales?: Readonly<Partial<Record<'embedding' | 'attention' | 'residual' | 'logits', number>>>;
  /** Only a vision-language model has it. Everything above then describes its decoder. */
  readonly vision?: VisionArchitecture;
}

export function mixerAt({ mixers }: Architecture, layer: number): Mixer {
  return mixers?.[layer] ?? { kind: 'attention' };
}

export function ropeOf(architecture: Architecture, mixer: Mixer): Rope {
  return (mixer.kind === 'attention' && mixer.rope) || architecture;
}

/** A SigLIP encoder, and Idefics3's connector from it to the decoder. Both are always frozen. */
export interface VisionArchitecture {
  /** Pixels along the side of the square that the encoder sees. */
  readonly imageSize: number;
  readonly patchSize: number;
  /** A square of this many patches a side becomes one token. */
  readonly scaleFactor: number;
  readonly width: number;
  readonly mlpWidth: number;
  readonly layers: number;
  /** Each is a multiple of 4 wide. */
  readonly heads: number;
  readonly normEpsilon: number;
  /** An image stands in a prompt as `imageTokens` of this id in a row. */
  readonly imageTokenId: number;
  readonly imageTokens: number;
}

/** How an image becomes the encoder's input. */
export interface ImageProcessor {
  /** The longest edge is brought to this before the image is stretched to a square. */
  readonly longestEdge?: number;
  readonly filter: 'lanczos' | 'bilinear' | 'bicubic';
  /** A byte of channel c becomes (byte * scale - mean[c]) / deviation[c]. */
  readonly scale: number;
  readonly mean: readonly number[];
  readonly deviation: readonly number[];
}

/** An image as the decoder reads it. */
export interface ImageFeatures {
  /** Images with equal digests are taken to be the same, and share their keys and values. */
  readonly digest: string;
  /** [imageTokens, the decoder's width] */
  readonly data: Float32Array;
}

export type { Dtype };

export interface TensorInfo {
  readonly dtype: Dtype;
  readonly shape: readonly number[];
}

/** Named tensors that are read on demand, from one safetensors file or several. */
export interface TensorSource {
  readonly tensors: ReadonlyMap<string, TensorInfo>;
  /** Raw little-endian elements `start` up to `end` (default: all), in a view that starts at a multiple of 4 bytes. */
  read(name: string, start?: number, end?: number): Promise<Uint8Array>;
}

export interface HostTensor {
  readonly shape: readonly number[];
  readonly data: Float32Array;
}

export type HostTensors = ReadonlyMap<string, HostTensor>;

/** A layer's four matrices. Projections that read the same input are one of them. */
export const LINEAR_NAMES = ['qkv', 'output', 'gateUp', 'down'] as const;
export type LinearName = (typeof LINEAR_NAMES)[number];

/** Llama's. As a list of targets, these stand for every projection of any family. */
export const PROJECTIONS = ['q_proj', 'k_proj', 'v_proj', 'o_proj', 'gate_proj', 'up_proj', 'down_proj'] as const;
export const ALL_PROJECTIONS = [
  ...PROJECTIONS,
  ...(['qkv_proj', 'gate_up_proj', 'input_linear', 'output_linear', 'in_proj', 'out_proj', 'w1', 'w2', 'w3'] as const),
];
export type Projection = (typeof ALL_PROJECTIONS)[number];

export function adaptsAll(targets: readonly Projection[]): boolean {
  return PROJECTIONS.every((projection) => targets.includes(projection));
}

export function adapts(targets: readonly Projection[], projection: Projection): boolean {
  return targets.includes(projection) || adaptsAll(targets);
}

export interface LoraConfig {
  readonly rank: number;
  readonly alpha: number;
  /** Scale by alpha / sqrt(rank) instead of alpha / rank. */
  readonly rankStabilised: boolean;
  readonly targets: readonly Projection[];
  /** PEFT's `rank_pattern` and `alpha_pattern`. The first key that matches the end of a module's name, as a regular expression, wins. */
  readonly rankPattern?: Readonly<Record<string, number>>;
  readonly alphaPattern?: Readonly<Record<string, number>>;
}

/** With the rank and the alpha of one module, such as `model.layers.0.self_attn.q_proj`. */
export function loraAt(lora: LoraConfig, module: string): LoraConfig {
  const valueIn = (pattern: LoraConfig['rankPattern'] = {}): number | undefined =>
    Object.entries(pattern).find(([key]) => new RegExp(`^(.*\\.)?(${key})$`).test(module))?.[1];
  return { ...lora, rank: valueIn(lora.rankPattern) ?? lora.rank, alpha: valueIn(lora.alphaPattern) ?? lora.alpha };
}

export function loraScale({ rank, alpha, rankStabilised }: LoraConfig): number {
  return alpha / (rankStabilised ? Math.sqrt(rank) : rank);
}

/** PEFT's name for one half of the adapter on a module such as `model.layers.0.self_attn.q_proj`. */
export function loraTensorName(module: string, half: 'A' | 'B'): string {
  return `base_model.model.${module}.lora_${half}.weight`;
}

export type { ChatMessage };

export type ContentPart = { readonly type: 'text'; readonly text: string } | { readonly type: 'image' };

/** A message that may show images, which only a vision model's tokenizer takes. */
export interface PromptMessage extends Omit<ChatMessage, 'content'> {
  readonly content: string | readonly ContentPart[];
}

/** How a chat template writes a tool call. */
export interface ToolFormat {
  /** What is between the marks. See tasks/turns/calls.ts. */
  readonly syntax: 'json' | 'xml' | 'gemma' | 'python';
  /** Empty where a call is the whole reply. */
  readonly open: string;
  readonly close: string;
  /** Stands on both sides of a string. */
  readonly quote?: string;
  /** Where a result comes within the model's own turn, the token that opens it. The model stops there. */
  readonly stop?: string;
}

export interface Tokenizer {
  /** Ids from this one up are unused padding rows of the embedding. */
  readonly size: number;
  /** Every id that ends a completion. The first is the one that the chat template ends a turn with. */
  readonly stopIds: readonly number[];
  readonly specialIds: ReadonlySet<number>;
  /** The placeholders of one image. Only a vision model's tokenizer has it. */
  readonly imageTokens?: number;
  /** The `<think>` tag that the chat template ends every prompt with, if it does. See think-tag.ts. */
  readonly opening?: string;
  readonly toolFormat?: ToolFormat;
  /** Adds no special token and no leading space, so the ids can follow others. */
  encode(text: string): number[];
  /** Drops special tokens, but for those of a tool call, and cleans up no spaces. */
  decode(ids: readonly number[]): string;
  /** The chat template's text, with its special tokens. With `isClosed`, a last turn of the assistant's is whole. */
  chatText(messages: readonly PromptMessage[], isClosed?: boolean): string;
  /** The chat template's ids, ending where the assistant starts to write. */
  encodeChat(messages: readonly PromptMessage[]): number[];
}

/** A folder in Hugging Face layout: on disk, on the Hub, dropped on the page or shipped with the app. */
export interface ModelFiles {
  /** The Hub id or path, as the user gave it. */
  readonly name: string;
  /** Set if another machine can fetch it by that name. */
  readonly isOnHub?: boolean;
  /** The commit that the files are from, where the server has commits. */
  readonly commit?: () => Promise<string | undefined>;
  /** Undefined when there is no such file. */
  open(path: string): Promise<ByteSource | undefined>;
}

/**
 * What a model's name means, in the app or on the command line. Throws an InputError if it means nothing.
 * `stored` marks the base of a stored run, which does not follow a branch that has moved.
 */
export type ResolveModel = (name: string, revision?: string, stored?: boolean) => ModelFiles | Promise<ModelFiles>;

/** A model whose config, tokenizer and tensor names and shapes have been checked. */
export interface PretrainedModel {
  readonly files: ModelFiles;
  readonly architecture: Architecture;
  readonly weights: TensorSource;
  readonly tokenizer: Tokenizer;
  /** Only a vision-language model has it. */
  readonly imageProcessor?: ImageProcessor;
  /** Of a model from the Hub. */
  readonly commit?: string;
  /** The local time that the chat template is told, in place of the present. */
  readonly date?: string;
  /** Set when the tokenizer or the template is an adapter's, so that adapters trained from it must carry it too. */
  readonly hasOwnTokenizer?: boolean;
}

/** What training changed: an adapter under PEFT's tensor names or, with no `lora`, every weight of the decoder under its own name. */
export interface TrainedWeights {
  readonly lora?: LoraConfig;
  readonly tensors: HostTensors;
}

/** A model that is ready to run. */
export interface LoadedModel {
  readonly name: string;
  /** The whole model, or what the adapter applies to. It has the tokenizer and the architecture. */
  readonly base: PretrainedModel;
  readonly adapter?: TrainedWeights;
}

/** One stretch of an output grammar. Two slots always have a literal between them. */
export type GrammarPart =
  | { readonly kind: 'literal'; readonly text: string }
  /** Text with no `<`. Its first or second token is visible, or part of a character. */
  | { readonly kind: 'free'; readonly maxTokens: number }
  /** One of `options`. Every `distinct` slot has the same options, and none repeats an earlier one's pick. */
  | { readonly kind: 'choice'; readonly options: readonly string[]; readonly distinct?: boolean };
