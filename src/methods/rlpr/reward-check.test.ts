import fc from 'fast-check';
import { expect, it } from 'vitest';
import { mean } from '../../base/statistics.ts';
import { memoryFile } from '../../data/testing.ts';
import { characterTokenizer } from '../../model/testing/toy-model.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { meanRoc } from '../../tasks/metrics/roc.ts';
import { asReply, readLabelled, rewardQuality } from './reward-check.ts';

const { config } = resolveConfig([{ source: 'test', values: { method: 'rlpr' } }]);
const read = (...lines) => readLabelled(memoryFile('r.jsonl', lines.map((line) => JSON.stringify(line)).join('\n')));
const QUESTION = {
  question: 'q',
  reference: 7,
  responses: [
    { text: 'sure\nA: seven', correct: true },
    { text: 'hmm\nA: 8', correct: 'false' },
  ],
};

it('ranks within a question, with ties as half, and draws a curve of that area', () => {
  const scores = fc.array(fc.integer({ min: 0, max: 4 }), { minLength: 1, maxLength: 4 });
  const property = fc.property(fc.array(fc.tuple(scores, scores), { minLength: 1, maxLength: 4 }), (rows) => {
    const marked = (values, correct) => values.map((confidence) => ({ confidence, correct }));
    const { auc, curve } = meanRoc(rows.map(([right, wrong]) => [...marked(right, true), ...marked(wrong, false)]));
    const wins = rows.map(([right, wrong]) => mean(right.flatMap((a) => wrong.map((b) => (Math.sign(a - b) + 1) / 2))));
    expect(auc).toBeCloseTo(mean(wins), 10);
    expect(Math.abs(mean(curve) - auc)).toBeLessThan(0.01);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

it.each([
  [{ text: 'Add them.\n#### 17' }, 'Add them.', '17'],
  [{ text: 'Add them.\nFinal answer: 17\n' }, 'Add them.', '17'],
  [{ text: 'Add them. <answer>17</answer>' }, 'Add them.', '17'],
  [{ text: 'It is 17.', answer: '17' }, 'It is 17.', '17'],
  [{ text: 'a dog' }, 'a dog', 'a dog'],
])('puts %j into the tags', (response, reasoning, answer) => {
  expect(asReply(config, response)).toEqual({
    reply: `<think> ${reasoning} </think>\n<answer> ${answer} </answer>`,
    answer,
  });
});

it('scores each reward, and counts the questions that have nothing to rank', async () => {
  const reader = (logprobOf) => ({
    tokenizer: characterTokenizer,
    plan: { sequenceLength: 2000 },
    logprobs: async (sequences) =>
      sequences.map((each) => ({
        logprobs: [logprobOf(characterTokenizer.decode([...each.promptIds, ...each.completionIds]))],
      })),
  });
  const scorer = reader((text) => (text.includes('sure') ? -1 : -2));
  const judge = reader((text) => (text.endsWith('8Yes') ? -1 : -2));
  const labelled = await read(QUESTION, { ...QUESTION, responses: [] });
  const report = await rewardQuality(config, labelled, { scorer, judge }, () => {});
  expect(report.rewards.map(({ name, auc }) => [name, auc])).toEqual([
    ['probability', 1],
    ['likelihood', 1],
    ['rule', 0.5],
    ['judge', 0],
  ]);
  expect(report.notices).toEqual([expect.stringMatching(/left out.*: 1\./)]);
});

it.each([
  [[QUESTION, { ...QUESTION, reference: ' ' }], /r\.jsonl, line 2.*reference.*is empty/],
  [[{ ...QUESTION, responses: [{ text: 'a', correct: 'maybe' }] }], /line 1.*correct.*must be true or false/],
  [[{ ...QUESTION, responses: [] }], /none of its 1 questions has both/],
])('names the place and cause of bad input: %#', (lines, message) => expect(read(...lines)).rejects.toThrow(message));
