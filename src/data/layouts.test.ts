import { expect, it } from 'vitest';
import { inspectFile } from './read.ts';
import { allRows, memoryFile } from './testing.ts';

const fileOf = (row: object): ReturnType<typeof memoryFile> => memoryFile('cases.jsonl', JSON.stringify(row));
const CHAT = [
  { role: 'system', content: 'Be brief.' },
  { role: 'user', content: 'q' },
];
const PATIENT = {
  AGE: 2,
  SEX: 'F',
  PATHOLOGY: 'Croup',
  INITIAL_EVIDENCE: 'E_1',
  EVIDENCES: "['E_1', 'E_2_@_V_9']",
  DIFFERENTIAL_DIAGNOSIS: "[['Croup', 0.7], ['Asthma', 0.3]]",
};

const SURVEYED = {
  answers: ['a', 'b', 'c'],
  clusters: [
    { answers: ['c'], weight: 5 },
    { answers: ['a', 'b'], weight: 2 },
  ],
};

it.each<[string, object, object]>([
  ['problem/answers', { problem: 'q', answers: ['a'] }, {}],
  ['question/answer', { question: 'q', answer: 'Three and four.\n#### 7' }, { answers: ['7'] }],
  ['chat', { prompt: CHAT, answer: 'a' }, {}],
  ['verl', { data_source: 'math', prompt: CHAT, reward_model: { ground_truth: 'a' } }, { source: 'math' }],
  [
    'DDXPlus',
    PATIENT,
    {
      problem: '2-year-old female.\nPresenting complaint: E_1\nFindings: E_2_@_V_9',
      answers: ['Croup', 'Asthma'],
      clusters: [
        { answers: ['Croup'], weight: 0.7 },
        { answers: ['Asthma'], weight: 0.3 },
      ],
    },
  ],
  [
    'ProtoQA',
    {
      id: 'r1',
      question: { original: 'q' },
      answers: { clusters: { 'r1.0': { count: 2, answers: ['a', 'b'] }, 'r1.1': { count: 5, answers: ['c'] } } },
    },
    SURVEYED,
  ],
  ['ProtoQA', { question: 'q', 'answer-clusters': { count: [2, 5], answers: [['a', 'b'], ['c']] } }, SURVEYED],
  [
    'problem/answers',
    { problem: 'q', answers: ['a', 'b'], probabilities: [0.2, 0.8] },
    {
      answers: ['a', 'b'],
      clusters: [
        { answers: ['b'], weight: 0.8 },
        { answers: ['a'], weight: 0.2 },
      ],
    },
  ],
  ['problem/answers', { problem: 'q', answers: ['a'], weights: ['heavy'] }, {}],
])('recognises %s', async (layout, row, expected) => {
  expect((await inspectFile(fileOf(row), {})).layout).toBe(layout);
  expect(await allRows(fileOf(row))).toEqual([{ problem: 'q', answers: ['a'], ...expected }]);
});

it("puts DDXPlus's codes into words, and never gives the pathology away", async () => {
  const words = {
    E_1: { question_en: 'Do you cough?', is_antecedent: false },
    E_2: { question_en: 'Where have you been?', is_antecedent: true, value_meaning: { V_9: { en: 'Peru' } } },
  };
  const [{ problem }] = await allRows(fileOf(PATIENT), { evidences: fileOf(words) });
  expect(problem).toBe(
    '2-year-old female.\nPresenting complaint:\n- Do you cough? yes\nHistory:\n- Where have you been? Peru',
  );
});

it('guesses unknown columns, but reads them only once they are named', async () => {
  const file = fileOf({ id: 1, note: { text: 'A barking cough' }, label: 'Croup' });
  const mapping = { problem: ['note.text'], answers: ['label'] };
  await expect(allRows(file)).rejects.toMatchObject({ guess: mapping });
  expect(await allRows(file, { mapping })).toEqual([{ problem: 'A barking cough', answers: ['Croup'] }]);
});
