/** The Python rewards of python/cluster, against the studio's, on the same completions. */
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { datasetOf, recordOf, type Row } from '../../data/dataset.ts';
import { methodOf, taskFor, type TrainConfig } from '../../methods/registry.ts';
import { debiased } from '../../methods/rlpr/probability.ts';
import { ROSA_BASELINES, SET_FUNCTIONS } from '../../methods/rosa/config.ts';
import { rowTargets } from '../../methods/rosa/rewards.ts';
import { runPython } from '../../model/testing/python.ts';
import type { Tokenizer } from '../../model/types.ts';
import { serveJudge, type MockJudge } from '../../rewards/judge/testing.ts';
import type { RewardInputs } from '../../rewards/reward.ts';
import { STOCK_REWARDS } from '../../rewards/stock/rewards.ts';
import { EXTRACTORS } from '../../tasks/extract.ts';
import { prepareToMatch } from '../../tasks/matching/match.ts';
import { FORMAT_PATTERNS, TAGGED_REWARDS } from '../../tasks/tagged/config.ts';
import { groupOf, scoreText } from '../../tasks/tagged/testing.ts';
import { assembled, configOf, scored } from '../testing.ts';
import { ANSWERS, plainReply, plainRow, reply, row } from './testing/replies.ts';

interface Question {
  config: TrainConfig;
  row: Row & { targets?: unknown; prompt?: unknown; record?: unknown; turns?: unknown };
  texts: string[];
  ids?: (readonly number[])[];
  raw?: number | null;
  baseline?: number | null;
  /** What the studio makes of it, as check_cluster_rewards.py lists it. */
  expected: number[];
}

const REWARDS = TAGGED_REWARDS.filter((name) => name !== 'entropy');
const START = { step: 0, totalSteps: 1 };
const sample = <Value>(arbitrary: fc.Arbitrary<Value>, numRuns: number): Value[] =>
  fc.sample(arbitrary, { seed: 9, numRuns });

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

/** Every reward of the config, for each reply of each group. */
async function paid(values: object, drawn: readonly (readonly [Row, string[]])[]): Promise<Question[]> {
  const config = configOf(values);
  const train = datasetOf('rows', [{ problem: 'Four', answers: ['Cold'] }]);
  const parts = await assembled(config, { data: { train, heldOut: train }, tokenizer: { size: 2 } as Tokenizer });
  const questions: Question[] = [];
  for (const [references, texts] of drawn) {
    const group = groupOf(references, texts);
    const ids = texts.map((text) => [...text].map((letter) => letter.codePointAt(0)!));
    const rollouts = group.rollouts.map((rollout, i) => ({ ...rollout, completionIds: ids[i] }));
    const [scores] = (await scored({ ...parts, hooks: {} }, [{ ...group, rollouts }], START)).scores;
    const columns = {
      prompt: parts.task.messages(references),
      record: recordOf(references),
      turns: references.messages ?? [],
    };
    const expected = scores.flatMap(({ rewards }) => Object.values(rewards));
    questions.push({ config, row: { ...references, ...columns }, texts, ids, expected });
  }
  return questions;
}

/** A number that changes with any field that the function is given. */
const DIGEST = `export default (input) => [...JSON.stringify(input)].reduce((sum, each) => (sum * 31 + each.codePointAt(0)) % 1000003, 0)`;

const groupsOf = <Of extends Row>(rows: fc.Arbitrary<Of>, text: fc.Arbitrary<string>, count: number, seed = 9) =>
  fc.sample(fc.tuple(rows, fc.array(text, { minLength: 4, maxLength: 4 })), { seed, numRuns: count });

async function plainReplies(): Promise<Question[]> {
  const stock = Object.keys(STOCK_REWARDS).filter((name) => !/accuracy|get_cosine|json/.test(name));
  const keys = [{}, { cosine_max_len: 30, repetition_n_grams: 2, max_completion_len: 30, soft_punish_cache: 10 }];
  const patterns = ['(?i)\\A(?P<word>flu|<think>.*so)', '\\d\\Z', '(?m)^\\s*#'];
  const each = EXTRACTORS.map((answer_extractor, i) => {
    const listed = { reward_funcs: ['accuracy', 'format', 'digest', ...stock], custom_rewards: { digest: DIGEST } };
    const values = { ...listed, ...keys[i % 2], answer_extractor, reward_regex: patterns[i % 3], system_prompt: 'Hi' };
    return paid(values, groupsOf(plainRow, plainReply, 60, i));
  });
  return (await Promise.all(each)).flat();
}

