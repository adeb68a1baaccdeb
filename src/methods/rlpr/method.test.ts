import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { modelFiles } from '../../cli/models.ts';
import { datasetOf } from '../../data/dataset.ts';
import { openModel } from '../../model/pretrained.ts';
import { assembled, configOf, scored } from '../../runs/testing.ts';
import { afterReasoning, withoutReasoning } from './probe.ts';

const { tokenizer } = await openModel(modelFiles('starter:sums'));
const RULES = { rlpr_format_mode: 'R1', rlpr_score_next_token: false };
const REPLY = '<think> = 7 figs </think>\n<answer> 9 figs </answer>';
const texts = (probe) => [probe.promptIds, probe.completionIds].map((ids) => tokenizer.decode(ids));

describe('a probe', () => {
  it("scores the reference in place of the reply's answer, with the token that holds the space before it", () => {
    const probe = afterReasoning(tokenizer, RULES, 'Q', REPLY, '7 figs');
    expect(texts(probe)).toEqual(['Q<think> = 7 figs </think>\n<answer>', ' 7 figs']);
    expect(probe.texts).toEqual([' 7', ' figs']);
  });

  it('can score the next token too', () => {
    const probe = afterReasoning(tokenizer, { ...RULES, rlpr_score_next_token: true }, 'Q', REPLY, '7');
    expect(probe.texts).toEqual([' 7', ' </answer>']);
  });

  it('has no tags for the baseline', () => {
    expect(texts(withoutReasoning(tokenizer, RULES, 'Q', '7 figs'))).toEqual(['Q', ' 7 figs']);
  });

  it('covers any reference, and at most the space before it', () => {
    const property = fc.property(fc.string({ unit: 'grapheme', minLength: 1 }), (text) => {
      const reference = text.trim();
      fc.pre(reference !== '');
      const probe = afterReasoning(tokenizer, RULES, 'Q', REPLY, reference);
      expect(probe.texts.join('').trimStart()).toBe(reference);
      expect(texts(probe).join('')).toBe(`Q<think> = 7 figs </think>\n<answer> ${reference}`);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('the method', () => {
  const row = { problem: 'A secret sum.', answers: ['7 figs'] };
  const group = { row, promptIds: [], rollouts: [REPLY, 'no tags'].map((text) => ({ text })) };
  const giving = (probability) =>
    vi.fn(async (sequences) =>
      sequences.map(({ completionIds }) => ({ logprobs: completionIds.map(() => Math.log(probability)) })),
    );
  const contextOf = (maxTokens = 500) => ({ maxTokens, logprobs: giving(0.7), referenceLogprobs: giving(0.2) });

  const data = { train: datasetOf('sums', [row]), heldOut: datasetOf('held', []) };
  const partsOf = (values = {}) => assembled(configOf({ method: 'rlpr', ...values }), { data, tokenizer });
  const START = { step: 0, totalSteps: 1 };

  it('pays the gain over the starting weights with no reasoning, and logs true accuracy beside it', async () => {
    const { scores, metrics } = await scored(await partsOf(), [group], START, contextOf());
    expect(scores[0].map(({ reward }) => reward)).toEqual([expect.closeTo(0.55), 0]);
    expect(scores[0][0].probed).toEqual([' 7', ' figs'].map((text) => ({ text, probability: 0.7 })));
    expect(metrics).toMatchObject({ accuracy: 0, rlpr_raw: expect.closeTo(0.7), rlpr_unscored_ratio: 0.5 });
  });

  it('pays no probability for a sequence that is too long', async () => {
    const { scores } = await scored(await partsOf(), [group], START, contextOf(10));
    expect(scores[0][0].rewards.probability).toBe(0);
  });

  it("saves its baselines without the user's text, and never works them out again", async () => {
    const [first, resumed, context] = [await partsOf(), await partsOf(), contextOf()];
    const before = await scored(first, [group], START, contextOf());
    const saved = JSON.stringify(first.rewards.probability.memory.save());
    expect(saved).not.toMatch(/secret|figs/);
    resumed.rewards.probability.memory.restore(JSON.parse(saved));
    expect(await scored(resumed, [group], START, context)).toEqual(before);
    expect(context.referenceLogprobs).not.toHaveBeenCalled();
  });

  it('puts the prompt into the template as plain text', async () => {
    const { task } = await partsOf({ system_prompt: '', rlpr_template: 'Q: {problem}!' });
    expect(task.messages({ problem: '$& {problem}' })).toEqual([{ role: 'user', content: 'Q: $& {problem}!' }]);
  });
});
