import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { indices } from '../../base/lists.ts';
import { sum } from '../../base/statistics.ts';
import { taskFor } from '../../methods/registry.ts';
import type { Tallies, WeightedText } from '../task.ts';
import { MOST_SELF_TAUGHT, selfSteps } from './config.ts';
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

describe('self-teaching', () => {
  const { lessons, tallies } = selfTeaching(config).teach(groups, targets, []);

  it("teaches its samples' right answers, and confidences that follow each answer's share and not its position", () => {
    expect(lessons[0].samples.map(taught)).toEqual(
      indices(8).map((i) => (i % 2 ? [' 0.0', 'Croup', ' 1.0'] : ['Croup', ' 1.0', ' 0.0'])),
    );
    expect(textOf(lessons[0].samples[0])).toBe(pairsText(['Croup', ' 1.0'], ['Wrong 0', ' 0.0']));
  });

  it("goes on teaching the target's tags and right answers, but not its confidences or what fills it up", () => {
    expect(taught(lessons[0].target).join('')).toBe(pairsText(['Croup', ''], ['', '']));
  });

  it('moves a confidence only part of the way towards the truth', () => {
    const even: Tallies = [0, 1].map((position) => [position, 1, 5000, 10_000]);
    const sure = (answers: string[]) => groupOf({ answers }, [said('Flu', 'Cold'), said('Flu', 'Cold')]);
    const { lessons } = selfTeaching(config).teach([sure(['Flu']), sure(['Cold'])], targets, even);
    expect(lessons.map(({ samples }) => taught(samples[0]))).toEqual([
      ['Flu', ' 0.7', ' 0.3'],
      [' 0.3', 'Cold', ' 0.7'],
    ]);
  });

  it('gives a row the same weight, however many samples it has', () => {
    const [few, many] = [2, 20].map((count) => {
      const same = groupOf(row, Array(count).fill(said('Croup', 'Cold')));
      return selfTeaching(config).teach([same], targets, tallies).lessons[0].samples;
    });
    const weightOf = (samples: typeof few): number => sum(samples.flat().map(({ weight }) => weight));
    expect([few.length, many.length]).toEqual([2, MOST_SELF_TAUGHT]);
    expect(weightOf(many)).toBeCloseTo(weightOf(few));
  });

  it('keeps within the sum rule where it holds', () => {
    const ruled = { ...config, confidences_sum_to_less_than_1: null };
    const likely: Tallies = [0, 1].map((position) => [position, 1, 800, 1000]);
    const [{ samples }] = selfTeaching(ruled).teach([groupOf(row, [said('Croup', 'Cold')])], targets, likely).lessons;
    expect(taught(samples[0])).toEqual(['Croup', ' 0.7', ' 0.3']);
    expect(readCompletion(ruled, textOf(samples[0]), row).meetsConstraint).toBe(true);
  });

  it('leaves reasoning as it was written, tags and all, and takes a single answer', () => {
    const single = configWith({ ...SELF, format_pattern: 'tac', num_candidates: 1 });
    const reply = (level: string): string =>
      `<think> <confidence> 0.3 </confidence> </think><answer> Croup </answer><confidence> ${level} </confidence>`;
    const [{ samples }] = selfTeaching(single).teach([groupOf(row, [reply('.25')])], [reply('0')], tallies).lessons;
    expect(samples.map(textOf)).toEqual([reply('1.0')]);
  });

  it('teaches the whole target while no sample is valid', () => {
    const {
      lessons: [lesson],
    } = selfTeaching(config).teach([groupOf(row, ['Croup', ''])], targets, []);
    expect(lesson).toEqual({ target: [{ text: targets[0], weight: 1 }], samples: [] });
  });

  it('takes half of the warm-up, unless it is told, and never more than all', () => {
    const given = [
      {},
      { sft_self_steps: 3 },
      { sft_self_steps: 99 },
      { sft_steps: 0 },
      { sft_confidences: 'descending' },
    ] as const;
    expect(given.map((values) => selfSteps({ ...config, ...values }))).toEqual([5, 3, 10, 0, 0]);
    expect(taskFor(config).selfTeaching?.steps).toBe(5);
  });

  it('is refused where there are no confidences, or too many samples', () => {
    expect(() => configWith({ ...SELF, sft_batch_size: 10_000 })).toThrow('That is 80000, and at most 65536');
    const bare = configWith({ ...SELF, format_pattern: 'multi_answer_rlvr', reward_funcs: ['accuracy'] });
    expect(() => checkSetUp(bare)).toThrow('format_pattern multi_answer_rlvr has no confidences to teach');
  });
});