function mathReplies(): Promise<Question[]> {
  const values = fc.constantFrom('15', '1,000', '1000', '1.5', '\\frac{3}{2}', '\\sqrt{2}', '2', 'x+1');
  const rows = fc.record({
    problem: fc.constant('One'),
    answers: fc.array(fc.oneof(values, fc.constant('Flu')), { minLength: 1, maxLength: 2 }),
  });
  const texts = fc.tuple(fc.constantFrom('', '<think>', '<think>So.</think> It is '), values);
  const reward_funcs = ['accuracy_reward', 'reasoning_accuracy_reward', 'get_cosine_scaled_reward'];
  return paid(
    { reward_funcs, cosine_max_len: 40 },
    groupsOf(
      rows,
      texts.map(([start, value]) => `${start}\\boxed{${value}}`),
      25,
    ),
  );
}

function jsonReplies(): Promise<Question[]> {
  const properties = { name: { type: 'string', pattern: '^\\p{Lu}\\w*$' }, age: { type: 'integer', minimum: 1 } };
  const reward_json_schema = { type: 'object', properties, required: ['name'], additionalProperties: false };
  const texts = fc
    .tuple(
      fc.constantFrom(['', ''], ['```json\n', '\n```'], ['<think>{}</think>\n', ' '], ['So ', '']),
      fc.constantFrom('"Ann"', '"Éva"', '"Ann\\n"', '"ann"', '3'),
      fc.constantFrom('', ',"age":3', ',"age":3.0', ',"age":0', ',"age":NaN', ',"age":true', ',"town":1', ','),
    )
    .map(([[start, end], name, rest]) => `${start}{"name":${name}${rest}}${end}`);
  const replies = fc.oneof(texts, fc.constant('"Ann"}'));
  return paid({ reward_funcs: ['json_schema', 'length'], reward_json_schema }, groupsOf(plainRow, replies, 60));
}

async function papersScripts(): Promise<Question[]> {
  const listed = { reward_funcs: ['digest', 'length'], custom_rewards: { digest: DIGEST } };
  const each = [
    paid({ ...listed, format_pattern: 'multi_answer', num_candidates: 3 }, groupsOf(row, reply(3), 30)),
    paid({ ...listed, format_pattern: 'tac', strict_scoring: false }, groupsOf(row, reply(1), 30)),
    paid({ ...listed, method: 'rlpr', rlpr_format_gate: false }, groupsOf(row, reply(1), 30)),
  ];
  const questions = (await Promise.all(each)).flat();
  // Under RLPR, the script gives one reply's total after the rewards.
  return questions.map((question) => {
    const { config, expected } = question;
    const total = (expected[0] + expected[1]) / 2;
    return config.method === 'rlpr' ? { ...question, expected: [...expected, total] } : question;
  });
}

/** The judge's verdict changes with any letter of its question. A reply's first word chooses the form of the verdict. */
async function judgedReplies(): Promise<Question[]> {
  judge = await serveJudge(({ question, path, body }) => {
    // As a model that reasons does.
    const isOther = path.includes('other');
    if (isOther && 'temperature' in body) return { status: 400, body: { error: 'Unsupported: temperature' } };
    const share = ([...question].reduce((sum, each) => sum + each.codePointAt(0)!, 0) % 97) / 100 + 0.01;
    const written = { one: 'Perhaps', two: '<think>No?</think> **Yes**', three: 'It does not.\nVerdict: no' };
    const [, text] = Object.entries(written).find(([word]) => question.includes(`judged: "${word}`)) ?? [];
    const top_logprobs = [' Yes', 'no'].map((token, i) => ({ token, logprob: Math.log(i ? 1 - share : share) / 2 }));
    const logprobs = { content: [{ ...top_logprobs[0], top_logprobs }] };
    return text ?? { status: 200, body: { choices: [{ message: { content: 'Yes' }, logprobs }] } };
  });
  const drawn = groupsOf(plainRow, plainReply, 12).map(([each, texts]): [Row, string[]] => [
    each,
    ['one', 'two', 'three', ...texts],
  ]);
  const values = { reward_funcs: ['judge'], judge_url: judge.baseUrl, judge_model: 'mock' };
  return [
    ...(await paid(values, drawn.slice(6))),
    ...(await paid({ ...values, judge_url: `${judge.baseUrl}/other`, judge_rubric: 'Kind.' }, drawn.slice(0, 6))),
  ];
}

