/** How llama.cpp knows each family: its name there, its keys, and what its tensors are called. */
import { InputError } from '../../base/errors.ts';
import type { ModelConfig } from '../model-config.ts';
import { mixerAt, type Architecture } from '../types.ts';
import type { Metadata } from './file.ts';
import { ggufRope } from './rope.ts';

type Lacks = (what: string) => never;

interface GgufFamily {
  readonly name: string;
  /** transformers rotates the two halves of a head against each other. For these, llama.cpp rotates neighbours. */
  readonly rotatesNeighbours?: boolean;
  /** The tensors that can slow each of RoPE's frequencies by a factor of its own. */
  readonly ropeFactors?: readonly string[];
  /** Of the three biases in `Architecture`, those that llama.cpp reads. */
  readonly biases?: readonly Bias[];
  /** Unless set, llama.cpp's heads add up to the model's width. */
  readonly hasOwnHeadWidth?: boolean;
  /** Over `MODULES`. */
  readonly modules?: Readonly<Record<string, string>>;
  readonly describe?: (shape: Architecture, config: ModelConfig, lacks: Lacks) => Description;
}

interface Description {
  readonly keys: Metadata;
  /** Multiplies the gain of the queries' norm, which is how to scale attention where no key does. */
  readonly queryScale?: number;
}

const BIASES = ['qkvBias', 'outputBias', 'mlpBias'] as const;
type Bias = (typeof BIASES)[number];

const layersOf = (shape: Architecture): ReturnType<typeof mixerAt>[] =>
  Array.from({ length: shape.layers }, (_, layer) => mixerAt(shape, layer));
const windowsOf = (shape: Architecture): number[] =>
  layersOf(shape).map((mixer) => (mixer.kind === 'attention' && mixer.window) || Infinity);
/** Those with no RoPE of their own. */
const turningOf = (shape: Architecture): boolean[] =>
  layersOf(shape).map((mixer) => mixer.kind === 'attention' && !mixer.rope);

function describeGemma(shape: Architecture, config: ModelConfig, lacks: Lacks): Description {
  const windows = windowsOf(shape);
  const period = windows.indexOf(Infinity) + 1 || Math.max(6, shape.layers + 1);
  if (windows.some((window, layer) => (window === Infinity) !== ((layer + 1) % period === 0)))
    lacks('layer_types that do not repeat');
  const local = {
    rope_theta: config.rope_local_base_freq,
    rope_type: 'default',
    ...(config.rope_parameters?.sliding_attention as object),
  };
  if (local.rope_type !== 'default' || shape.ropeGain !== 1) lacks('this scaling of RoPE');
  // llama.cpp tells Gemma 3 27B by its layers.
  const assumed = shape.layers === 62 ? Math.floor(shape.width / shape.heads) : shape.headWidth;
  return {
    queryScale: Math.sqrt(assumed / config.query_pre_attn_scalar),
    keys: {
      'attention.sliding_window': period > 1 ? ['u32', windows[0]] : undefined,
      // Ollama takes this key for a list, and has the usual pattern without it.
      'attention.sliding_window_pattern': period === 6 ? undefined : ['u32', period],
      'rope.freq_base_swa': ['f32', local.rope_theta],
      'rope.local.freq_base': ['f32', local.rope_theta],
    },
  };
}

function describeGranite(shape: Architecture): Description {
  const { embedding = 1, attention = 1, residual = 1, logits = 1 } = shape.scales ?? {};
  const keys: Metadata = {
    embedding_scale: ['f32', embedding],
    'attention.scale': ['f32', attention],
    residual_scale: ['f32', residual],
    logit_scale: ['f32', 1 / logits],
    // For Granite, it says whether there is any RoPE.
    'rope.scaling.finetuned': ['bool', turningOf(shape)[0]],
  };
  return { keys };
}

