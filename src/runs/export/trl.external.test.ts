/** The Python rewards of python/cluster, against the studio's, on the same completions. */
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { beforeAll, expect, it } from 'vitest';
import { datasetOf, type Row } from '../../data/dataset.ts';
import { methodOf, taskFor, type TrainConfig } from '../../methods/registry.ts';
import { debiased } from '../../methods/rlpr/probability.ts';
import { ROSA_BASELINES, SET_FUNCTIONS } from '../../methods/rosa/config.ts';
import { rowTargets } from '../../methods/rosa/rewards.ts';
import { runPython } from '../../model/testing/python.ts';
import type { Tokenizer } from '../../model/types.ts';
import type { RewardInputs } from '../../rewards/reward.ts';
import { prepareToMatch } from '../../tasks/matching/match.ts';
import { FORMAT_PATTERNS, TAGGED_REWARDS } from '../../tasks/tagged/config.ts';
import { groupOf, scoreText } from '../../tasks/tagged/testing.ts';
import { assembled, configOf, scored } from '../testing.ts';

interface Question {
  config: TrainConfig;
  row: Row & { targets?: unknown };
  texts: string[];
  raw?: number | null;
  baseline?: number | null;
  /** What the studio makes of it, as check_cluster_rewards.py lists it. */
  expected: number[];
}

const REWARDS = TAGGED_REWARDS.filter((name) => name !== 'entropy');
const START = { step: 0, totalSteps: 1 };
const sample = <Value>(arbitrary: fc.Arbitrary<Value>, numRuns: number): Value[] =>
  fc.sample(arbitrary, { seed: 9, numRuns });

const ANSWERS = [
  'Flu',
  'the flu.',
  'FLU',
  'Cold',
  'théa',
  '1.5',
  '15',
  '3/2',
  '$\\frac{3}{2}$',
  '1,000',
  '1e3',
  '?',
  '',
];
const answer = fc.constantFrom(...ANSWERS);
const confidence = fc.constantFrom(
  '0',
  '0.1',
  '0.2',
  '.7',
  '0.33',
  '1',
  '0.995',
  '1e-1',
  '1.2',
  '-0.1',
  '٠.٥',
  'nan',
  '',
);
const row = fc.record({
  problem: fc.constantFrom('One', 'Two', 'Three'),
  answers: fc.array(fc.constantFrom(...ANSWERS.slice(0, -1)), { minLength: 1, maxLength: 3 }),
  aliases: fc.boolean(),
  source: fc.constantFrom('', 'MATH-500'),
});

/** A well-formed reply, with up to two pieces dropped, repeated or moved. */
function reply(count: number): fc.Arbitrary<string> {
  const pairs = fc.array(fc.tuple(answer, confidence), { minLength: count, maxLength: count });
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(), fc.integer({ min: 0, max: 2 })), { maxLength: 2 });
  return fc.tuple(pairs, edits).map(([stated, changes]) => {
    const tagged = (name: string, text: string): string[] => [`<${name}>`, ` ${text} `, `</${name}>`];
    const pieces = [
      ...tagged('think', 'Hmm.'),
      ...stated.flatMap(([text, level], index) => {
        const number = count > 1 ? index + 1 : '';
        return [...tagged(`answer${number}`, text), ...tagged(`confidence${number}`, level)];
      }),
      ...tagged('analysis', 'So.'),
    ];
    for (const [from, to, kind] of changes) {
      const [piece] = kind === 0 ? pieces.slice(from % pieces.length) : pieces.splice(from % pieces.length, 1);
      if (kind < 2) pieces.splice(to % pieces.length, 0, piece);
    }
    return pieces.join('');
  });
}

function multiAnswer(values: object, references: Row, completion: string): Question {
  const config = configOf({ ...values, reward_funcs: REWARDS });
  const expected = Object.values(scoreText(config, completion, references));
  return { config, row: references, texts: [completion], expected };
}

function recordedVectors(): Question[] {
  const vectors = JSON.parse(readFileSync('../shared/vectors/multi-answer.json', 'utf8')) as {
    option_sets: Record<string, object>;
    cases: { format_pattern: string; K: number; completion: string; golds: string[] }[];
  };
  return Object.values(vectors.option_sets).flatMap((options) =>
    vectors.cases.flatMap(({ format_pattern, K, completion, golds }) =>
      [false, true].map((strict_scoring) =>
        multiAnswer(
          { ...options, format_pattern, num_candidates: K, strict_scoring },
          { problem: '', answers: golds },
          completion,
        ),
      ),
    ),
  );
}

