/** Ollama has an engine of its own for some families, which reads the file and the tokenizer afresh. */
import { afterAll, expect, test } from 'vitest';
import { writeFiles } from '../../cli/folder.ts';
import { Workspace } from '../../cli/testing.ts';
import { testGpu } from '../../gpu/testing.ts';
import { testPolicy } from '../../model/testing/engine-scores.ts';
import { familyTokenizers } from '../../model/testing/family-tokenizers.ts';
import { chatIds, ollamaServer, testServer } from '../../model/testing/gguf-servers.ts';
import { withRandomWeights } from '../../model/testing/random-model.ts';
import { openTokenizer } from '../../model/tokenizer.ts';
import { configOf } from '../testing.ts';
import { ggufFiles } from './gguf.ts';
import { promptOf } from './model-card.ts';
import { PROMPT } from './snippets.ts';

const workspace = new Workspace();
const tokenizers = await familyTokenizers(workspace.path('tokenizers'));
const ollama = await ollamaServer(workspace.path('ollama'));
afterAll(ollama.close);

const QUESTION = 'Who owns the Work?';
const SIZES = {
  hidden_size: 128,
  intermediate_size: 64,
  num_hidden_layers: 2,
  num_attention_heads: 2,
  num_key_value_heads: 1,
  max_position_embeddings: 4096,
};
/** Its task words each question, with white space at both ends. */
const trainedWith = { config: configOf({ method: 'multi-answer', system_prompt: 'Be brief.' }) };

// Gemma has its published window here, since Ollama's is one token longer than it is told.
test.for<[string, string, object]>([
  ['qwen3', 'starcoder/smollm2', { head_dim: 64 }],
  [
    'gemma3_text',
    'gemma3/gemma3',
    { head_dim: 64, query_pre_attn_scalar: 64, num_hidden_layers: 6, sliding_window: 512 },
  ],
  ['lfm2', 'lfm2/lfm2', { full_attn_idxs: [1], block_auto_adjust_ff_dim: false }],
  ['phi3', 'phi3/phi3', {}],
  ['phi3', 'phi4/phi4_mini', { partial_rotary_factor: 0.75 }],
  ['mistral', 'mistral/mistral_v2', {}],
  ['smollm3', 'lfm2/lfm2', { num_hidden_layers: 4 }],
  ['granite', 'starcoder/smollm2', { attention_multiplier: 0.1, residual_multiplier: 0.5 }],
])(
  'a random %s with the tokenizer %s gets its prompt, and answers alike',
  async ([family, name, keys], { annotate }) => {
    const { files } = tokenizers.find((each) => each.name === name)!;
    const config = { ...SIZES, model_type: family, vocab_size: (await openTokenizer(files)).size, ...keys };
    const base = await withRandomWeights(files, config, true);
    const host = { log: () => undefined, requestGpu: () => testGpu() };
    await writeFiles(workspace.path(family), await ggufFiles(host, { name, base }, trainedWith, { dtype: 'f32' }));
    const promptIds = base.tokenizer.encodeChat(
      promptOf(trainedWith).map(({ role, content }) => ({ role, content: content.replace(PROMPT, QUESTION) })),
    );
    const messages = [{ role: 'user', content: QUESTION }];
    expect(await chatIds(await testServer(workspace.path(`${family}/model.gguf`)), messages)).toEqual(promptIds);

    await ollama.create(family, workspace.path(family));
    type Answer = { prompt_eval_count: number; logprobs?: [{ top_logprobs: { logprob: number }[] }] };
    const options = { temperature: 0, num_predict: 4, num_thread: 1 };
    const request = { model: family, messages, stream: false, logprobs: true, top_logprobs: 5, keep_alive: 0, options };
    const answer = await ollama.post<Answer>('/api/chat', request);
    expect(answer.prompt_eval_count).toBe(promptIds.length);
    const policy = await testPolicy(await testGpu(), base, undefined, promptIds.length + 1);
    const scores = await policy.logprobs(
      Array.from({ length: config.vocab_size }, (_, id) => ({ promptIds, completionIds: [id] })),
    );
    const ours = scores.map(({ logprobs }) => logprobs[0]).sort((a, b) => b - a);
    const error = Math.max(
      ...answer.logprobs![0].top_logprobs.map(({ logprob }, rank) => Math.abs(logprob - ours[rank])),
    );
    await annotate(`log-probabilities ${error.toExponential(1)}`);
    // It keeps keys and values in f16.
    expect(error).toBeLessThan(0.03);
  },
);
