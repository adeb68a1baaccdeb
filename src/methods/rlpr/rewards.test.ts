import { describe, expect, it } from 'vitest';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { prepareToMatch } from '../../tasks/matching/match.ts';
import { hasFormat, leadIn } from '../../tasks/think-answer.ts';
import { goldByRule } from './format.ts';
import { isRepetitive } from './method.ts';
import { aggregate } from './probe.ts';
import { scoreOf } from './rewards.ts';

const GOOD = '<think> so </think> <answer> 7 </answer>';
const rewardOf = (text, raw, baseline, values = {}) =>
  scoreOf(resolveConfig([{ source: 'test', values: { method: 'rlpr', ...values } }]).config, {
    text,
    golds: ['8'],
    raw,
    baseline,
  }).reward;

it.each([
  ['mean', [0.01, 0.7, 0.9], 0.5367],
  ['geometric_mean', [0.01, 0.7, 0.9], 0.1847],
  ['mean', [0.05, 0.7, 0.9], 0.55],
  ['geometric_mean', [0.05, 0.7, 0.9], 0.3158],
  ['product', [0.05, 0.7, 0.9], 0.0315],
  ['mean_log', [0.05, 0.7, 0.9], -1.1526],
])('takes the %s of %j', (name, probabilities, expected) => {
  expect(aggregate(name, probabilities.map(Math.log))).toBeCloseTo(expected, 4);
});

describe('the reward', () => {
  const LOOPING = `<think>${' a b'.repeat(14)} </think> <answer> 7 </answer>`;

  it.each([
    ["is the specification's example", GOOD, 0.5367, 0.2, {}, 0.403],
    ['is only the format below the baseline', GOOD, 0.1, 0.2, {}, 0.1],
    ['has no ceiling under mean_log', GOOD, -1, -8, { rlpr_aggregation: 'mean_log' }, 6.4],
    ['is the raw score without debiasing', GOOD, 0.5, undefined, {}, 0.55],
    ['pays a reply that can be scored but lacks the format', '<think> so </think> <answer> 7', 0.7, 0.2, {}, 0.45],
    ['is 0 for one that cannot be scored', '7', undefined, 0.2, {}, 0],
    ['is -1 for a bad format behind the gate', '7', undefined, 0.2, { rlpr_format_gate: true }, -1],
    ['loses 1 for repetition', LOOPING, 0.7, 0.2, {}, -0.45],
    ['can be spared that', LOOPING, 0.7, 0.2, { rlpr_repetition_penalty: false }, 0.55],
    ['stays 0 where it was 0', ' a'.repeat(40), undefined, 0.2, {}, 0],
  ])('%s', (_, text, raw, baseline, values, expected) => {
    expect(rewardOf(text, raw, baseline, values)).toBeCloseTo(expected, 3);
  });

  it("takes no notice of the reply's own answer", () => {
    expect(rewardOf(GOOD.replace('7', '8'), 0.5, 0.2)).toBe(rewardOf(GOOD, 0.5, 0.2));
  });
});

it.each([
  ['R1', '<think></think>\nso<answer></answer> bye', true, '<think></think>\nso<answer> '],
  ['R1', ' <think>a</think><answer>\n\tb</answer>', false, ' <think>a</think><answer>\n\t'],
  ['R1', '<think>a</think><answer>', false, '<think>a</think><answer> '],
  ['R1', '<think>a</think><answer>b</answer><answer>', false, undefined],
  ['R1', '</think><think><answer>b</answer>', false, undefined],
  ['R1', 'a <answer>b</answer>', false, undefined],
  ['R1_nothink', 'a <answer>b</answer>', true, 'a <answer> '],
  ['R1_nothink', '</answer> a <answer>b', false, '</answer> a <answer> '],
])('under %s, reads %j', (mode, text, isValid, reasoning) => {
  expect([hasFormat(mode, text), leadIn(mode, text)]).toEqual([isValid, reasoning]);
});

it('finds a window of ten words that comes ten times, overlaps and underscores included', () => {
  expect([18, 19].map((words) => isRepetitive('a '.repeat(words)))).toEqual([false, true]);
  expect(isRepetitive(Array(19).fill('a').join('_'))).toBe(true);
});

it.each([
  ['1,000', ['7', '1000'], 1],
  ['The Moon.', ['moon'], 0],
  ['+', ['A'], -1],
  ['a', ['A'], 0],
  ['', [''], -1],
  ['seven', ['7'], -1],
  ['1,500 kg.', ['1.500 kg', '1500 kg'], 1],
  ['-5 m/s', ['5 m/s'], -1],
  ['x-1', ['x+1'], -1],
  ['C++', ['C'], -1],
])('has a rule that marks %j against %j', async (answer, golds, gold) => {
  await prepareToMatch(golds);
  expect(goldByRule(answer, golds)).toBe(gold);
});
