/** The published dimensions and sizes of well-known Hub models, so that they can be judged with no request. */
import { SMOLLM2_135M, SMOLLM2_360M, SMOLVLM_256M } from '../../base/model-names.ts';
import { parseArchitecture } from '../../model/architecture.ts';
import type { Architecture } from '../../model/types.ts';
import { VISION_TYPE } from '../../model/vision/config.ts';

const SMOLLM2 = { model_type: 'llama', vocab_size: 49_152, max_position_embeddings: 8192 };
const QWEN2 = { model_type: 'qwen2', vocab_size: 151_936, max_position_embeddings: 32_768 };
const QWEN3 = { model_type: 'qwen3', vocab_size: 151_936, max_position_embeddings: 40_960 };
const GEMMA3 = { model_type: 'gemma3_text', vocab_size: 262_144, max_position_embeddings: 32_768, sliding_window: 512 };
const LFM2 = {
  model_type: 'lfm2',
  vocab_size: 65_536,
  full_attn_idxs: [2, 5, 8, 10, 12, 14],
  block_auto_adjust_ff_dim: false,
};
const GRANITE4 = {
  model_type: 'granitemoehybrid',
  vocab_size: 100_352,
  max_position_embeddings: 32_768,
  num_local_experts: 0,
  shared_intermediate_size: 2048,
  layer_types: new Array<string>(28).fill('attention'),
};
const SMOLLM3 = { model_type: 'smollm3', vocab_size: 128_256, max_position_embeddings: 65_536 };
const PHI4 = { model_type: 'phi3', vocab_size: 200_064 };
const OWN_HEAD = { tie_word_embeddings: false };
const SMOLVLM = { ...SMOLLM2, ...OWN_HEAD, vocab_size: 49_280 };
const SIGLIP = { hidden_size: 768, num_attention_heads: 12, image_size: 512, patch_size: 16 };

type Dimensions = [layers: number, width: number, mlpWidth: number, heads: number, kvHeads: number];

const MODELS = new Map<string, [config: object, dimensions: Dimensions, weightBytes: number]>([
  [SMOLLM2_135M, [SMOLLM2, [30, 576, 1536, 9, 3], 269_060_552]],
  [SMOLLM2_360M, [SMOLLM2, [32, 960, 2560, 15, 5], 723_674_912]],
  [SMOLVLM_256M, [SMOLVLM, [30, 576, 1536, 9, 3], 513_028_808]],
  ['google/gemma-3-270m-it', [GEMMA3, [18, 640, 2048, 4, 1], 536_223_056]],
  ['google/gemma-3-1b-it', [GEMMA3, [26, 1152, 6912, 4, 1], 1_999_811_208]],
  ['LiquidAI/LFM2-350M', [LFM2, [16, 1024, 4608, 16, 8], 708_984_464]],
  ['LiquidAI/LFM2-1.2B', [LFM2, [16, 2048, 8192, 32, 8], 2_340_697_936]],
  ['ibm-granite/granite-4.0-350m', [GRANITE4, [28, 1024, 2048, 16, 4], 704_786_224]],
  ['HuggingFaceTB/SmolLM3-3B', [SMOLLM3, [36, 2048, 11_008, 16, 4], 6_150_197_248]],
  ['microsoft/Phi-4-mini-instruct', [PHI4, [32, 3072, 8192, 24, 8], 7_672_066_216]],
  ['Qwen/Qwen2.5-0.5B-Instruct', [QWEN2, [24, 896, 4864, 14, 2], 988_097_824]],
  ['Qwen/Qwen2.5-1.5B-Instruct', [QWEN2, [28, 1536, 8960, 12, 2], 3_087_467_144]],
  [
    'Qwen/Qwen2.5-7B-Instruct',
    [{ ...QWEN2, ...OWN_HEAD, vocab_size: 152_064 }, [28, 3584, 18_944, 28, 4], 15_231_233_024],
  ],
  ['Qwen/Qwen3-0.6B', [QWEN3, [28, 1024, 3072, 16, 8], 1_503_300_328]],
  ['Qwen/Qwen3-1.7B', [QWEN3, [28, 2048, 6144, 16, 8], 4_063_479_808]],
  ['Qwen/Qwen3-4B', [QWEN3, [36, 2560, 9728, 32, 8], 8_044_936_192]],
  ['Qwen/Qwen3-8B', [{ ...QWEN3, ...OWN_HEAD }, [36, 4096, 12_288, 32, 8], 16_381_470_720]],
]);

export const KNOWN_MODELS: readonly string[] = [...MODELS.keys()];

export interface KnownModel {
  /** Right in its sizes only: never run it. */
  readonly architecture: Architecture;
  readonly weightBytes: number;
}

export function knownModel(id: string): KnownModel | undefined {
  const entry = MODELS.get(KNOWN_MODELS.find((name) => name.toLowerCase() === id.trim().toLowerCase()) ?? '');
  if (!entry) return undefined;
  const [family, [layers, width, mlpWidth, heads, kvHeads], weightBytes] = entry;
  const config = {
    tie_word_embeddings: true,
    ...family,
    num_hidden_layers: layers,
    hidden_size: width,
    intermediate_size: mlpWidth,
    num_attention_heads: heads,
    num_key_value_heads: kvHeads,
  };
  const seeing = {
    model_type: VISION_TYPE,
    image_token_id: 49_190,
    scale_factor: 4,
    vision_config: SIGLIP,
    text_config: config,
  };
  return { architecture: parseArchitecture(family === SMOLVLM ? seeing : config, id), weightBytes };
}
