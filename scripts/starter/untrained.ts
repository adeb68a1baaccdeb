/** A starter before it has learned anything: a Hugging Face folder with random weights. */
import { textFile, type OutputFile } from '../../src/base/bytes.ts';
import { IMAGE_MARK } from '../../src/base/image-file.ts';
import { Random } from '../../src/base/random.ts';
import { parseArchitecture } from '../../src/model/architecture.ts';
import { elementCount } from '../../src/model/dtypes.ts';
import { safetensorsFile } from '../../src/model/safetensors.ts';
import { expectedTensors } from '../../src/model/tensor-names.ts';
import type { HostTensors } from '../../src/model/types.ts';
import { VISION_CLASS, VISION_TYPE } from '../../src/model/vision/config.ts';
import { PATCH_EMBEDDING, POSITION_EMBEDDING } from '../../src/model/vision/tensor-names.ts';
import { WEIGHTS_FILE } from '../../src/model/weight-files.ts';
import { END_ID } from './phrase-tokenizer.ts';
import type { Recipe } from './recipes.ts';

function decoderConfig({ vocabulary, shape }: Recipe): object {
  return {
    architectures: ['LlamaForCausalLM'],
    model_type: 'llama',
    vocab_size: vocabulary.size,
    hidden_size: shape.width,
    intermediate_size: shape.mlpWidth,
    num_hidden_layers: shape.layers,
    num_attention_heads: 4,
    num_key_value_heads: 2,
    hidden_act: 'silu',
    rms_norm_eps: 1e-5,
    rope_theta: 10_000,
    // Far more than it is trained on, because other text costs a token a byte.
    max_position_embeddings: 4096,
    tie_word_embeddings: true,
    bos_token_id: null,
    eos_token_id: END_ID,
  };
}

const SCALE_FACTOR = 2;

/** By file name. */
function configsOf(recipe: Recipe): { 'config.json': object } & Record<string, object> {
  const { encoder, vocabulary } = recipe;
  if (!encoder) return { 'config.json': decoderConfig(recipe) };
  const edge = { longest_edge: encoder.image_size };
  return {
    'config.json': {
      architectures: [VISION_CLASS],
      model_type: VISION_TYPE,
      image_token_id: vocabulary.idOf(IMAGE_MARK),
      pad_token_id: END_ID,
      eos_token_id: END_ID,
      scale_factor: SCALE_FACTOR,
      tie_word_embeddings: false,
      text_config: { ...decoderConfig(recipe), architectures: undefined, tie_word_embeddings: false },
      vision_config: encoder,
    },
    'preprocessor_config.json': { image_processor_type: 'Idefics3ImageProcessor', size: edge, max_image_size: edge },
    'processor_config.json': {
      processor_class: 'Idefics3Processor',
      image_seq_len: (encoder.image_size / encoder.patch_size / SCALE_FACTOR) ** 2,
    },
  };
}

/** Standard deviations. The usual 0.02 suits models that are many times as wide. */
const EMBEDDING_SCALE = 0.1;
const PROJECTION_SCALE = 0.05;

const POSITION_SCALE = 0.5;
const FILTER_SCALE = 0.004;
/** Pixels along the side of a cell. */
const FILTER_CELL = 8;

/** Filters that are even over each cell of a patch see a spot, where filters of pixel noise would see the speckle. */
function coarseFilters([filters, channels, side]: readonly number[], random: Random): Float32Array {
  const across = side / FILTER_CELL;
  const cells = Array.from({ length: filters * across ** 2 }, () => FILTER_SCALE * random.normal());
  return Float32Array.from({ length: filters * channels * side ** 2 }, (_, at) => {
    const [row, column] = [Math.floor(at / side) % side, at % side].map((pixel) => Math.floor(pixel / FILTER_CELL));
    return cells[(Math.floor(at / (channels * side ** 2)) * across + row) * across + column];
  });
}

function randomTensor(name: string, shape: readonly number[], random: Random): Float32Array {
  const length = elementCount(shape);
  if (shape.length === 1) return new Float32Array(length).fill(name.endsWith('.bias') ? 0 : 1);
  if (name.startsWith(PATCH_EMBEDDING)) return coarseFilters(shape, random);
  const isEmbedding = name.endsWith('embed_tokens.weight');
  const scale = isEmbedding ? EMBEDDING_SCALE : name.startsWith(POSITION_EMBEDDING) ? POSITION_SCALE : PROJECTION_SCALE;
  return Float32Array.from({ length }, () => scale * random.normal());
}

function randomWeights(config: object, seed: readonly number[]): HostTensors {
  const shapes = expectedTensors(parseArchitecture(config, 'config.json'));
  return new Map(
    [...shapes].map(([name, shape], index) => [
      name,
      { shape, data: randomTensor(name, shape, new Random(...seed, index)) },
    ]),
  );
}

export function untrainedFiles(recipe: Recipe, seed: readonly number[]): OutputFile[] {
  const json = { ...configsOf(recipe), ...recipe.vocabulary.files };
  return [
    ...Object.entries(json).map(([path, value]) => textFile(path, `${JSON.stringify(value, null, 2)}\n`)),
    safetensorsFile(WEIGHTS_FILE, randomWeights(json['config.json'], seed)),
  ];
}
