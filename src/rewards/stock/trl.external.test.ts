import { readFileSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import { packagePath } from '../../cli/paths.ts';
import { runPython } from '../../model/testing/python.ts';
import { extractAnswer } from '../../tasks/extract.ts';
import { referenceIndex } from '../../tasks/matching/answers.ts';
import type { StockName } from './kinds.ts';
import { paid } from './testing.ts';

const solutions = readFileSync(packagePath('../shared/data/gsm8k/labelled-solutions.jsonl'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line) as { reference: string; responses: { text: string; correct: boolean }[] })
  .flatMap(({ reference, responses }) => responses.map((response) => ({ ...response, reference })));

it("last_number agrees with GSM8K's published marks", async ({ annotate }) => {
  const agreeing = solutions.filter(
    ({ text, reference, correct }) =>
      referenceIndex(extractAnswer(text, 'last_number') ?? '', [reference]) >= 0 === correct,
  );
  await annotate(`${agreeing.length} of ${solutions.length}`);
  expect(agreeing.length / solutions.length).toBeGreaterThanOrEqual(0.99);
});

/** The ways in which models end a solution, given its working and its answer. */
const FORMS: ((work: string, answer: string) => string)[] = [
  (work, answer) => `${work}\n\\boxed{${answer}}`,
  (work, answer) => `<think>${work}</think> So it is $\\boxed{${answer}}$.`,
  (work, answer) => `<think>\n${work}\n</think>\n\\[\n\\boxed{${answer}}\n\\]`,
  (work, answer) => `${work}\n#### ${answer}`,
  (work, answer) => `<think>${work}</think>The answer is ${answer}.`,
  (work, answer) => `<think>${work}</think>The final answer is $${answer}$.`,
  (work, answer) => `${work}\nAnswer: \\(${answer}\\)`,
  (work, answer) => `<think>${work} \\boxed{${answer}}`,
  (work, answer) => `<think>${work} \\boxed{1234}</think> No: \\boxed{${answer}}`,
  (work, answer) => `<think>${work} $\\boxed{1234}$</think> No: \\(\\boxed{${answer}}\\)`,
  (work, answer) => `<think>${work}</think><think></think>\\boxed{${answer}} or \\boxed{1234}`,
  (work, answer) => ` <think>${work} \\boxed{${answer}}</think>\\boxed{${answer}}`,
  (work, answer) => `<think></think>${work} \\boxed{\\frac{${2 * Number(answer)}}{2}}`,
  (work, answer) => `<think>${work}</think>\n<answer>\n${answer}\n</answer>`,
  (work, answer) => `<think>${work}</think> \\boxed{\\$${answer}}`,
  (work, answer) => `${work}</think> \\boxed{${answer} \\text{ hours}}`,
  (work, answer) => `<think>${work}</think> \\boxed{${answer}`,
];

const vocabulary = new Map<string, number>();
const idOf = (word: string): number => vocabulary.get(word) ?? vocabulary.set(word, vocabulary.size).size - 1;

const replies = solutions.map(({ text: whole, reference }, i) => {
  const [work, answer = ''] = whole.split('\nA: ');
  const text = FORMS[i % FORMS.length](work, answer.replaceAll(',', ''));
  return { text, ids: text.split(/\s+/).map(idOf), solution: i % 50 === 49 ? 'Paris' : reference };
});

let theirs: Record<string, (number | null)[]>;

beforeAll(async () => {
  theirs = JSON.parse(await runPython('check_rewards.py', [], JSON.stringify(replies))) as typeof theirs;
});

it.each<[StockName, object]>([
  ['accuracy_reward', {}],
  ['reasoning_accuracy_reward', {}],
  ['think_format_reward', {}],
  ['get_cosine_scaled_reward', { cosine_max_len: 80 }],
  ['get_repetition_penalty_reward', {}],
  ['get_soft_overlong_punishment', { max_completion_len: 90, soft_punish_cache: 40 }],
])("%s equals TRL's own", async (name, keys) => {
  expect(new Set(theirs[name]).size).toBeGreaterThan(1);
  const differing = [];
  for (const [i, reply] of replies.entries()) {
    const [[ours], trl] = [await paid(name, [reply], [reply.solution], keys), theirs[name][i]];
    if (trl === null ? !Number.isNaN(ours) : !(Math.abs(ours - trl) < 1e-12))
      differing.push({ end: reply.text.slice(-70), solution: reply.solution, ours, trl });
  }
  expect(differing).toEqual([]);
});
