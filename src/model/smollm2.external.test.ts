/** A real model, fetched from the Hub by name, against transformers and peft. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { Random } from '../base/random.ts';
import { writeFiles } from '../cli/folder.ts';
import { modelFiles } from '../cli/models.ts';
import { testGpu } from '../gpu/testing.ts';
import { adapterFiles, mergedFiles } from './export.ts';
import { openModel } from './pretrained.ts';
import { largestDifference } from './testing/comparison.ts';
import { testPolicy } from './testing/engine-scores.ts';
import { fixtureJson } from './testing/folders.ts';
import { queryModels, type TokenAnswers } from './testing/python.ts';
import { randomAdapter } from './testing/random-model.ts';
import { PROJECTIONS, type PretrainedModel } from './types.ts';

const ID = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const TOLERANCE = 2e-3;

let model: PretrainedModel;
beforeAll(async () => {
  model = await openModel(modelFiles(ID));
});

test('has the token ids of transformers', async () => {
  const cases = fixtureJson<TokenAnswers>('llama/tokens.json');
  const question = {
    model: ID,
    texts: cases.texts.map(({ text }) => text),
    chats: cases.chats.map((chat) => chat.messages),
  };
  const [{ size, texts, chats }] = await queryModels<TokenAnswers>([question]);
  const { tokenizer } = model;
  expect({
    size: tokenizer.size,
    texts: question.texts.map((text) => {
      const ids = tokenizer.encode(text);
      return { text, ids, decoded: tokenizer.decode(ids) };
    }),
    chats: question.chats.map((messages) => ({ messages, ids: tokenizer.encodeChat(messages) })),
  }).toEqual({ size, texts, chats });
  expect(tokenizer.stopIds).toEqual(tokenizer.encode('<|im_end|>'));
});

// These are the ids of the `tokenizers` library. transformers 5 drops this file's rule of splitting at digits.
test('keeps whitespace together before a digit, as its tokenizer.json says', () => {
  expect(['a  5', 'a\n\n1. x'].map((text) => model.tokenizer.encode(text))).toEqual([
    [81, 256, 37],
    [81, 1116, 33, 30, 1792],
  ]);
});

test.for(['cpu', 'software'] as const)(
  'has the log-probabilities of PyTorch on %s, and so do its exports',
  async (device, { annotate }) => {
    const { tokenizer } = model;
    const promptIds = tokenizer.encodeChat([
      { role: 'system', content: 'Name the illness.' },
      { role: 'user', content: 'A child of 2 has a barking cough.' },
    ]);
    const completionIds = [...tokenizer.encode('<answer1> Croup </answer1>\n<confidence1> 0.7'), tokenizer.stopIds[0]];
    const lora = { rank: 8, alpha: 0.4, rankStabilised: false, targets: PROJECTIONS };

    // A new adapter changes nothing, so the policy starts as the base.
    const length = promptIds.length + completionIds.length;
    const policy = await testPolicy(await testGpu(device), model, undefined, length, { lora });
    const score = async (): Promise<Float32Array> =>
      (await policy.logprobs([{ promptIds, completionIds }]))[0].logprobs;
    const before = await score();
    await policy.load(randomAdapter(model.weights, lora, new Random(1)).tensors);
    const after = await score();

    const folder = await mkdtemp(join(tmpdir(), 'rollout-export-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    const trained = await policy.trainedWeights();
    await writeFiles(join(folder, 'adapter'), await adapterFiles(model, trained));
    await writeFiles(join(folder, 'merged'), await mergedFiles(model, trained));

    const ids = { prompt_ids: promptIds, completion_ids: completionIds };
    const [base, adapted, merged] = await queryModels<number[]>([
      { ...ids, model: ID },
      { ...ids, model: ID, adapter: join(folder, 'adapter') },
      { ...ids, model: join(folder, 'merged') },
    ]);
    const errors = {
      base: largestDifference([before], [base]),
      adapter: largestDifference([after], [adapted]),
      merged: largestDifference([after], [merged]),
    };
    const effect = largestDifference([adapted], [base]);
    await annotate(JSON.stringify({ tokens: length, ...errors, effect }));
    for (const [name, error] of Object.entries(errors)) expect(error, name).toBeLessThan(TOLERANCE);
    expect(effect).toBeGreaterThan(50 * TOLERANCE);
  },
);
