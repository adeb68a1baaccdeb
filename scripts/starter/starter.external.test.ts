import { expect, it } from 'vitest';
import { Random } from '../../src/base/random.ts';
import { modelFiles } from '../../src/cli/models.ts';
import { packagePath } from '../../src/cli/paths.ts';
import { testGpu } from '../../src/gpu/testing.ts';
import { Engine } from '../../src/model/engine/engine.ts';
import { openModel } from '../../src/model/pretrained.ts';
import { queryModels, type TokenAnswers } from '../../src/model/testing/python.ts';
import { clinicCase } from '../../src/tasks/starters/clinic.ts';
import { lessonOn } from './lessons.ts';

it('loads in transformers, with the same token ids and log-probabilities', async () => {
  const model = await openModel(modelFiles('starter'));
  const { tokenizer } = model;
  const lessons = Array.from({ length: 40 }, (_, index) => lessonOn(clinicCase('held-out', index), new Random(index)));
  const chats = lessons.map(({ messages }) => messages);
  const texts = [...lessons.map(({ pieces }) => pieces.join('')), 'Fièvre 🤒 and 10.5 °C,\ta feverish child\n\n'];
  const promptIds = tokenizer.encodeChat(chats[0]);
  const completionIds = [...tokenizer.encode(texts[0]), tokenizer.stopIds[0]];

  const folder = packagePath('public/starter');
  const [tokens, logprobs] = await queryModels<TokenAnswers | number[]>([
    { model: folder, texts, chats },
    { model: folder, prompt_ids: promptIds, completion_ids: completionIds },
  ]);
  expect(tokens).toEqual({
    size: tokenizer.size,
    texts: texts.map((text) => ({ text, ids: tokenizer.encode(text), decoded: text })),
    chats: chats.map((messages) => ({ messages, ids: tokenizer.encodeChat(messages) })),
  });

  const workload = { sequenceLength: 64, rollouts: 1, trainingTokens: 64 };
  const policy = await Engine.create(await testGpu(), model, { seed: 0, workload });
  const [ours] = await policy.logprobs([{ promptIds, completionIds }]);
  policy.dispose();
  expect(logprobs).toEqual(Array.from(ours.logprobs, (value): unknown => expect.closeTo(value, 3)));
});
