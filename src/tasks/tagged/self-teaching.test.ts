import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { indices } from '../../base/lists.ts';
import { sum } from '../../base/statistics.ts';
import { taskFor } from '../../methods/registry.ts';
import type { Lesson, Tallies, Teacher, WeightedText } from '../task.ts';
import { distillingSteps, MOST_SELF_TAUGHT, selfSteps } from './config.ts';
import { evaluateGroups } from './evaluate.ts';
import { readCompletion } from './reading.ts';
import { selfTeaching } from './self-teaching.ts';
import { checkSetUp } from './set-up.ts';
import { fitChance, type Outcome } from './shares.ts';
import { configWith, groupOf, pairsText } from './testing.ts';

const SELF = { sft_confidences: 'self', sft_steps: 10 } as const;
const config = configWith({ ...SELF, num_candidates: 2, confidences_sum_to_less_than_1: false });
const said = (...answers: string[]): string => pairsText(...answers.map((answer) => [answer, 0.5] as const));
const textOf = (pieces: readonly WeightedText[]): string => pieces.map(({ text }) => text).join('');
const taught = (pieces: readonly WeightedText[]): string[] =>
  pieces.flatMap(({ text, weight }) => (weight > 0 ? text : []));

/** Every sample names the right answer, half of them second, and a wrong one of its own. */
const row = { answers: ['Croup'] };
const group = groupOf(
  row,
  indices(8).map((i) => (i % 2 ? said(`Wrong ${i}`, 'Croup') : said('Croup', `Wrong ${i}`))),
);
const groups = indices(30).map(() => group);
const targets = groups.map(() => said('Croup', 'Filler'));

describe('the fit on position and share', () => {
  it('recovers the chances that made its outcomes', () => {
    const coefficient = fc.double({ min: -2, max: 2, noNaN: true });
    const recovers = fc.property(coefficient, coefficient, coefficient, (base, forPosition, forShare) => {
      const chance = (position: number, share: number): number =>
        1 / (1 + Math.exp(-base - forPosition * Math.log(position + 1) - forShare * Math.log(share)));
      const outcomes = indices(12).map((i): Outcome => {
        const [position, share] = [i % 3, 2 ** -(i % 4)];
        return [position, share, 1e4 * chance(position, share), 1e4];
      });
      const fitted = fitChance(outcomes);
      for (const [position, share] of outcomes) expect(fitted(position, share)).toBeCloseTo(chance(position, share), 2);
    });
    fc.assert(recovers, { seed: 1, numRuns: 10 });
  });

  it('scores held-out samples well only where their agreement tells right from wrong', () => {
    const { metrics } = evaluateGroups(config, groups);
    expect(metrics.rank_constant_brier).toBe(0.25);
    expect(metrics.sample_share_brier).toBeLessThan(0.01);
    const unknowing = indices(30).map((i) =>
      groupOf({ answers: [i % 2 ? 'Flu' : 'Cold'] }, [said('Flu', 'Cold'), said('Flu', 'Cold')]),
    );
    expect(evaluateGroups(config, unknowing).metrics.sample_share_brier).toBeCloseTo(0.25);
    expect(evaluateGroups(config, [groupOf(row, [said('Flu', 'Cold')])]).metrics).not.toHaveProperty(
      'sample_share_brier',
    );
  });
});

/** What each bet follows, and its chance of 1.0. */
function betsIn({ samples }: Lesson): [string, number][] {
  const on = (level: string) => samples.filter((pieces) => pieces.at(-2)!.text === level && pieces.at(-1)!.text === '');
  return on(' 1.0').map((pieces, i) => {
    const [right, wrong] = [pieces, on(' 0.0')[i]].map((each) => each.at(-2)!.weight);
    return [textOf(pieces.slice(0, -2)), right / (right + wrong)];
  });
}

