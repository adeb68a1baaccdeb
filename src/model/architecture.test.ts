import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { InputError } from '../base/errors.ts';
import { parseArchitecture } from './architecture.ts';
import { fixtureJson } from './testing/folders.ts';
import { refusalOf } from './testing/refusal.ts';
import type { Architecture } from './types.ts';

const LLAMA = {
  model_type: 'llama',
  vocab_size: 101,
  hidden_size: 512,
  intermediate_size: 77,
  num_hidden_layers: 4,
  num_attention_heads: 64,
};

const parse = (keys: object): Architecture => parseArchitecture({ ...LLAMA, ...keys }, 'config.json');

describe('defaults', () => {
  const plain = {
    tiedHead: false,
    qkvBias: false,
    outputBias: false,
    mlpBias: false,
    qkNorm: false,
    normEpsilon: 1e-6,
  };

  test.each([
    ['llama', { headWidth: 8, kvHeads: 64, maxPositions: 2048 }],
    ['qwen2', { headWidth: 8, kvHeads: 32, maxPositions: 32768, qkvBias: true }],
    ['qwen3', { headWidth: 128, kvHeads: 32, maxPositions: 32768, qkNorm: true }],
  ])('of %s are those of transformers', (family, expected) => {
    expect(parse({ model_type: family })).toMatchObject({ family, ...plain, ...expected });
  });

  test.each([
    ['llama', { qkvBias: true, outputBias: true, mlpBias: true }],
    ['qwen2', { qkvBias: true, outputBias: false, mlpBias: false }],
    ['qwen3', { qkvBias: true, outputBias: true, mlpBias: false }],
  ])('%s honours only the bias keys that it has', (family, expected) => {
    expect(parse({ model_type: family, attention_bias: true, mlp_bias: true })).toMatchObject(expected);
  });

  test.each([
    { use_sliding_window: false, sliding_window: 64, max_window_layers: 2 },
    { use_sliding_window: true, sliding_window: 64, max_window_layers: 4 },
    { use_sliding_window: true, sliding_window: null, max_window_layers: 2 },
  ])('a window that no layer uses is accepted: %o', (keys) => {
    expect(parse({ model_type: 'qwen2', ...keys }).mixers).toBeUndefined();
  });

  test("Qwen's layers from max_window_layers on have its window", () => {
    const { mixers } = parse({
      model_type: 'qwen2',
      use_sliding_window: true,
      sliding_window: 64,
      max_window_layers: 3,
    });
    expect(mixers?.map((mixer) => 'window' in mixer && mixer.window)).toEqual([false, false, false, 64]);
  });

  test('a Llama has no field that adapters trained on it have not hashed', () => {
    expect(
      Object.keys(JSON.parse(JSON.stringify(parse({}))))
        .sort()
        .join(' '),
    ).toBe(
      'family headWidth heads kvHeads layers maxPositions mlpBias mlpWidth normEpsilon outputBias qkNorm qkvBias ropeFrequencies ropeGain tiedHead vocabSize width',
    );
  });
});

describe('RoPE', () => {
  const cases = fixtureJson<{ name: string; config: object; frequencies: number[]; gain: number }[]>('rope.json');

  test.each(cases)('$name gives the frequencies of PyTorch', ({ config, frequencies, gain }) => {
    const { ropeFrequencies, ropeGain } = parse(config);
    // PyTorch's vectorised pow is not always correctly rounded, so an odd frequency is off in its last bits.
    const errors = frequencies.map((frequency, pair) => Math.abs(ropeFrequencies[pair] / frequency - 1));
    expect(ropeFrequencies).toHaveLength(frequencies.length);
    expect(errors.filter((error) => error !== 0).length).toBeLessThanOrEqual(1);
    expect(Math.max(...errors)).toBeLessThan(2 ** -22);
    expect(ropeGain).toBeCloseTo(gain, 12);
  });
});

describe('refusals', () => {
  test.each([
    [{ model_type: 'gpt2', architectures: ['GPT2LMHeadModel'], hidden_size: undefined }, 'GPT2LMHeadModel'],
    [{ model_type: 'qwen3_moe' }, 'model_type "qwen3_moe" is not supported'],
    [{ model_type: 'constructor' }, 'model_type "constructor" is not supported'],
    [{ architectures: ['LlamaForSequenceClassification'] }, 'LlamaForSequenceClassification'],
    [{ model_type: undefined }, 'model_type: expected string'],
    [{ quantization_config: { quant_method: 'awq' } }, 'quantised weights (awq)'],
    [{ hidden_act: 'gelu' }, 'hidden_act: the activation "gelu"'],
    [{ model_type: 'qwen3_next' }, 'model_type "qwen3_next" is not supported'],
    [{ model_type: 'lfm2_moe' }, 'model_type "lfm2_moe" is not supported'],
    [{ model_type: 'granitemoehybrid' }, 'a mixture of experts'],
    [{ model_type: 'granitemoehybrid', num_local_experts: 0 }, 'layer_types: "mamba"'],
    [{ model_type: 'lfm2', layer_types: ['conv', 'linear_attention'] }, 'layer_types: "linear_attention"'],
    [{ model_type: 'lfm2', layer_types: ['conv'] }, 'layer_types has 1 entries'],
    [{ model_type: 'lfm2', conv_bias: true }, 'conv_bias'],
    [{ model_type: 'lfm2', conv_L_cache: 5 }, 'conv_L_cache'],
    [{ model_type: 'gemma3_text', final_logit_softcapping: 30 }, 'final_logit_softcapping'],
    [{ model_type: 'gemma3_text', use_bidirectional_attention: true }, 'use_bidirectional_attention'],
    [{ model_type: 'phi3' }, 'intermediate_size: 77'],
    [{ model_type: 'qwen3', layer_types: ['full_attention', 'sliding_attention'] }, '"sliding_attention"'],
    [{ rope_scaling: { type: 'dynamic', factor: 2 } }, 'rope_scaling: RoPE type "dynamic"'],
    [{ rope_parameters: { rope_type: 'longrope', short_factor: [1] } }, 'rope_parameters: short_factor'],
    [{ rope_scaling: { rope_type: 'llama3', factor: 8 } }, 'rope_scaling: low_freq_factor'],
    [{ partial_rotary_factor: 0.5 }, 'partial_rotary_factor 0.5'],
    [{ rope_interleaved: true }, 'interleaved RoPE'],
    [{ num_key_value_heads: 5 }, 'num_key_value_heads: 5 does not divide'],
    [{ head_dim: 6 }, 'head_dim: 6'],
    [{ hidden_size: 510 }, 'hidden_size: 510'],
    [{ vocab_size: '101' }, 'vocab_size: expected number'],
    [{ num_hidden_layers: 1e9 }, 'num_hidden_layers'],
  ])('%j', async (keys, cause) => {
    const message = await refusalOf(() => parse(keys));
    expect(message).toMatch(/^config\.json: /);
    expect(message).toContain(cause);
  });

  test('any value of any key is refused, or gives a usable architecture', () => {
    const key = fc.constantFrom(...Object.keys(LLAMA), 'head_dim', 'rope_theta', 'rope_scaling', 'num_key_value_heads');
    const property = fc.property(key, fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.nat(130)), (name, value) => {
      let architecture: Architecture;
      try {
        architecture = parse({ [name]: value });
      } catch (error) {
        return error instanceof InputError;
      }
      const { ropeFrequencies, headWidth } = architecture;
      return ropeFrequencies.length * 2 === headWidth && ropeFrequencies.every(Number.isFinite);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
