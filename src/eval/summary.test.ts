import { describe, expect, it } from 'vitest';
import { Judge } from '../rewards/judge/judge.ts';
import { prepareToMatch } from '../tasks/matching/match.ts';
import { judgeRows } from './batch.ts';
import { metricsOf, rowRecords } from './files.ts';
import { summarise } from './summary.ts';
import { runOf, type RowToScore } from './testing.ts';
import type { ModelSetUp } from './types.ts';

/** Answers, each with its confidence. */
function output(stated: Record<string, number>): string {
  const tags = Object.entries(stated).map(
    ([answer, confidence], i) =>
      `<answer${i + 1}> ${answer} </answer${i + 1}> <confidence${i + 1}> ${confidence} </confidence${i + 1}>`,
  );
  return `<think> t </think> ${tags.join(' ')}`;
}

const ROWS: RowToScore[] = [
  { answers: ['flu', 'cold'], outputs: [output({ flu: 0.9, gout: 0.05, cold: 0.02 })] },
  { answers: ['flu'], outputs: [output({ gout: 0.4, flu: 0.3, cold: 0.1 })] },
  { answers: ['acne'], outputs: ['no tags'] },
  { answers: ['flu'], outputs: [] },
];

it('scores rows as worked out on paper, leaving out the one that was too long', () => {
  const [{ scores, rows, tooLong }] = summarise([runOf({}, ROWS)]);
  const { sound, baseline, atK, abstention } = scores!;
  expect([rows, tooLong]).toEqual([4, 1]);
  expect(sound.format_rate.value).toBeCloseTo(2 / 3);
  expect(sound.top1_accuracy.value).toBeCloseTo(1 / 3);
  expect(sound.candidate_brier.value).toBeCloseTo((0.01 + 0.0025 + 0.9604 + 0.16 + 0.49 + 0.01) / 6);
  expect(baseline.answers[0]).toBe('flu');
  expect(atK.map(({ coverage }) => 3 * coverage)).toEqual([1, 2, 3]);
  expect(atK.map(({ pass }) => 3 * pass)).toEqual([1, 2, 2]);
  expect([abstention[40], abstention[41], abstention[91]]).toEqual([
    { threshold: 0.4, answered: 2 / 3, accuracy: 0.5 },
    { threshold: 0.41, answered: 1 / 3, accuracy: 1 },
    { threshold: 0.91, answered: 0, accuracy: null },
  ]);
});

it('gives intervals as wide as the standard error says, and pairs models by row', () => {
  const rowsRightIf = (isRight: (row: number) => boolean): RowToScore[] =>
    Array.from({ length: 400 }, (_, row) => ({
      answers: [isRight(row) ? 'flu' : 'mumps'],
      outputs: [output({ flu: 0.5, gout: 0.2, acne: 0.1 })],
    }));
  const runs = [
    runOf(
      {},
      rowsRightIf((row) => row < 200),
    ),
    runOf(
      {},
      rowsRightIf((row) => row < 210),
    ),
  ];
  const [first, second] = summarise(runs).map(({ scores }) => scores!);
  const { low, high } = first.sound.hit_rate;
  expect(high! - low!).toBeCloseTo(2 * 1.96 * Math.sqrt(0.25 / 400), 1.7);
  // The two intervals overlap, and only the pairing can tell the models apart.
  expect(second.sound.hit_rate.low).toBeLessThan(high!);
  expect(second.versusFirst.hit_rate.value).toBeCloseTo(0.025);
  expect(second.versusFirst.hit_rate.low).toBeGreaterThan(0);
});

it('credits what a judge accepted, and each gold once', () => {
  const verdicts = ['grippe', 'influenza'].map((answer) => ({ answer, correct: true, gold: 0 }));
  const row = { answers: ['flu', 'cold'], outputs: [output({ grippe: 0.5, influenza: 0.3, cold: 0.1 })], verdicts };
  expect(summarise([runOf({}, [row])])[0].scores!.sound.coverage.value).toBe(1);
});

