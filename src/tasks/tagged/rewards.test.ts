import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { TrainConfig } from '../../methods/registry.ts';
import { FORMAT_PATTERNS, TAGGED_REWARDS } from './config.ts';
import { configWith, pairsText, scoreText } from './testing.ts';

const REFERENCES = ['Otter', 'Seal'];
const COUNT_MODE = { more_than_one_correctness_point: true };

function score(completion: string, values: Partial<TrainConfig> = {}, answers = REFERENCES): Record<string, number> {
  return scoreText(configWith({ reward_funcs: TAGGED_REWARDS, ...values }), completion, { answers });
}

const near = (value: number): number => expect.closeTo(value, 12) as number;

describe('three answers', () => {
  const completion = pairsText(['otter', 0.3], ['Mink', 0.5], ['the seal', 0.1]);

  it('earn each reward', () => {
    expect(score(completion)).toEqual({
      format: 1,
      accuracy: 1,
      brier: near(1 - (0.49 + 0.25 + 0.81) / 3),
      uniqueness: 1,
      response_constraint: 1,
      combined_format_and_constraint: 1,
      pass_at_1: 0,
      pass_at_3: 1,
      mean_confidence: 0,
      confidence_one_or_zero: 0,
      entropy: NaN,
    });
    expect(score(completion, COUNT_MODE).accuracy).toBe(2 / 3);
  });

  it.each([
    ['no think block', completion.replace('<think>hm</think>', '')],
    ['a blank think block', completion.replace('hm', ' \n')],
    ['an unclosed think block', `${completion}<think>`],
    ['think tags the wrong way round', completion.replace('<think>hm</think>', '</think>hm<think>')],
    ['a missing tag', completion.replace('</answer2>', '')],
    ['a percentage', completion.replace('0.3', '30%')],
    ['a confidence above 1', completion.replace('0.3', '3')],
  ])('earn nothing with %s', (_, text) => {
    expect(score(text)).toMatchObject({ format: 0, accuracy: 0, brier: 0, pass_at_3: 0 });
  });

  describe('that sum to more than 1', () => {
    const confident = pairsText(['Otter', 1], ['Seal', 1], ['Mink', 0]);

    it('earn the whole Brier reward where several are right', () => {
      expect(score(confident).brier).toBe(1);
    });

    it('lose it, and only it, where one is right', () => {
      expect(score(confident, {}, ['Otter', 'the otter'])).toMatchObject({ format: 1, accuracy: 1, brier: 0 });
      const names = { answers: REFERENCES, aliases: true };
      expect(scoreText(configWith({ reward_funcs: ['brier'] }), confident, names).brier).toBe(0);
    });

    it("follow the key where it is set, and the paper's code without strict scoring", () => {
      expect(score(confident, { confidences_sum_to_less_than_1: true }).brier).toBe(0);
      expect(score(confident, { confidences_sum_to_less_than_1: false }, ['Otter']).brier).toBeCloseTo(2 / 3);
      expect(score(confident, { strict_scoring: false }).brier).toBe(0);
    });
  });

  it('keep accuracy, but not Brier, with duplicates when uniqueness is not enforced', () => {
    const repeated = pairsText(['Otter', 0.1], ['OTTER', 0.1], ['Mink', 0.1]);
    expect(score(repeated)).toMatchObject({ accuracy: 0, brier: 0, uniqueness: 0, pass_at_1: 1 });
    expect(score(repeated, { enforce_uniqueness: false })).toMatchObject({ accuracy: 1, brier: 0 });
  });
});

describe('one answer', () => {
  it('has its last unnumbered confidence clamped', () => {
    const rewards = (confidence: string): number[] => {
      const { mean_confidence, confidence_one_or_zero } = score(`</think><confidence>${confidence}</confidence>`);
      return [mean_confidence, confidence_one_or_zero];
    };
    expect(['7', '0.005', '0.01', 'high'].flatMap(rewards)).toEqual([1, 1, 0.005, 1, 0.01, 0, 0, 0]);
  });

  it("is checked loosely by the paper's code under a legacy pattern", () => {
    const text = '<answer>Seal</answer><think></think>';
    expect(score(text, { format_pattern: 'ta', num_candidates: null, strict_scoring: false })).toMatchObject({
      format: 1,
      accuracy: 1,
      pass_at_1: 0,
      uniqueness: 0,
    });
    expect(score(text, { format_pattern: 'tac' }).format).toBe(0);
    expect(score(text, { format_pattern: 'rlvr_single_answer', num_candidates: 1 }).format).toBe(0);
  });

  it('is compared by value on maths data', () => {
    const config = configWith({ format_pattern: 'ta', reward_funcs: ['accuracy'], strict_scoring: false });
    const accuracy = (source?: string): number =>
      scoreText(config, '<think></think><answer>1/2</answer>', { answers: ['0.5'], source }).accuracy;
    expect([accuracy(), accuracy('big-MATH')]).toEqual([0, 1]);
  });
});