describe('betting on its own samples', () => {
  const { lessons, tallies } = selfTeaching(config).teach(groups, targets, []);

  it("follows each answer's share, and not its position", () => {
    const chances = betsIn(lessons[0]).map(([, chance]) => chance);
    expect(chances).toEqual(
      indices(8).flatMap((i) => (i % 2 ? [0, 1] : [1, 0]).map((each) => expect.closeTo(each, 1))),
    );
  });

  it('goes half of the way towards the truth, which no earlier confidence gives away', () => {
    const even: Tallies = [0, 1].map((position) => [position, 1, 5000, 10_000]);
    const sure = (answers: string[]) => groupOf({ answers }, [said('Flu', 'Cold'), said('Flu', 'Cold')]);
    const [flu, cold] = selfTeaching(config)
      .teach([sure(['Flu']), sure(['Cold'])], targets, even)
      .lessons.map(betsIn);
    const [first, second] = flu.map(([before]) => before);
    expect(second).toBe(said('Flu', 'Cold').replace(/0\.5<\/confidence2>$/, ''));
    expect([flu.slice(0, 2), cold.slice(0, 2)]).toEqual([
      [
        [first, expect.closeTo(0.75)],
        [second, expect.closeTo(0.25)],
      ],
      [
        [first, expect.closeTo(0.25)],
        [second, expect.closeTo(0.75)],
      ],
    ]);
  });

  it("teaches the target's tags and every right answer, but no wrong one and not the target's confidences", () => {
    expect(taught(lessons[0].target).join('')).toBe(pairsText(['Croup', ''], ['', '']));
    expect(new Set(lessons[0].samples.flatMap(taught))).toEqual(new Set(['Croup', ' 0.0', ' 1.0']));
  });

  it('credits a repeated answer where it first stands, and bets nothing on a blank', () => {
    const odd = groupOf(row, [pairsText(['Croup', 0], ['Croup', 1]), said('Croup', ' ')]);
    const [lesson] = selfTeaching(config).teach([odd], targets, tallies).lessons;
    const [first, repeat, , blank] = betsIn(lesson).map(([, chance]) => chance);
    expect([first > 0.5, repeat < 0.5, blank]).toEqual([true, true, 0]);
    expect(lesson.samples[0].map(({ weight }) => weight > 0).indexOf(true)).toBe(1);
  });

  it('gives a row the same weight, however many samples it has', () => {
    const [few, many] = [2, 20].map((count) => {
      const same = groupOf(row, Array(count).fill(said('Croup', 'Cold')));
      return selfTeaching(config).teach([same], targets, tallies).lessons[0];
    });
    const weightOf = ({ samples }: Lesson): number => sum(samples.flat().map(({ weight }) => weight));
    expect([few, many].map((lesson) => betsIn(lesson).length)).toEqual([2 * 2, 2 * MOST_SELF_TAUGHT]);
    expect(weightOf(many)).toBeCloseTo(weightOf(few));
  });

  it('teaches the whole target while no sample is valid', () => {
    const {
      lessons: [lesson],
    } = selfTeaching(config).teach([groupOf(row, ['Croup', ''])], targets, []);
    expect([taught(lesson.target).join(''), lesson.samples]).toEqual([targets[0], []]);
  });
});

describe('distilling', () => {
  /** It bets on Croup at 0.9 and on anything else at 0.6, and gives half its mass to text that is no level. */
  const teacher: Teacher = (questions) =>
    Promise.resolve(
      questions.map(({ before, next }) => {
        const chance = before.at(-2)!.includes('Croup') ? 0.9 : 0.6;
        return next.map((level) => Math.log(({ ' 1.0': chance, ' 0.0': 1 - chance }[level] ?? 0) / 2));
      }),
    );

  it("teaches the mean of the teacher's confidence in each answer", async () => {
    const [{ samples }] = await selfTeaching(config).distil([group], targets, teacher);
    expect(samples.map(taught)).toEqual(
      indices(8).map((i) => (i % 2 ? [' 0.6', 'Croup', ' 0.9'] : ['Croup', ' 0.9', ' 0.6'])),
    );
    expect(textOf(samples[0])).toBe(pairsText(['Croup', ' 0.9'], ['Wrong 0', ' 0.6']));
  });

  it('keeps within the sum rule where it holds', async () => {
    const ruled = { ...config, confidences_sum_to_less_than_1: null };
    const [{ samples }] = await selfTeaching(ruled).distil([group], targets, teacher);
    expect(sum(taught(samples[0]).slice(1).map(Number))).toBe(1);
    expect(readCompletion(ruled, textOf(samples[0]), row).meetsConstraint).toBe(true);
  });

  it('leaves reasoning as it was written, tags and all, and takes a single answer', async () => {
    const single = configWith({ ...SELF, format_pattern: 'tac', num_candidates: 1 });
    const reply = (level: string): string =>
      `<think> <confidence> 0.3 </confidence> </think><answer> Croup </answer><confidence> ${level} </confidence>`;
    const [{ samples }] = await selfTeaching(single).distil([groupOf(row, [reply('.25')])], [reply('0')], teacher);
    expect(samples.map(textOf)).toEqual([reply('0.9')]);
  });
});

describe('self-teaching', () => {
  it('takes half of the warm-up, unless it is told, and never more than all', () => {
    const given = [
      {},
      { sft_self_steps: 3 },
      { sft_self_steps: 99 },
      { sft_steps: 0 },
      { sft_confidences: 'descending' },
    ] as const;
    expect(given.map((values) => selfSteps({ ...config, ...values }))).toEqual([5, 3, 10, 0, 0]);
    expect(taskFor(config).selfTeaching).toMatchObject({ steps: 5, distillingSteps: 2 });
  });

  it('distils for a quarter of its steps, or up to half of a few', () => {
    const steps = [0, 1, 2, 30, 60, 200].map((count) => ({ ...config, sft_steps: count, sft_self_steps: count }));
    expect(steps.map(distillingSteps)).toEqual([0, 0, 1, 15, 20, 50]);
  });

  it('is refused where there are no confidences, or too many samples', () => {
    expect(() => configWith({ ...SELF, sft_batch_size: 10_000 })).toThrow('That is 80000, and at most 65536');
    const bare = configWith({ ...SELF, format_pattern: 'multi_answer_rlvr', reward_funcs: ['accuracy'] });
    expect(() => checkSetUp(bare)).toThrow('format_pattern multi_answer_rlvr has no confidences to teach');
  });
});
