/**
 * The families of models, each as a description: transformers' defaults for its config, how it differs from Llama, and
 * what it calls its tensors. transformers' source is the specification.
 */
import type { ModelConfig } from './model-config.ts';
import type { Architecture, LinearName, Mixer, Projection, Rope } from './types.ts';

/** A module within a layer, and its projections that read one input. */
type Stack = readonly [module: string, ...projections: Projection[]];

export interface Names {
  readonly finalNorm: string;
  readonly norms: Readonly<Record<'mixer' | 'mlp' | 'query' | 'key', string>>;
  /** Norms of what `output` and `down` give, before it joins the residual stream. */
  readonly postNorms?: Readonly<Record<'output' | 'down', string>>;
  readonly linears: Readonly<Record<LinearName, Stack>>;
}

/** What a description may ask of the config's reader. */
export interface Reader {
  /** A mixer for each layer, by `layer_types` or, where the config has none, by `typeOf`. */
  layers(typeOf: (layer: number) => string, mixers: Readonly<Record<string, (layer: number) => Mixer>>): Mixer[];
  rope(parameters: object): Rope;
  refuse(what: string): never;
}

interface Family {
  readonly className: string;
  readonly title: string;
  readonly defaults: Readonly<Record<string, unknown>>;
  readonly names: Names;
  /** Gives the config the keys that Llama has for the same things. */
  readonly translate?: (config: ModelConfig) => Partial<ModelConfig>;
  readonly describe: (config: ModelConfig, reader: Reader) => Partial<Architecture>;
}

const LLAMA_NAMES: Names = {
  finalNorm: 'norm',
  norms: {
    mixer: 'input_layernorm',
    mlp: 'post_attention_layernorm',
    query: 'self_attn.q_norm',
    key: 'self_attn.k_norm',
  },
  linears: {
    qkv: ['self_attn', 'q_proj', 'k_proj', 'v_proj'],
    output: ['self_attn', 'o_proj'],
    gateUp: ['mlp', 'gate_proj', 'up_proj'],
    down: ['mlp', 'down_proj'],
  },
};

const [FULL, SLIDING] = ['full_attention', 'sliding_attention'];
const NO_ROPE: Rope = { ropeFrequencies: [], ropeGain: 1 };
const attention = (): Mixer => ({ kind: 'attention' });
const within = (window: number | null | undefined): Mixer => ({ kind: 'attention', window: window ?? undefined });

function attentionBiases({ attention_bias }: ModelConfig): Partial<Architecture> {
  return { qkvBias: attention_bias, outputBias: attention_bias };
}

function allWithinWindow({ sliding_window, num_hidden_layers }: ModelConfig): Partial<Architecture> {
  return { mixers: Array.from({ length: num_hidden_layers }, () => within(sliding_window)) };
}

/** Qwen's configs name a window even when no layer uses it. */
function qwenMixers(config: ModelConfig, reader: Reader): Mixer[] {
  const window = config.use_sliding_window ? config.sliding_window : null;
  const typeOf = (layer: number): string => (window && layer >= config.max_window_layers ? SLIDING : FULL);
  return reader.layers(typeOf, { [FULL]: attention, ...(window && { [SLIDING]: () => within(window) }) });
}

function graniteScales(config: ModelConfig): Architecture['scales'] {
  const { embedding_multiplier: embedding, attention_multiplier: attention, residual_multiplier: residual } = config;
  return { embedding, attention, residual, logits: 1 / config.logits_scaling };
}

const QWEN = { max_position_embeddings: 32_768, num_key_value_heads: 32, sliding_window: 4096 };