function randomReplies(): Question[] {
  const settings = fc.record({
    format_pattern: fc.constantFrom(...FORMAT_PATTERNS),
    num_candidates: fc.constantFrom(1, 3),
    strict_scoring: fc.boolean(),
    more_than_one_correctness_point: fc.boolean(),
    enforce_uniqueness: fc.option(fc.boolean()),
    confidences_sum_to_less_than_1: fc.option(fc.boolean()),
  });
  const drawn = settings.chain((values) => fc.tuple(fc.constant(values), row, reply(values.num_candidates)));
  return sample(drawn, 1500).map((each) => multiAnswer(...each));
}

function rlprReplies(): Promise<Question[]> {
  const settings = fc.record({
    rlpr_format_mode: fc.constantFrom('R1', 'R1_nothink'),
    rlpr_format_gate: fc.boolean(),
    rlpr_repetition_penalty: fc.boolean(),
  });
  const score = fc.option(fc.constantFrom(0.125, 0.25, 0.75));
  const tail = fc.constantFrom('', ' on_and on'.repeat(10), ' on_and on'.repeat(14));
  const drawn = sample(fc.tuple(settings, row, reply(1), tail, score, score), 400);
  return Promise.all(
    drawn.map(async ([values, references, start, end, raw, baseline]) => {
      const listed = { reward_funcs: ['probability', 'format', 'accuracy'], reward_weights: [1, 0.5, 0.25] };
      const [config, text] = [configOf({ ...values, ...listed, method: 'rlpr' }), start + end];
      const probability = { score: () => ({ values: [[debiased(raw ?? undefined, baseline ?? undefined)]] }) };
      const hooks = await methodOf(config).hooks!(config, {} as RewardInputs);
      const parts = { config, task: taskFor(config), rewards: { probability }, hooks };
      const [[{ rewards, reward }]] = (await scored(parts, [groupOf(references, [text])], START)).scores;
      return { config, row: references, texts: [text], raw, baseline, expected: [...Object.values(rewards), reward] };
    }),
  );
}

function rosaGroups(): Promise<Question[]> {
  const lists = fc.constantFrom<object[]>(
    { rosa_rewards: 'functions', reward_funcs: ['format', 'accuracy', 'brier'], reward_weights: [1, 2, 3] },
    { rosa_rewards: 'answers' },
    { rosa_rewards: 'answers', rosa_weights: [1, 3] },
    { rosa_rewards: 'lengths', rosa_length_bands: [0, 95] },
    { rosa_rewards: 'noisy_judges' },
  );
  const objective = fc.constantFrom(...SET_FUNCTIONS, ...ROSA_BASELINES);
  const groups = fc.tuple(lists, objective, row, fc.array(reply(1), { minLength: 6, maxLength: 6 }));
  const format = { format_pattern: 'rlcr_single_answer', num_candidates: 1, strict_scoring: true };
  return Promise.all(
    sample(groups, 300).map(async ([list, rosa_objective, references, texts]) => {
      const config = configOf({ ...list, ...format, method: 'rosa', rosa_objective, rosa_inverse_temperature: 3 });
      const train = datasetOf('rows', [references, { problem: 'Four', answers: ['Cold', 'Gout'] }]);
      const parts = await assembled(config, {
        data: { train, heldOut: train },
        tokenizer: { size: 2 } as Tokenizer,
      });
      const groups = [groupOf(references, texts)];
      const [expected] = parts.hooks.advantages!(groups, await scored(parts, groups, START), START);
      const targets = (await rowTargets(config, train))(references);
      return { config, row: { ...references, targets }, texts, expected };
    }),
  );
}

const KINDS = {
  "the paper's recorded completions": recordedVectors,
  'random multi-answer replies': randomReplies,
  "RLPR's totals": rlprReplies,
  "ROSA's advantages": rosaGroups,
};

let questions: Question[][];
let answers: number[][][];

beforeAll(async () => {
  await prepareToMatch(ANSWERS);
  questions = await Promise.all(Object.values(KINDS).map(async (make) => make()));
  const asked = questions.map((kind) => kind.map(({ expected, ...question }) => question));
  answers = JSON.parse(await runPython('check_cluster_rewards.py', [], JSON.stringify(asked))) as number[][][];
});

it.each(Object.keys(KINDS).map((name, kind) => [name, kind] as const))('agrees on %s', (_, kind) => {
  questions[kind].forEach(({ expected, texts, row: references }, index) => {
    const close = expected.map((value): unknown => expect.closeTo(value, 6));
    expect(answers[kind][index], JSON.stringify([index, texts, references])).toEqual(close);
  });
  expect(new Set(questions[kind].flatMap(({ expected }) => expected)).size).toBeGreaterThan(10);
});