function describeLfm2(shape: Architecture, { conv_L_cache: taps }: ModelConfig, lacks: Lacks): Description {
  if (taps < 2) lacks(`conv_L_cache ${taps}`);
  const kvHeads = layersOf(shape).map(({ kind }) => (kind === 'attention' ? shape.kvHeads : 0));
  return { keys: { 'attention.head_count_kv': ['i32', kvHeads], 'shortconv.l_cache': ['u32', taps] } };
}

function describeSmolLm3(shape: Architecture, _: ModelConfig, lacks: Lacks): Description {
  if (turningOf(shape).some((turns, layer) => turns === (layer % 4 === 3)))
    lacks('no_rope_layers other than every fourth');
  return { keys: {} };
}

const LLAMA: GgufFamily = {
  name: 'llama',
  rotatesNeighbours: true,
  ropeFactors: ['rope_freqs'],
  biases: BIASES,
  hasOwnHeadWidth: true,
};
const GRANITE: GgufFamily = { ...LLAMA, name: 'granite', describe: describeGranite };

const FAMILIES: Record<Architecture['family'], GgufFamily> = {
  llama: LLAMA,
  mistral: LLAMA,
  qwen2: { name: 'qwen2', biases: ['qkvBias'] },
  qwen3: { name: 'qwen3', hasOwnHeadWidth: true },
  smollm3: { name: 'smollm3', rotatesNeighbours: true, hasOwnHeadWidth: true, describe: describeSmolLm3 },
  granite: GRANITE,
  granitemoehybrid: GRANITE,
  // llama.cpp takes the long factors for any large context, even for a short text. The model was trained with the short.
  phi3: { name: 'phi3', ropeFactors: ['rope_factors_short', 'rope_factors_long'] },
  gemma3_text: {
    name: 'gemma3',
    hasOwnHeadWidth: true,
    modules: { post_attention_layernorm: 'post_attention_norm' },
    describe: describeGemma,
  },
  lfm2: { name: 'lfm2', describe: describeLfm2 },
};

/** Two names cut a tensor into its two halves. */
const MODULES: Readonly<Record<string, string | undefined>> = {
  'model.embed_tokens': 'token_embd',
  'model.norm': 'output_norm',
  lm_head: 'output',
  input_layernorm: 'attn_norm',
  'self_attn.q_proj': 'attn_q',
  'self_attn.k_proj': 'attn_k',
  'self_attn.v_proj': 'attn_v',
  'self_attn.o_proj': 'attn_output',
  'self_attn.q_norm': 'attn_q_norm',
  'self_attn.k_norm': 'attn_k_norm',
  post_attention_layernorm: 'ffn_norm',
  'mlp.gate_proj': 'ffn_gate',
  'mlp.up_proj': 'ffn_up',
  'mlp.down_proj': 'ffn_down',
  // Phi
  'self_attn.qkv_proj': 'attn_qkv',
  'mlp.gate_up_proj': 'ffn_up',
  // Granite 4
  'shared_mlp.input_linear': 'ffn_gate ffn_up',
  'shared_mlp.output_linear': 'ffn_down',
  // Gemma
  pre_feedforward_layernorm: 'ffn_norm',
  post_feedforward_layernorm: 'post_ffw_norm',
  // LFM2
  'model.embedding_norm': 'token_embd_norm',
  operator_norm: 'attn_norm',
  ffn_norm: 'ffn_norm',
  'self_attn.q_layernorm': 'attn_q_norm',
  'self_attn.k_layernorm': 'attn_k_norm',
  'self_attn.out_proj': 'attn_output',
  'conv.in_proj': 'shortconv.in_proj',
  'conv.conv': 'shortconv.conv',
  'conv.out_proj': 'shortconv.out_proj',
  'feed_forward.w1': 'ffn_gate',
  'feed_forward.w3': 'ffn_up',
  'feed_forward.w2': 'ffn_down',
};

/** A context cut to a window any shorter would be of no use. */
const LEAST_CONTEXT = 1024;

