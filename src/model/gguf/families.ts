/** How llama.cpp knows each family: its name there, its keys, and what its tensors are called. */
import { InputError } from '../../base/errors.ts';
import type { Architecture } from '../types.ts';
import type { Metadata } from './file.ts';
import { ggufRope, type RopeConfig } from './rope.ts';

interface GgufFamily {
  readonly name: string;
  /** transformers rotates the two halves of a head against each other. For these, llama.cpp rotates neighbours. */
  readonly rotatesNeighbours?: boolean;
  /** The tensor that can slow each of RoPE's frequencies by a factor of its own. */
  readonly ropeFactors?: string;
  /** What a model of the family may have, and llama.cpp's cannot. */
  readonly obstacle?: (shape: Architecture) => string | false;
}

const FAMILIES: Partial<Record<Architecture['family'], GgufFamily>> = {
  llama: { name: 'llama', rotatesNeighbours: true, ropeFactors: 'rope_freqs.weight' },
  qwen2: {
    name: 'qwen2',
    obstacle: ({ width, heads, headWidth }) => heads * headWidth !== width && 'a head_dim of its own',
  },
  qwen3: { name: 'qwen3', obstacle: ({ outputBias }) => outputBias && 'attention_bias' },
};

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
};

export interface GgufLayout {
  readonly metadata: Metadata;
  /** Those that come from the config, and not from the weights. */
  readonly constants: ReadonlyMap<string, Float32Array>;
  /** llama.cpp's name for one of the model's tensors, and whether the halves of each head are to be interleaved. */
  placeOf(tensor: string): { readonly name: string; readonly isInterleaved: boolean };
}

export function ggufLayout(shape: Architecture, config: RopeConfig, modelName: string): GgufLayout {
  function refuse(what: string): never {
    throw new InputError(`${modelName}: there is no GGUF of ${what}. Use the format merged.`);
  }
  const cannotHold = (what: string): never => refuse(`a ${shape.family} model with ${what}, which llama.cpp lacks`);
  if (shape.vision)
    refuse('an Idefics3 model, since llama.cpp would cut its images into tiles that it was not trained on');
  const family = FAMILIES[shape.family] ?? refuse(`a ${shape.family} model`);
  const obstacle = family.obstacle?.(shape);
  if (obstacle) cannotHold(obstacle);

  const { keys: ropeKeys, factors } = ggufRope(config, shape);
  const constants = new Map(factors && [[family.ropeFactors ?? cannotHold('this scaling of RoPE'), factors]]);
  const keys: Metadata = {
    vocab_size: ['u32', shape.vocabSize],
    context_length: ['u32', shape.maxPositions],
    embedding_length: ['u32', shape.width],
    feed_forward_length: ['u32', shape.mlpWidth],
    block_count: ['u32', shape.layers],
    'attention.head_count': ['u32', shape.heads],
    'attention.head_count_kv': ['u32', shape.kvHeads],
    'attention.key_length': ['u32', shape.headWidth],
    'attention.value_length': ['u32', shape.headWidth],
    'attention.layer_norm_rms_epsilon': ['f32', shape.normEpsilon],
    ...ropeKeys,
  };
  const prefixed = Object.entries(keys).map(([key, value]) => [`${family.name}.${key}`, value] as const);
  return {
    metadata: { 'general.architecture': ['string', family.name], ...Object.fromEntries(prefixed) },
    constants,
    placeOf(tensor) {
      const [, layer, module, kind] = /^(?:model\.layers\.(\d+)\.)?(.*)\.(weight|bias)$/.exec(tensor) ?? [];
      const name = MODULES[module] ?? cannotHold(`the tensor ${tensor}`);
      const isInterleaved = !!family.rotatesNeighbours && /^attn_[qk]$/.test(name);
      return { name: `${layer ? `blk.${layer}.` : ''}${name}.${kind}`, isInterleaved };
    },
  };
}
