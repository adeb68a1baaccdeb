/** A small random model of each family, and each family's tokenizer, in a real llama-server. */
import { describe, expect, test } from 'vitest';
import { Random } from '../../base/random.ts';
import { writeFiles } from '../../cli/folder.ts';
import { Workspace } from '../../cli/testing.ts';
import { testGpu } from '../../gpu/testing.ts';
import { openTokenizer, tokenizerDefinition } from '../tokenizer.ts';
import { largestDifference } from '../testing/comparison.ts';
import { testPolicy } from '../testing/engine-scores.ts';
import { CHATS, expectSameAsTransformers, familyTokenizers, TEXTS } from '../testing/family-tokenizers.ts';
import { fixtureJson, fixtureModel } from '../testing/folders.ts';
import { chatIds, EXACTLY, nextLogprobs, testServer, type Served } from '../testing/gguf-servers.ts';
import { randomAdapter, withRandomWeights } from '../testing/random-model.ts';
import { ALL_PROJECTIONS, type LoadedModel } from '../types.ts';
import { asGguf, GGUF_FILE } from './export.ts';
import type { Metadata } from './file.ts';

const workspace = new Workspace();
const PROMPT = Array.from({ length: 70 }, (_, place) => (37 * place + 5) % 280);
const LORA = { rank: 3, alpha: 2, rankStabilised: false, targets: ALL_PROJECTIONS };

async function served(model: Omit<LoadedModel, 'name'>, metadata?: Metadata): Promise<Served> {
  await writeFiles(workspace.root, [(await asGguf(model)).file({ dtype: 'f32', metadata })]);
  return testServer(workspace.path(GGUF_FILE), [...EXACTLY, '--no-mmap']);
}

/** A fixture's config, with these keys changed. The fixtures of Mistral, Phi-3 and SmolLM3 are refused as they are. */
test.for<[name: string, changes?: object]>([
  ['llama'],
  ['llama', { rope_scaling: { rope_type: 'yarn', factor: 3, beta_fast: 8, original_max_position_embeddings: 32 } }],
  ['llama-biased'],
  ['qwen2'],
  ['qwen3'],
  ['gemma3'],
  ['gemma3', { num_hidden_layers: 7, sliding_window_pattern: 6, rope_scaling: null, tie_word_embeddings: false }],
  ['lfm2'],
  ['lfm2', { num_key_value_heads: 1, conv_L_cache: 4, tie_word_embeddings: false }],
  ['phi3', { sliding_window: null }],
  ['phi3', { sliding_window: 2047, max_position_embeddings: 4096, rope_scaling: null, partial_rotary_factor: 1 }],
  ['smollm3', { num_hidden_layers: 5, no_rope_layer_interval: 4, no_rope_layers: null, layer_types: null }],
  ['granite'],
  ['granite4'],
  ['granite4', { position_embedding_type: 'nope' }],
  ['mistral', { sliding_window: null, head_dim: 8 }],
])('%s, with %j, has the same logits there', async ([name, changes], { annotate }) => {
  const base = await withRandomWeights((await fixtureModel(name)).model.files, changes);
  // On the CPU, llama.cpp looks GELU up in a table of f16 between -10 and 10. One Gemma has its gates far outside that.
  const isRounded = name === 'gemma3' && !changes;
  for (const [tensor, { data }] of name === 'gemma3' && changes ? base.tensors : []) {
    if (tensor.includes('gate_proj')) data.set(data.map((value) => value * 2 ** 16));
  }
  const adapter = randomAdapter(base.weights, LORA, new Random(2));
  const server = await served({ base, adapter });
  const policy = await testPolicy(await testGpu(), base, adapter, PROMPT.length + 1);
  const ids = Array.from({ length: base.architecture.vocabSize }, (_, id) => id);
  let worst = 0;
  for (const promptIds of [PROMPT.slice(0, 3), PROMPT]) {
    const ours = await policy.logprobs(ids.map((id) => ({ promptIds, completionIds: [id] })));
    const theirs = await nextLogprobs(server, promptIds, ids.length, base.tokenizer.encode('a')[0]);
    const found = ids.map((id) => [theirs.get(id) ?? NaN]);
    worst = Math.max(
      worst,
      largestDifference(
        found,
        ours.map(({ logprobs }) => logprobs),
      ),
    );
  }
  await annotate(`log-probabilities ${worst.toExponential(1)}`);
  expect(worst).toBeLessThan(isRounded ? 5e-3 : 1e-4);
});

/** llama.cpp trims only ASCII's white space, cuts words at combining marks for two tokenizers, and keeps a space after Phi-4's tokens. */
const KNOWN_DIFFERENCES: Record<string, RegExp | undefined> = { tekken: /\u00a0|\p{M}/u, phi4: /\u00a0|\p{M}|^\s/u };

const PUBLISHED = ['HuggingFaceTB/SmolLM3-3B', 'ibm-granite/granite-4.0-350m'];

describe.each(await familyTokenizers(workspace.path('tokenizers'), PUBLISHED))('the tokenizer of $name', (family) => {
  test.runIf(PUBLISHED.includes(family.name))('has the ids of transformers', () => expectSameAsTransformers(family));

  test('has the same ids there', async () => {
    const tiny = {
      ...fixtureJson<object>('llama/model/config.json'),
      eos_token_id: null,
      vocab_size: (await openTokenizer(family.files)).size,
    };
    const base = await withRandomWeights(family.files, tiny, true);
    const { template = '' } = await tokenizerDefinition(base.files);
    const server = await served({ base }, { 'tokenizer.chat_template': ['string', template] });
    const known = KNOWN_DIFFERENCES[family.name.split('/')[0]] ?? /\u00a0/;
    const chats = [
      ...TEXTS.map((content) => [{ role: 'user', content } as const]),
      ...CHATS.filter((messages, index) => family.chats[index] && messages.at(-1)?.role === 'user'),
    ].filter((messages) => !messages.some(({ content }) => known.test(content)));
    expect(chats.length).toBeGreaterThan(40);
    for (const messages of chats) {
      expect(await chatIds(server, messages), JSON.stringify(messages)).toEqual(base.tokenizer.encodeChat(messages));
    }
  });
});
