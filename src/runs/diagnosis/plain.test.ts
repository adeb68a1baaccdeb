import { describe, expect, test } from 'vitest';
import { EMPTY_LOG, withSteps } from '../../base/metric-log.ts';
import { Random } from '../../base/random.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import type { Metrics } from '../../tasks/task.ts';
import { diagnose } from './diagnose.ts';
import type { Finding, SampledGroup } from './finding.ts';
import { starterRun } from './testing.ts';

const CODE = 'const reward = () => 1;';
const MINE = { reward_funcs: ['mine'], reward_weights: [1], custom_rewards: { mine: CODE } };
const beside = (name: string, weight = 1): Partial<TrainConfig> => ({
  reward_funcs: ['accuracy', name],
  reward_weights: [1, weight],
  custom_rewards: name === 'mine' ? { mine: CODE } : {},
});

function reward(logName: string, mean: number, std: number): Metrics {
  return { [`rewards/${logName}/mean`]: mean, [`rewards/${logName}/std`]: std };
}

function accuracy(share: number): Metrics {
  return { reward: share, accuracy: share, ...reward('accuracy_reward', share, Math.sqrt(share * (1 - share))) };
}

const VARIED = { frac_reward_zero_std: 0.2, distinct_completions: 0.8, entropy: 0.5, 'completions/clipped_ratio': 0 };
const FLAT = { frac_reward_zero_std: 1 };

/** After 20 steps of a plain run. */
function findings(changes: Partial<TrainConfig>, at: (step: number) => Metrics, groups?: SampledGroup[]): Finding[] {
  const steps = Array.from({ length: 20 }, (_, i) => ({ step: i + 1, metrics: { ...VARIED, ...at(i + 1) } }));
  const found = diagnose({ ...starterRun(changes, 'starter-grpo'), metrics: withSteps(EMPTY_LOG, steps), groups });
  for (const { advice, changes: wanted } of found) {
    expect(advice).not.toMatch(/constrained_decoding|sft_steps|brier|format_pattern|undefined|NaN/);
    expect(starterRun({ ...changes, ...wanted }, 'starter-grpo').config).toMatchObject(wanted);
  }
  return found;
}

function one(title: string, advice: RegExp, changes: Partial<TrainConfig> = {}): unknown[] {
  return [{ title, evidence: expect.any(String), advice: expect.stringMatching(advice), changes }];
}

describe('flat groups are told apart by their cause', () => {
  test('all fail', () => {
    expect(findings({}, () => ({ ...FLAT, ...accuracy(0) }))).toEqual(one('Flat groups', /every prompt wrong/));
  });

  test('all pass', () => {
    expect(findings({}, () => ({ ...FLAT, ...accuracy(1) }))).toEqual(
      one('Flat groups', /harder prompts/, { temperature: 1.3 }),
    );
  });

  test('the replies are one text', () => {
    const found = findings({}, () => ({ ...FLAT, ...accuracy(0.5), distinct_completions: 1 / 8 }));
    expect(found).toEqual(one('Flat groups', /rollouts differ/, { temperature: 1.3 }));
  });

  test("the replies differ, and the user's reward reads only the row, whatever the accuracy", () => {
    const found = findings(MINE, () => ({ ...FLAT, reward: 0.5, accuracy: 0, ...reward('mine', 0.5, 0.3) }));
    expect(found).toEqual(one('Flat groups', /do not tell them apart/));
  });

  test('a run that has learned its task gets no warning, though its entropy is gone', () => {
    const learned = { ...FLAT, ...accuracy(1), entropy: 0.001, distinct_completions: 1 / 8 };
    expect(findings({}, (step) => (step < 6 ? accuracy(0.4) : learned))).toMatchObject([{ isGoodNews: true }]);
  });

  test('a run that has settled on wrong replies does', () => {
    const stuck = { ...FLAT, ...accuracy(0.6), entropy: 0.001, distinct_completions: 1 / 8 };
    expect(findings({}, (step) => (step < 6 ? accuracy(0.4) : stuck))).toMatchObject([
      { title: 'Entropy collapse' },
      { title: 'Flat groups' },
    ]);
  });
});