export const FAMILIES: Readonly<Record<Architecture['family'], Family>> = {
  llama: {
    className: 'LlamaForCausalLM',
    title: 'Llama (SmolLM2 too)',
    defaults: {},
    names: LLAMA_NAMES,
    describe: (config, reader) => ({
      ...attentionBiases(config),
      mlpBias: config.mlp_bias,
      mixers: reader.layers(() => FULL, { [FULL]: attention }),
    }),
  },

  qwen2: {
    className: 'Qwen2ForCausalLM',
    title: 'Qwen2',
    defaults: QWEN,
    names: LLAMA_NAMES,
    describe: (config, reader) => ({ qkvBias: true, mixers: qwenMixers(config, reader) }),
  },

  qwen3: {
    className: 'Qwen3ForCausalLM',
    title: 'Qwen3',
    defaults: { ...QWEN, head_dim: 128 },
    names: LLAMA_NAMES,
    describe: (config, reader) => ({ ...attentionBiases(config), qkNorm: true, mixers: qwenMixers(config, reader) }),
  },

  mistral: {
    className: 'MistralForCausalLM',
    title: 'Mistral',
    defaults: { max_position_embeddings: 131_072, num_key_value_heads: 8, sliding_window: 4096 },
    names: LLAMA_NAMES,
    describe: (config, reader) =>
      config.layer_types ? reader.refuse('layer_types: Ministral') : allWithinWindow(config),
  },

  smollm3: {
    className: 'SmolLM3ForCausalLM',
    title: 'SmolLM3',
    defaults: { max_position_embeddings: 32_768, num_key_value_heads: 4, rope_theta: 2e6, tie_word_embeddings: true },
    names: LLAMA_NAMES,
    describe(config, reader) {
      const window = config.use_sliding_window ? config.sliding_window : null;
      const turns = (layer: number): boolean =>
        (config.no_rope_layers?.[layer] ?? (layer + 1) % config.no_rope_layer_interval) !== 0;
      const typeOf = (layer: number): string => (window && !turns(layer) ? SLIDING : FULL);
      const mixers = reader.layers(typeOf, { [FULL]: attention, ...(window && { [SLIDING]: () => within(window) }) });
      return {
        ...attentionBiases(config),
        mlpBias: config.mlp_bias,
        mixers: mixers.map((mixer, layer) => (turns(layer) ? mixer : { ...mixer, rope: NO_ROPE })),
      };
    },
  },

  granite: {
    className: 'GraniteForCausalLM',
    title: 'Granite 3',
    defaults: {},
    names: LLAMA_NAMES,
    describe: (config) => ({ ...attentionBiases(config), mlpBias: config.mlp_bias, scales: graniteScales(config) }),
  },

  granitemoehybrid: {
    className: 'GraniteMoeHybridForCausalLM',
    title: 'Granite 4 without Mamba or experts',
    defaults: { num_local_experts: 8 },
    names: {
      ...LLAMA_NAMES,
      linears: {
        ...LLAMA_NAMES.linears,
        gateUp: ['shared_mlp', 'input_linear'],
        down: ['shared_mlp', 'output_linear'],
      },
    },
    translate: (config) => ({ intermediate_size: config.shared_intermediate_size }),
    describe(config, reader) {
      if (config.num_local_experts) reader.refuse('num_local_experts: a mixture of experts');
      const mixer = (): Mixer => ({
        kind: 'attention',
        rope: config.position_embedding_type === 'rope' ? undefined : NO_ROPE,
      });
      const mixers = reader.layers(() => 'mamba', { [FULL]: mixer, attention: mixer });
      return { ...attentionBiases(config), scales: graniteScales(config), mixers };
    },
  },

  phi3: {
    className: 'Phi3ForCausalLM',
    title: 'Phi-3 (Phi-4-mini too)',
    defaults: { max_position_embeddings: 4096, original_max_position_embeddings: 4096, rms_norm_eps: 1e-5 },
    names: {
      ...LLAMA_NAMES,
      linears: { ...LLAMA_NAMES.linears, qkv: ['self_attn', 'qkv_proj'], gateUp: ['mlp', 'gate_up_proj'] },
    },
    translate({ rope_scaling: scaling }) {
      const isOldName = ['su', 'yarn'].includes(String(scaling?.rope_type ?? scaling?.type));
      return isOldName ? { rope_scaling: { ...scaling, rope_type: 'longrope' } } : {};
    },
    describe: allWithinWindow,
  },

  gemma3_text: {
    className: 'Gemma3ForCausalLM',
    title: 'Gemma 3 (text)',
    defaults: {
      ...{ max_position_embeddings: 131_072, num_key_value_heads: 4, head_dim: 256, sliding_window: 4096 },
      ...{ rope_theta: 1e6, tie_word_embeddings: true },
    },
    names: {
      ...LLAMA_NAMES,
      norms: { ...LLAMA_NAMES.norms, mlp: 'pre_feedforward_layernorm' },
      postNorms: { output: 'post_attention_layernorm', down: 'post_feedforward_layernorm' },
    },
    translate: ({ hidden_activation, rope_parameters, rope_scaling }) => {
      const own = { ...(rope_parameters?.[FULL] as object | undefined), ...rope_scaling };
      return { hidden_act: hidden_activation, rope_scaling: own };
    },
    describe(config, reader) {
      for (const key of ['attn_logit_softcapping', 'final_logit_softcapping', 'use_bidirectional_attention'] as const) {
        if (config[key]) reader.refuse(`${key}: this setting`);
      }
      const own = config.rope_parameters?.[SLIDING] as object | undefined;
      const rope = reader.rope({ rope_theta: config.rope_local_base_freq, ...own });
      const typeOf = (layer: number): string => ((layer + 1) % config.sliding_window_pattern ? SLIDING : FULL);
      return {
        ...attentionBiases(config),
        qkNorm: true,
        gainOffset: 1,
        scales: { embedding: Math.sqrt(config.hidden_size), attention: config.query_pre_attn_scalar ** -0.5 },
        mixers: reader.layers(typeOf, {
          [FULL]: attention,
          [SLIDING]: () => ({ ...within(config.sliding_window), rope }),
        }),
      };
    },
  },

  lfm2: {
    className: 'Lfm2ForCausalLM',
    title: 'LFM2',
    defaults: {
      ...{ max_position_embeddings: 128_000, num_key_value_heads: 8, intermediate_size: 12_288 },
      ...{ rope_theta: 1e6, tie_word_embeddings: true },
    },
    names: {
      finalNorm: 'embedding_norm',
      norms: { mixer: 'operator_norm', mlp: 'ffn_norm', query: 'self_attn.q_layernorm', key: 'self_attn.k_layernorm' },
      linears: {
        qkv: ['self_attn', 'q_proj', 'k_proj', 'v_proj'],
        output: ['self_attn', 'out_proj'],
        gateUp: ['feed_forward', 'w1', 'w3'],
        down: ['feed_forward', 'w2'],
      },
    },
    translate(config) {
      const { block_ffn_dim_multiplier: multiplier, block_multiple_of: multiple } = config;
      const given = config.block_ff_dim ?? config.intermediate_size;
      const twoThirds = Math.floor((2 * given) / 3);
      const adjusted =
        multiplier === null ? twoThirds : multiple * Math.ceil(Math.floor(multiplier * twoThirds) / multiple);
      return {
        intermediate_size: config.block_auto_adjust_ff_dim ? adjusted : given,
        rms_norm_eps: config.norm_eps,
        tie_word_embeddings: config.tie_embedding ?? config.tie_word_embeddings,
      };
    },
    describe(config, reader) {
      if (config.conv_bias) reader.refuse('conv_bias: a bias in the convolution');
      const typeOf = (layer: number): string => (config.full_attn_idxs?.includes(layer) === false ? 'conv' : FULL);
      const conv = (): Mixer => ({ kind: 'convolution', taps: config.conv_L_cache });
      return { qkNorm: true, mixers: reader.layers(typeOf, { [FULL]: attention, conv }) };
    },
  },
};