describe('strict scoring', () => {
  const single: Partial<TrainConfig> = { format_pattern: 'rlcr_single_answer', num_candidates: 1 };
  const decoy =
    '<think>x</think><answer>Mink</answer><confidence>0</confidence><analysis></analysis><answer>Seal</answer>';
  const drafted = pairsText(['Otter', 0], ['b', 0], ['c', 0]).replace('hm', '<answer1>Mink</answer1>');
  const unnumbered = '<think>x</think><answer>Seal</answer><confidence>1</confidence>';
  const respelled = pairsText(['Otter', 0], ['otter.', 0], ['an otter', 0]);

  it.each<[string, string, Partial<TrainConfig>, string, number, number]>([
    ['respelled duplicates', respelled, COUNT_MODE, 'accuracy', 1, 0],
    ['one reference answer hit thrice', respelled, { ...COUNT_MODE, enforce_uniqueness: false }, 'accuracy', 1, 1 / 3],
    ['rounding in the sum', pairsText(['b', 0.33], ['c', 0.56], ['d', 0.11]), {}, 'response_constraint', 0, 1],
    ['a negative confidence', pairsText(['b', 1], ['c', -1], ['d', 1]), {}, 'response_constraint', 1, 0],
    ['tags drafted while thinking', drafted, {}, 'accuracy', 0, 1],
    ['a decoy answer', decoy, single, 'accuracy', 1, 0],
    ['K = 1 without numbers', unnumbered, { num_candidates: 1 }, 'brier', 0, 1],
  ])('changes the outcome of %s', (_, text, values, reward, loose, strict) => {
    const under = (strict_scoring: boolean): number => score(text, { ...values, strict_scoring })[reward];
    expect([under(false), under(true)]).toEqual([loose, strict]);
  });

  it('tells numbers apart, as answers and as duplicates', () => {
    const text = pairsText(['1.5', 0], ['15', 0], ['-15', 0]);
    expect(score(text, { ...COUNT_MODE, strict_scoring: true }, ['3/2']).accuracy).toBe(1 / 3);
  });

  it('never pays for more answers than there are different reference answers', () => {
    const spelling = fc.constantFrom('Otter', 'otter', 'the otter', 'Otter!', 'Seal', 'SEAL', 'Mink');
    const values = { ...COUNT_MODE, strict_scoring: true, enforce_uniqueness: false };
    fc.assert(
      fc.property(fc.tuple(spelling, spelling, spelling), (answers) => {
        const hits = [/otter/i, /seal/i].filter((pattern) => answers.some((answer) => pattern.test(answer))).length;
        const text = pairsText(...answers.map((answer) => [answer, 0.1] as const));
        expect(score(text, values, [...REFERENCES, 'otter']).accuracy).toBe(hits / 3);
      }),
      { seed: 1 },
    );
  });
});

it('keeps every reward within 0 and 1, and pays an invalid completion no accuracy or Brier', () => {
  const element = (names: string[], texts: string[]): fc.Arbitrary<string> =>
    fc.tuple(fc.constantFrom(...names), fc.constantFrom(...texts)).map(([name, text]) => `<${name}>${text}</${name}>`);
  const piece = fc.oneof(
    element(['answer', 'answer1', 'answer2', 'analysis'], ['Otter', 'Seal', '', '<think>']),
    element(['confidence', 'confidence1', 'confidence2'], ['0.2', '0.4', '1', '-4', '9', 'x']),
  );
  const settings = fc.record({
    format_pattern: fc.constantFrom(...FORMAT_PATTERNS),
    num_candidates: fc.constantFrom(1, 2),
    strict_scoring: fc.boolean(),
    more_than_one_correctness_point: fc.boolean(),
    confidences_sum_to_less_than_1: fc.boolean(),
  });
  let paid = 0;
  fc.assert(
    fc.property(fc.array(piece, { minLength: 6, maxLength: 16 }), settings, (pieces, values) => {
      const rewards = score(`<think>x</think>${pieces.join('')}`, values);
      const outside = TAGGED_REWARDS.filter((name) => !(rewards[name] >= 0 && rewards[name] <= 1));
      expect(outside).toEqual(['entropy']);
      if (rewards.format === 0) expect(rewards).toMatchObject({ accuracy: 0, brier: 0 });
      if (rewards.brier > 0) paid++;
    }),
    { seed: 2, numRuns: 1500 },
  );
  expect(paid).toBeGreaterThan(20);
});