/** What Python makes of each form of a user's code. */
const SCRIPTS: [code: string, outcome: number | null | RegExp][] = [
  ['function reward({ completion }) { console.log(completion); return completion.length }', 4],
  ['const reward = ({ valid }) => valid // no line break', 1],
  ['export function reward() { return null }', null],
  ['module.exports = () => 2;', 2],
  ['\uFEFFexports.reward = () =>\r\n  3;\r\n', 3],
  ["export default () => ['std', 'os', 'fetch', 'require', 'Math'].filter((name) => name in globalThis).length", 1],
  [
    'function reward(r) {\n\n  return r.nothing.length\n}',
    /^Reward mine, line 3: TypeError.*\nThe completion was "four"/,
  ],
  ['\nthrow new Error("No")', /^Reward mine, line 2: Error: No/],
  ['function score() {}', /no function called reward/],
  ['const reward = () => "1"', /where a finite number/],
  ['import * as os from "qjs:os"; const reward = () => 1', /could not load module/],
  ['function reward() { const all = []; for (;;) all.push(new Uint8Array(2 ** 22)) }', /more than 128 MiB/],
  ['function reward() { for (;;); }', /it ran for over/],
];

const KINDS = {
  "the paper's recorded completions": recordedVectors,
  'random multi-answer replies': randomReplies,
  "RLPR's totals": rlprReplies,
  "ROSA's advantages": rosaGroups,
  "GRPO's extractors, stock rewards and JavaScript": plainReplies,
  "TRL's rewards that check maths": mathReplies,
  'a JSON Schema': jsonReplies,
  "what JavaScript is given under the papers' methods": papersScripts,
  "a judge's questions and verdicts": judgedReplies,
};

let questions: Question[][];
let answers: (string | (number | null)[])[][];
let judge: MockJudge | undefined;

beforeAll(async () => {
  await prepareToMatch(ANSWERS);
  questions = await Promise.all(Object.values(KINDS).map(async (make) => make()));
  const asked = questions.map((kind) => kind.map(({ expected, ...question }) => question));
  const scripts = SCRIPTS.map(([mine]) => ({
    config: configOf({ reward_funcs: ['mine'], custom_rewards: { mine } }),
    row: { problem: '', answers: [], prompt: [{ role: 'user', content: '' }], record: {} },
    texts: ['four'],
  }));
  judge!.requests.length = 0;
  Object.assign(process.env, { JUDGE_API_KEY: 'made-up', JUDGE_BASE_URL: judge!.baseUrl });
  answers = JSON.parse(
    await runPython('check_cluster_rewards.py', [], JSON.stringify([...asked, scripts])),
  ) as typeof answers;
});

afterAll(() => judge?.close());

it.each(Object.keys(KINDS).map((name, kind) => [name, kind] as const))('agrees on %s', (_, kind) => {
  questions[kind].forEach(({ expected, texts, row: references }, index) => {
    const close = expected.map((value): unknown => (Number.isNaN(value) ? null : expect.closeTo(value, 6)));
    expect(answers[kind][index], JSON.stringify([index, texts, references])).toEqual(close);
  });
  expect(new Set(questions[kind].flatMap(({ expected }) => expected)).size).toBeGreaterThan(10);
});

it.each(SCRIPTS.map((script, index) => [...script, index] as const))('runs %s', (_, outcome, index) => {
  expect(answers.at(-1)![index]).toEqual(outcome instanceof RegExp ? expect.stringMatching(outcome) : [outcome]);
});

it("sends the judge's key only to the address that it is tied to", () => {
  const sent = new Set(judge!.requests.map(({ path, authorization }) => `${path} ${authorization}`));
  expect(sent).toEqual(new Set(['/v1/chat/completions Bearer made-up', '/v1/other/chat/completions undefined']));
});
