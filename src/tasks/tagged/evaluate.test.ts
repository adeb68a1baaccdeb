import { describe, expect, it } from 'vitest';
import { sum } from '../../base/statistics.ts';
import { scored } from '../../runs/testing.ts';
import { evaluateGroups } from './evaluate.ts';
import { taggedTask } from './task.ts';
import { configWith, groupOf, pairsText } from './testing.ts';

const config = configWith({
  num_candidates: 2,
  strict_scoring: true,
  confidences_sum_to_less_than_1: false,
  reward_funcs: ['format', 'accuracy'],
  reward_weights: [1, 2],
});

describe('two prompts, worked by hand', () => {
  const groups = [
    groupOf({ answers: ['Otter', 'Seal'], posterior: { Otter: 0.9, Seal: 0.5 } }, [
      pairsText(['Otter', 0.8], ['Seal', 0.5]),
      pairsText(['the otter', 0.1], ['Mink', 0.5]),
    ]),
    groupOf({ answers: ['Otter'], posterior: { Otter: 0.6, Eel: 0.4 } }, [
      pairsText(['Eel', 0.8], ['Mink', 0.1]),
      'Otter',
    ]),
  ];
  const { metrics, detail } = evaluateGroups(config, groups);

  const brier = (0.04 + 0.25 + 0.81 + 0.25 + 0.64 + 0.01) / 6;
  const expected = {
    format_rate: 3 / 4,
    accuracy: 1 / 4,
    hit_rate: 2 / 4,
    coverage: 3 / 4,
    constant_baseline_coverage: 3 / 2,
    distinct_answers: 5 / 2,
    tokens_per_answer: 40 / 6,
    candidate_brier: brier,
    candidate_ece: (0.3 + 0 + 0.4) / 3,
    candidate_auroc: 0.5,
    candidate_accuracy: 0.5,
    candidate_confidence: 2.8 / 6,
    candidate_confidence_std: Math.sqrt((1.8 - 2.8 ** 2 / 6) / 5),
    candidate_confidence_rank_std: Math.sqrt((1.29 - 1.7 ** 2 / 3 + 0.51 - 1.1 ** 2 / 3) / 6),
    brier_skill: 1 - brier / 0.25,
    rank_constant_brier: 2 / 9,
    top1_ece: (2 * 0.3 + 0.5) / 3,
    set_ece: (2 * 0.4 + 0.45) / 3,
    posterior_brier: (0.01 + 0.25 + 0.01 + 0 + 0.16 + 0) / 6,
  };

  it('have these metrics and no others', () => {
    expect(Object.keys(metrics)).toEqual([...Object.keys(expected), 'sample_share_brier']);
    for (const [name, value] of Object.entries(expected)) expect(metrics[name], name).toBeCloseTo(value, 9);
  });

  it('have the weighted rewards that the held-out reward is the mean of', async () => {
    const { scores } = await scored({ config, task: taggedTask(config), rewards: {}, hooks: {} }, groups);
    expect(scores.flat().map(({ reward }) => reward)).toEqual([3, 3, 1, 0]);
  });

  it('have the detail that the charts draw', () => {
    expect(detail).toMatchObject({ cases: 2, outputs: 4, guided: false, distinctAnswers: [0, 0, 1, 1], otherMass: 0 });
    expect(detail.reliability.map(({ count }) => count)).toEqual([0, 2, 0, 0, 0, 2, 0, 0, 2, 0]);
    expect(detail.answerMass[0]).toEqual({ answer: 'Otter', share: 2 / 6, correctShare: 2 / 6, goldShare: 2 / 3 });
    expect(detail.massByRank).toEqual([0.5, 0.375, 0.125]);
    expect(JSON.parse(JSON.stringify(detail))).toEqual(detail);
  });
});

it('never scores unparsable completions as calibrated', () => {
  const { metrics } = evaluateGroups(config, [groupOf({ answers: ['Otter'] }, ['Otter', ''])]);
  expect(metrics).toMatchObject({ format_rate: 0, coverage: 0, candidate_brier: NaN, set_ece: NaN, top1_ece: NaN });
  expect(metrics.tokens_per_answer).toBeNaN();
  expect(metrics).not.toHaveProperty('posterior_brier');
});

it('takes the samples of a single-answer model together as its set', () => {
  const single = configWith({ format_pattern: 'rlvr_single_answer', num_candidates: 1, reward_funcs: ['format'] });
  const texts = ['Otter', 'otter', 'Seal'].map((answer) => `<think>x</think><answer>${answer}</answer>`);
  const { metrics } = evaluateGroups(single, [groupOf({ answers: ['Otter', 'Seal', 'Eel', 'Mink'] }, texts)]);
  expect(metrics).toMatchObject({ coverage: 2, constant_baseline_coverage: 3, hit_rate: 1, candidate_brier: NaN });
});

it('accounts for all the mass when there are more answers than it lists', () => {
  const texts = Array.from({ length: 40 }, (_, index) => pairsText([`x${index}`, 0], [`y${index}`, 0]));
  const { detail } = evaluateGroups(config, [groupOf({ answers: ['z'] }, texts)]);
  expect(detail.otherMass).toBeGreaterThan(0);
  expect(sum(detail.answerMass.map(({ share }) => share)) + detail.otherMass).toBeCloseTo(1, 12);
});
