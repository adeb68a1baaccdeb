/** RLPR's reward on a real model, against python/rlpr_reward.py. */
import { expect, it } from 'vitest';
import { resolveModel } from '../../cli/models.ts';
import { datasetOf } from '../../data/dataset.ts';
import { testGpu } from '../../gpu/testing.ts';
import { runPython } from '../../model/testing/python.ts';
import { openReader } from '../../rewards/judge/reader.ts';
import { openNamedModel } from '../../runs/open-model.ts';
import { assembled, configOf, scored } from '../../runs/testing.ts';

const ID = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const [SYSTEM, TEMPERATURE] = ['Think.', 0.8];
const EXAMPLES = [
  ['Which city?', '<think>It is Quito.</think><answer>Lyon</answer>', 'Quito'],
  ['Which city?', '<think>Quito, Ecuador</think><answer>\n x</answer>', 'Quito'],
  ['6 x 7?', '<think>42</think><answer>  4</answer>', '42'],
  ['Which?', '<think>café ☕</think><answer> no', 'café ☕'],
].map(([question, reply, reference]) => ({ question, reply, reference, system: SYSTEM }));

it('matches PyTorch within 1e-3, also where the reference shares a token with the text before it', async () => {
  const output = await runPython(
    'rlpr_reward.py',
    [ID, '--temperature', String(TEMPERATURE)],
    JSON.stringify(EXAMPLES),
  );
  const expected = JSON.parse(output);
  expect(expected.map(({ raw }) => raw.before)).toEqual([' ', ' ', '', ' ']);
  for (const { raw, baseline, cluster } of expected)
    expect(cluster).toEqual([expect.closeTo(raw.mean, 4), expect.closeTo(baseline.mean, 4)]);

  const open = (name, options) => openNamedModel(name, resolveModel, options);
  const reader = await (await openReader(open, ID, 2, 128))(await testGpu());
  const logprobs = (sequences) => reader.logprobs(sequences, { temperature: TEMPERATURE });
  const groups = EXAMPLES.map(({ question, reply, reference }) => ({
    row: { problem: question, answers: [reference] },
    rollouts: [{ text: reply }],
  }));
  const data = {
    train: datasetOf(
      'rows',
      groups.map(({ row }) => row),
    ),
    heldOut: datasetOf('none', []),
  };
  const parts = await assembled(configOf({ method: 'rlpr', system_prompt: SYSTEM }), {
    data,
    tokenizer: reader.tokenizer,
  });
  const { scores } = await scored(parts, groups, undefined, { maxTokens: 128, logprobs, referenceLogprobs: logprobs });

  const errors = scores.map(([{ rewards }], i) => {
    const wanted = expected[i].raw.mean - expected[i].baseline.mean;
    expect(wanted, 'a reward that is clipped to 0 would show nothing').toBeGreaterThan(0.01);
    return Math.abs(rewards.probability - wanted);
  });
  console.log('largest error', Math.max(...errors));
  expect(Math.max(...errors)).toBeLessThan(1e-3);
});
