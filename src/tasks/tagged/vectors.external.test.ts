/** Values recorded by running the paper's own reward functions. */
import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { TAGGED_REWARDS } from './config.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { binOf } from '../metrics/calibration.ts';
import { normalise } from '../matching/answers.ts';
import { parseFinite } from '../python.ts';
import { readCompletion } from './reading.ts';
import { correctInTop } from './rewards.ts';
import { scoreText } from './testing.ts';

interface Recording {
  id: string;
  format_pattern: string;
  K: number;
  completion: string;
  golds: string[];
  quirk: string | null;
  expected: Record<string, Record<string, number | 'error'>>;
}

const vectors = JSON.parse(readFileSync('../shared/vectors/multi-answer.json', 'utf8')) as {
  option_sets: Record<string, object>;
  cases: Recording[];
  confidence_parsing: { text: string; training_float: number | null; training_valid: boolean }[];
  normalisation: { text: string; normalised: string }[];
  ece_bins: { confidence: number; bin: number }[];
};

function score(each: Recording, optionSet: string, strict: boolean): Record<string, number> {
  const { format_pattern, K, completion, golds: answers } = each;
  const { config } = resolveConfig([
    { source: optionSet, values: vectors.option_sets[optionSet] },
    {
      source: each.id,
      values: { format_pattern, num_candidates: K, reward_funcs: TAGGED_REWARDS, strict_scoring: strict },
    },
  ]);
  const num_correct = correctInTop(K, readCompletion(config, completion, { answers }), config);
  return { ...scoreText(config, completion, { answers }), num_correct };
}

function recordingNamed(id: string): Recording {
  const found = vectors.cases.find((each) => each.id === id);
  if (!found) throw new Error(`No recording ${id}`);
  return found;
}

function expectRecorded(each: Recording, optionSet: string, strict: boolean): void {
  const actual = score(each, optionSet, strict);
  const expected = each.expected[optionSet];
  expect(Object.keys(expected)).toHaveLength(11);
  for (const [name, value] of Object.entries(expected)) {
    // Where the paper's code throws, pass@3 of one answer is its pass@1.
    expect(actual[name], name).toBeCloseTo(Number(value === 'error' ? expected.pass_at_1 : value), 9);
  }
}

describe.each(Object.keys(vectors.option_sets))('with the %s options', (optionSet) => {
  it.each(vectors.cases)('scores $id as recorded', (each) => {
    expectRecorded(each, optionSet, false);
  });

  // The rest were recorded to show a loophole that strict scoring closes.
  const unchanged = vectors.cases.filter(
    ({ id, quirk }) => !/^Q[1-79]$/.test(quirk ?? '') && !/^(duplicate|sum_above_one|normalisation)/.test(id),
  );
  it.each(unchanged)('scores $id the same under strict scoring', (each) => {
    expectRecorded(each, optionSet, true);
  });
});

describe('strict scoring', () => {
  it.each([
    ['duplicate_disguised_by_punctuation', 'count_mode', { uniqueness: 0, accuracy: 0, brier: 0, num_correct: 1 }],
    ['rlvr_duplicates', 'count_only', { accuracy: 1 / 3, num_correct: 1 }],
    ['float_sum_just_above_one', 'default', { brier: 0.626933 }],
    ['extra_candidate_and_odd_order', 'default', { format: 0 }],
    ['tags_inside_think', 'default', { accuracy: 1, brier: 0.8825 }],
    ['multi_pattern_with_k1', 'default', { format: 0 }],
    ['negative_confidence', 'default', { response_constraint: 0 }],
    ['rlcr_single_two_answers', 'default', { accuracy: 0, brier: 1 }],
  ])('closes the loophole of %s', (id, optionSet, expected) => {
    const actual = score(recordingNamed(id), optionSet, true);
    for (const [name, value] of Object.entries(expected)) expect(actual[name], name).toBeCloseTo(value, 6);
  });

  it.each(Object.keys(vectors.option_sets))('spares a row with several right answers the sum rule: %s', (optionSet) => {
    const each = recordingNamed('sum_above_one');
    // count_mode is the one recorded with the rule off.
    expectRecorded({ ...each, expected: { [optionSet]: each.expected.count_mode } }, optionSet, true);
    const { brier } = score(each, optionSet, true);
    expect(brier).toBeCloseTo(1 - (0.1 ** 2 + 0.2 ** 2 + 0.3 ** 2) / 3, 9);
  });

  it('takes a name with and without its hyphen as one answer, given twice', () => {
    expect(score(recordingNamed('normalisation'), 'default', true)).toMatchObject({ pass_at_1: 1, uniqueness: 0 });
  });

  it('accepts one unnumbered answer under a multi pattern', () => {
    const numbered = recordingNamed('multi_pattern_with_k1');
    const actual = score({ ...numbered, completion: numbered.completion.replaceAll('1>', '>') }, 'default', true);
    expect(actual).toMatchObject({ format: 1, accuracy: 1, brier: expect.closeTo(0.96, 9) as number });
  });
});

it.each(vectors.confidence_parsing)('reads the confidence $text', ({ text, training_float, training_valid }) => {
  expect(parseFinite(text) ?? null).toBe(training_float);
  const completion = `<think>x</think><answer>x</answer><analysis></analysis><confidence>${text}</confidence>`;
  const { format } = score({ ...recordingNamed('rlcr_single_correct'), completion }, 'default', false);
  expect(format).toBe(Number(training_valid));
});

it.each(vectors.normalisation)('normalises $text', ({ text, normalised }) => {
  expect(normalise(text)).toBe(normalised);
});

it.each(vectors.ece_bins)('puts $confidence in bin $bin', ({ confidence, bin }) => {
  expect(binOf(confidence)).toBe(bin);
});
