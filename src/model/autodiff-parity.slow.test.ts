/** The engine's hand-written backward pass against TF.js's automatic one, at sizes that span several tiles and shards. */
import { describe, expect, test } from 'vitest';
import { Random } from '../base/random.ts';
import { DEVICES, testGpu, testWebGpu } from '../gpu/testing.ts';
import { autodiffScores } from './testing/autodiff-model.ts';
import { engineScores, expectSameScores, testPolicy, type WeightedSequence } from './testing/engine-scores.ts';
import { randomAdapter, randomModel } from './testing/random-model.ts';
import { PROJECTIONS } from './types.ts';

const TEMPERATURE = 0.7;
const LORA = { rank: 6, alpha: 3, rankStabilised: false, targets: PROJECTIONS };

function weighted(prompt_ids: number[], completion_ids: number[], random: Random): WeightedSequence {
  const weights = (): number[] => completion_ids.map(() => random.normal());
  return { prompt_ids, completion_ids, logprob_weights: weights(), entropy_weights: weights() };
}

describe.each([
  {
    model_type: 'llama',
    hidden_size: 72,
    num_attention_heads: 3,
    num_key_value_heads: 1,
    head_dim: 64,
    mlp_bias: true,
  },
  { model_type: 'qwen2', hidden_size: 140, num_attention_heads: 7, num_key_value_heads: 1, tie_word_embeddings: true },
  { model_type: 'qwen3', hidden_size: 68, num_attention_heads: 2, num_key_value_heads: 2, head_dim: 128 },
])('$model_type', (keys) => {
  test.for(['full', 'lora'] as const)('has the %s gradients of autodiff, however it is run', async (mode, context) => {
    const random = new Random(keys.hidden_size);
    const model = randomModel({ vocab_size: 1031, intermediate_size: 133, num_hidden_layers: 2, ...keys }, random);
    const adapter = mode === 'lora' ? randomAdapter(model.weights, LORA, random) : undefined;
    const ids = (length: number): number[] => Array.from({ length }, () => random.integer(1031));
    const [system, problem, opening] = [ids(9), ids(37), ids(2)];
    const sequences = [
      weighted([...system, ...problem], [...opening, ...ids(23)], random),
      weighted([...system, ...problem], [...opening, ...ids(7)], random),
      weighted([...system, ...ids(1)], ids(12), random),
    ];
    const trained = adapter ?? { tensors: model.tensors };
    const expected = await autodiffScores(model.architecture, model.tensors, trained, sequences, TEMPERATURE);

    const cramped = { sizes: { rows: 72, headRows: 5, recompute: true }, shardBytes: 80_000 };
    for (const device of DEVICES) {
      for (const options of [{}, cramped]) {
        const policy = await testPolicy(await testGpu(device), model, adapter, 72, options);
        await expectSameScores(await engineScores(policy, sequences, TEMPERATURE), expected, context);
      }
    }
  });
});

describe("an embedding with Qwen's vocabulary, too large for one binding", () => {
  const vocabSize = 151_936;

  // Frozen weights take two bytes each and trained ones four, so these widths both give 130 MiB.
  test.for([
    { mode: 'lora', width: 448, bytes: 2 },
    { mode: 'full', width: 224, bytes: 4 },
  ])('is read and trained across its shards: $mode', async ({ mode, width, bytes }, context) => {
    const gpu = await testWebGpu();
    expect(vocabSize * width * bytes).toBeGreaterThan(gpu.device.limits.maxStorageBufferBindingSize);
    const random = new Random(width);
    const model = randomModel(
      {
        model_type: 'qwen2',
        vocab_size: vocabSize,
        hidden_size: width,
        intermediate_size: 16,
        num_hidden_layers: 1,
        num_attention_heads: 7,
        num_key_value_heads: 1,
        tie_word_embeddings: true,
      },
      random,
    );
    const adapter = mode === 'lora' ? randomAdapter(model.weights, LORA, random) : undefined;
    // The first shard ends at row 149,796. Ids on both sides of that are inputs and targets.
    const sequences = [weighted([0, 151_935, 149_795], [149_796, 17, 151_935], random)];
    const trained = adapter ?? { tensors: model.tensors };
    const expected = await autodiffScores(model.architecture, model.tensors, trained, sequences, TEMPERATURE);
    const policy = await testPolicy(gpu, model, adapter, 6);
    await expectSameScores(await engineScores(policy, sequences, TEMPERATURE), expected, context);
  });
});
