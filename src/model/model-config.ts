/** The keys of a config.json that some family reads. A default here is that of every family that does not give its own. */
import { z } from 'zod';
import { MOST_TAPS } from '../gpu/kernels/convolution.ts';

const size = z.int().positive();
const factor = z.number().positive();
const settings = z.record(z.string(), z.unknown()).nullish();

// The upper bounds are far above any real model's. They keep a wrong number from costing minutes and gigabytes.
export const modelConfigSchema = z.object({
  vocab_size: size,
  hidden_size: size.max(2 ** 16),
  intermediate_size: size,
  num_hidden_layers: size.max(2 ** 10),
  num_attention_heads: size,
  num_key_value_heads: size.nullish(),
  head_dim: size.max(2 ** 16).nullish(),
  hidden_act: z.string().default('silu'),
  rms_norm_eps: factor.default(1e-6),
  max_position_embeddings: size.default(2048),
  tie_word_embeddings: z.boolean().default(false),
  attention_bias: z.boolean().default(false),
  mlp_bias: z.boolean().default(false),
  layer_types: z.array(z.string()).nullish(),
  sliding_window: z.int().nonnegative().nullish(),
  use_sliding_window: z.boolean().default(false),
  max_window_layers: z.int().default(28),
  rope_theta: z.number().default(10_000),
  rope_scaling: settings,
  rope_parameters: settings,
  rope_interleaved: z.boolean().default(false),
  partial_rotary_factor: z.number().nullish(),
  original_max_position_embeddings: size.nullish(),

  // SmolLM3
  no_rope_layers: z.array(z.int()).nullish(),
  no_rope_layer_interval: size.default(4),

  // Granite
  embedding_multiplier: factor.default(1),
  attention_multiplier: factor.default(1),
  residual_multiplier: factor.default(1),
  logits_scaling: factor.default(1),
  num_local_experts: z.int().nullish(),
  shared_intermediate_size: size.default(1024),
  position_embedding_type: z.string().nullish(),

  // Gemma
  hidden_activation: z.string().default('gelu_pytorch_tanh'),
  query_pre_attn_scalar: factor.default(256),
  sliding_window_pattern: size.default(6),
  rope_local_base_freq: z.number().default(10_000),
  attn_logit_softcapping: z.number().nullish(),
  final_logit_softcapping: z.number().nullish(),
  use_bidirectional_attention: z.boolean().nullish(),

  // LFM2
  norm_eps: factor.default(1e-5),
  tie_embedding: z.boolean().optional(),
  conv_bias: z.boolean().default(false),
  conv_L_cache: size.max(MOST_TAPS).default(3),
  full_attn_idxs: z.array(z.int()).nullish(),
  block_ff_dim: size.optional(),
  block_auto_adjust_ff_dim: z.boolean().default(true),
  block_ffn_dim_multiplier: factor.nullable().default(1),
  block_multiple_of: size.default(256),
});

export type ModelConfig = z.infer<typeof modelConfigSchema>;