/** What one of the model's tensors becomes. */
interface Place {
  /** Each takes an equal share of its rows. */
  readonly names: readonly string[];
  /** Whether the halves of each head are to be interleaved. */
  readonly isInterleaved: boolean;
  /** For a norm's gain that llama.cpp keeps otherwise. */
  readonly gainOf?: (stored: number) => number;
}

export interface GgufLayout {
  readonly metadata: Metadata;
  /** Less than the model's, if it has a sliding window that llama.cpp ignores. Within the window, that changes nothing. */
  readonly context: number;
  /** Those that come from the config, and not from the weights. */
  readonly constants: ReadonlyMap<string, Float32Array>;
  placeOf(tensor: string): Place;
}

/** `readConfig` is called only for a text model. */
export function ggufLayout(shape: Architecture, readConfig: () => ModelConfig, modelName: string): GgufLayout {
  function refuse(what: string): never {
    throw new InputError(`${modelName}: there is no GGUF of ${what}. Use the format merged.`);
  }
  const lacks: Lacks = (what) => refuse(`a ${shape.family} model with ${what}, which llama.cpp lacks`);
  if (shape.vision)
    refuse('an Idefics3 model, since llama.cpp would cut its images into tiles that it was not trained on');
  const [family, config] = [FAMILIES[shape.family], readConfig()];
  const bias = BIASES.find((each) => shape[each] && !family.biases?.includes(each));
  if (bias) lacks(bias === 'mlpBias' ? 'mlp_bias' : 'attention_bias');
  if (!family.hasOwnHeadWidth && shape.heads * shape.headWidth !== shape.width) lacks('a head_dim of its own');
  if ((shape.activation === 'gelu') !== (family.name === 'gemma3')) lacks(`the activation ${config.hidden_act}`);

  const { keys: own, queryScale = 1 } = family.describe?.(shape, config, lacks) ?? { keys: {} };
  const context = Math.min(shape.maxPositions, ...('attention.sliding_window' in own ? [] : windowsOf(shape)));
  if (context < Math.min(shape.maxPositions, LEAST_CONTEXT)) lacks(`a sliding_window of ${context}`);
  const { keys: ropeKeys, factors } = ggufRope(config, shape);
  const constants = new Map(
    factors && (family.ropeFactors ?? lacks('this scaling of RoPE')).map((name) => [`${name}.weight`, factors]),
  );
  const keys: Metadata = {
    vocab_size: ['u32', shape.vocabSize],
    context_length: ['u32', context],
    embedding_length: ['u32', shape.width],
    feed_forward_length: ['u32', shape.mlpWidth],
    block_count: ['u32', shape.layers],
    'attention.head_count': ['u32', shape.heads],
    'attention.head_count_kv': ['u32', shape.kvHeads],
    'attention.key_length': ['u32', shape.headWidth],
    'attention.value_length': ['u32', shape.headWidth],
    'attention.layer_norm_rms_epsilon': ['f32', shape.normEpsilon],
    ...ropeKeys,
    ...own,
  };
  const prefixed = Object.entries(keys).map(([key, value]) => [`${family.name}.${key}`, value] as const);
  const { gainOffset } = shape;
  return {
    metadata: { 'general.architecture': ['string', family.name], ...Object.fromEntries(prefixed) },
    context,
    constants,
    placeOf(tensor) {
      const [, layer, module, kind] = /^(?:model\.layers\.(\d+)\.)?(.*)\.(weight|bias)$/.exec(tensor) ?? [];
      const name = family.modules?.[module] ?? MODULES[module] ?? lacks(`the tensor ${tensor}`);
      const scale = name === 'attn_q_norm' ? queryScale : 1;
      return {
        names: name.split(' ').map((part) => `${layer ? `blk.${layer}.` : ''}${part}.${kind}`),
        isInterleaved: !!family.rotatesNeighbours && /^attn_[qk]$/.test(name),
        gainOf: gainOffset && name.endsWith('_norm') ? (stored) => (stored + gainOffset) * scale : undefined,
      };
    },
  };
}