describe('the plain names', () => {
  const sure = output({ flu: 0.8, gout: 0.1, acne: 0.1 });
  const rows = [{ answers: ['flu'], outputs: ['', sure, output({ gout: 0.6, flu: 0.4, acne: 0 }), sure] }];
  const metricsUnder = (settings: Partial<ModelSetUp>, scored: RowToScore[] = rows): Record<string, number | null> =>
    metricsOf(summarise([runOf(settings, scored)], { resamples: 0 })[0]);

  it('read every sample and each numbered confidence, and give silence the worst score', () => {
    const metrics = metricsUnder({ passK: [12] });
    expect(metrics).toMatchObject({
      accuracy: 0.5,
      'pass@2': 0.75,
      'pass@12': 1,
      ece: metrics.candidate_ece,
      auroc: expect.closeTo(17 / 18),
      'confidence level': expect.closeTo(1 / 3),
      'confidence format adherence': 0.75,
      set_brier: expect.closeTo((1 + 0.02 + 0.24 + 0.02) / 4),
    });
  });

  it.each([{ strict: false }, { revision: undefined }])("keep the paper's values under %o", (settings) => {
    expect(metricsUnder(settings)).toMatchObject({ accuracy: 0, auroc: 0.5, 'confidence level': 0, set_brier: 0 });
    const [, { scores }] = summarise([runOf({}, rows), runOf(settings, rows)], { resamples: 0 });
    expect(Object.keys(scores!.versusFirst)).toContain('hit_rate');
    expect(Object.keys(scores!.versusFirst)).not.toContain('ece');
  });

  it('match a single answer strictly, and take no missing confidence for a 0', () => {
    const outputs = ['<answer>-4.5</answer>', '<answer>45</answer><confidence>0.5</confidence>', ''];
    expect(metricsUnder({ pattern: 'tac', candidates: 1 }, [{ answers: ['45'], outputs }])).toMatchObject({
      accuracy: expect.closeTo(1 / 3),
      'pass@3': 1,
      brier_score: 0.25,
    });
  });

  it.each(['ta', 'multi_answer_no_analysis'] as const)('see through a formula under %s', async (pattern) => {
    await prepareToMatch(['x+1']);
    const outputs = [`${output({ '1+x': 0.8, x: 0.1, 'x-1': 0.1 })} <answer>1+x</answer>`];
    expect(metricsUnder({ pattern }, [{ answers: ['x+1'], outputs }]).accuracy).toBe(1);
  });

  it('follow the judge in the columns, and credit a gold once', () => {
    const verdicts = ['grippe', 'influenza'].map((answer) => ({ answer, correct: true, gold: 1 }));
    const row = { answers: ['cold', 'flu'], outputs: [output({ cold: 0.1, grippe: 0.5, influenza: 0.3 })], verdicts };
    expect([...rowRecords([runOf({}, [row])])]).toMatchObject([
      { 'm-evals': [0, 1, 0], 'm-which_answers': [-1, 1, -1], 'm-confidence_levels': [0.1, 0.5, 0.3] },
    ]);
  });
});

it("reads a judge's replies, and takes only a verdict for a yes", async () => {
  const replies: Record<string, string> = {
    a: 'NO. Dyes are not listed.',
    b: '<think>Yes, it may be',
    c: 'Yes, type 1 flu is reference 2.',
  };
  const judgeSaying = (replyTo: (answer: string) => string): Judge =>
    new Judge(async (questions) =>
      questions.map(({ messages: [{ content }] }) => ({
        text: replyTo(/Proposed answer: "(.)"/.exec(content)![1]),
        ...{ promptTokens: 1, completionTokens: 1 },
      })),
    );
  const { setUp, rows } = runOf({}, [{ answers: ['cold', 'flu'], outputs: [output({ a: 0.5, b: 0.3, c: 0.1 })] }]);
  const [{ verdicts }] = await judgeRows(
    judgeSaying((answer) => replies[answer]),
    setUp,
    rows,
  );
  expect(verdicts).toEqual([
    { answer: 'a', correct: false },
    { answer: 'b', correct: false, unclear: true },
    { answer: 'c', correct: true, gold: 1 },
  ]);
  await expect(
    judgeRows(
      judgeSaying(() => ''),
      setUp,
      rows,
    ),
  ).rejects.toThrow('wrote nothing');
});
