import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { resample, valuesOf } from './metrics/statistic.ts';
import { answerProbability, plainStatistics, type PlainRow } from './plain-metrics.ts';
import { plainTask } from './plain.ts';

const task = plainTask({ system_prompt: null });

/** Each piece is a token, drawn with the chance beside it. */
function chanceOf(answer: string, ...tokens: [piece: string, chance: number][]): number | undefined {
  const decode = (ids: readonly number[]): string => ids.map((id) => tokens[id][0]).join('');
  const rollout = { completionIds: [...tokens.keys()], logprobs: tokens.map(([, chance]) => Math.log(chance)) };
  return answerProbability({ decode }, rollout, answer);
}

describe("an answer's own probability", () => {
  it('is that of the tokens which spell it, and of no others', () => {
    expect(chanceOf('72', ['So', 0.1], [' 7', 0.5], ['2', 0.8], ['.', 0.3], ['', 0.2])).toBeCloseTo(0.4);
  });

  it('is read where the answer is marked, though it is said again later', () => {
    expect(chanceOf('7', ['\\boxed{', 1], ['7', 0.6], ['} of', 1], [' 17', 0.1])).toBeCloseTo(0.6);
  });

  it("is read in an episode's last turn, though a tool marked it earlier", () => {
    const decode = (ids: readonly number[]): string => ids.map((id) => ['Call.', '#### 7\n', '7'][id]).join('');
    const turn = { text: '7', reply: { role: 'assistant', content: '7' }, answers: [], tokens: [2, 3] } as const;
    const episode = { exchanges: [turn], ending: 'done', hasTools: true } as const;
    const rollout = { completionIds: [0, 1, 2], logprobs: [-1, 0, Math.log(0.6)], episode };
    expect(answerProbability({ decode }, rollout, '7')).toBeCloseTo(0.6);
  });

  it('is unknown for an answer that the reply does not spell', () => {
    expect(chanceOf('-5', ['-$5', 0.5])).toBeUndefined();
  });
});

function rowOf(answers: string[], ...replies: [text: string, confidence?: number][]): PlainRow {
  const row = { answers };
  return {
    row,
    outputs: replies.map(([text, confidence]) => ({
      text,
      confidence,
      tokens: text.length,
      description: task.describe(text, row),
    })),
  };
}

describe('plain statistics', () => {
  it('mark only the rows that have answers', () => {
    const rows = [
      rowOf(['7'], ['7', 0.9], ['8', 0.3]),
      rowOf(['1'], ['2', 0.5], ['2', 0.5]),
      rowOf([], ['a b'], ['a b c']),
    ];
    const values = valuesOf(plainStatistics(rows), 3);
    const expected = {
      accuracy: 1 / 4,
      format_rate: 1,
      'pass@2': 1 / 2,
      answer_confidence: 2.2 / 4,
      answer_brier: (0.01 + 0.09 + 0.25 + 0.25) / 4,
      answer_ece: (0.1 + 0.3 + 1) / 4,
      answer_auroc: 1,
      distinct_completions: 5 / 6,
      distinct_2: 2 / 3,
      mean_length: 2,
    };
    expect(values).toEqual(
      Object.fromEntries(Object.entries(expected).map(([key, value]) => [key, expect.closeTo(value, 9)])),
    );
  });

  it('have no key for what cannot be measured', () => {
    expect(Object.keys(plainStatistics([rowOf([], ['word'])]))).toEqual(['mean_length']);
  });

  it('give the share of different word pairs, within 0 and 1 in any resample', () => {
    const text = fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 2 }).map((words) => words.join(' '));
    fc.assert(
      fc.property(fc.array(text, { minLength: 1 }), fc.nat(99), (texts, index) => {
        const pairs = texts.flatMap((each) => [...each.matchAll(/(?=(\w \w))/g)].map(([, pair]) => pair));
        const statistics = plainStatistics(texts.map((each) => rowOf([], [each])));
        expect(valuesOf(statistics, texts.length).distinct_2).toBeCloseTo(new Set(pairs).size / pairs.length);
        expect(statistics.distinct_2(resample(texts.length, index))).toBeLessThanOrEqual(1 + 1e-9);
      }),
      { seed: 1 },
    );
  });
});