describe('a reward that teaches nothing', () => {
  const withAccuracy = (name: string, logName: string, value: number, weight?: number): Finding[] =>
    findings(beside(name, weight), () => ({ ...accuracy(0.5), ...reward(logName, value, 0 * value) }));

  test("is named once if it is the run's only one", () => {
    expect(findings(MINE, () => ({ ...FLAT, reward: 0, ...reward('mine', 0, 0) }))).toEqual(
      one('The reward mine is constant', /partial progress/),
    );
  });

  test.each([
    ['mine', 'mine', NaN, 'never has a value', /returns null/],
    ['mine', 'mine', 3, 'is constant', /its function/],
    ['format', 'format_reward', 0, 'is constant', /<think> and <answer>/],
    ['json_schema', 'json_schema_reward', 0, 'is constant', /ask for JSON/],
    ['reasoning_accuracy_reward', 'reasoning_accuracy_reward', NaN, 'never has a value', /not mathematics/],
  ])('%s, logged as %s, at %d', (name, logName, value, trouble, advice) => {
    expect(withAccuracy(name, logName, value)).toEqual(one(`The reward ${name} ${trouble}`, advice));
  });

  test('is accuracy, if it stays at 0 while another reward varies', () => {
    const found = findings(beside('mine'), () => ({ ...accuracy(0), ...reward('mine', 0.5, 0.2) }));
    expect(found).toEqual(one('The reward accuracy is constant', /every prompt wrong/));
  });

  test('is not a penalty that is never due, a form that is always kept, one with no weight, or one that was learned', () => {
    expect(withAccuracy('get_soft_overlong_punishment', 'soft_overlong_punishment_reward', 0)).toEqual([]);
    expect(withAccuracy('format', 'format_reward', 1)).toEqual([]);
    expect(withAccuracy('mine', 'mine', 0, 0)).toEqual([]);
    const mine = (step: number): Metrics => (step < 3 ? reward('mine', 0.5, 0.5) : reward('mine', 1, 0));
    expect(findings(beside('mine'), (step) => ({ ...accuracy(0.5), ...mine(step) }))).toEqual([]);
  });
});

describe('answers that are not found', () => {
  const replying = (text: string): SampledGroup[] => [{ answers: ['72'], rollouts: Array(8).fill({ text }) }];
  const never = (): Metrics => ({ ...accuracy(0), eval_format_rate: 0 });

  test.each([
    ['auto', 'She sold 48 and 24, so 72 in all.', 'last_number'],
    ['boxed', 'So\n#### 72', 'auto'],
    ['last_number', '\\boxed{72}, in 2 months', 'auto'],
  ] as const)('under %s, %j asks for %s', (answer_extractor, text, better) => {
    const found = findings({ answer_extractor }, never, replying(text));
    expect(found).toEqual(one('Answers are not found', /Set answer_extractor/, { answer_extractor: better }));
    expect(found[0].evidence).toContain('8 of the latest 8');
  });

  test('with no better extractor, the prompt must ask for the mark, or the reply have room to reach it', () => {
    expect(findings({ answer_extractor: 'boxed' }, never, replying('Hm.'))).toEqual(
      one('Answers are not found', /ask for the answer in \\boxed/),
    );
    const found = findings({ answer_extractor: 'boxed' }, () => ({ ...never(), 'completions/clipped_ratio': 1 }));
    expect(found.map(({ changes }) => Object.keys(changes))).toEqual([
      ['max_completion_length'],
      ['max_completion_length'],
    ]);
  });

  test('are no trouble to a run that does not pay for them', () => {
    const metrics = { reward: 1, accuracy: 0, eval_format_rate: 0, ...reward('mine', 1, 1) };
    expect(findings(MINE, () => metrics, replying('It is 72.'))).toEqual([]);
  });
});

test('raw text that is cut off asks for a stop string, since it has no system prompt', () => {
  const [{ advice }] = findings({ apply_chat_template: false }, () => ({
    ...accuracy(0.5),
    'completions/clipped_ratio': 1,
  }));
  expect(advice).toContain('list in stop');
});

test("TRL's learning rate is too low under LoRA, unless the reward moves", () => {
  const random = new Random(3);
  const noisy = (slope: number) => (step: number) => accuracy(0.3 + slope * step + 0.03 * random.normal());
  const slow = { learning_rate: 1e-6 };
  expect(findings(slow, noisy(0))).toEqual(
    one('The learning rate is too low for LoRA', /0.000001 to 0.0001/, { learning_rate: 1e-4 }),
  );
  expect(findings(slow, noisy(0.02))).toEqual([]);
  expect(findings({ ...slow, use_peft: false }, noisy(0))).toEqual([]);
  expect(findings({}, noisy(0))).toEqual([]);
});
