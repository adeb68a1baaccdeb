import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Random } from '../../base/random.ts';
import { mean, sum } from '../../base/statistics.ts';
import { AGE_GROUPS, CONDITIONS, FINDINGS, posteriorOf } from './clinic-model.ts';
import { clinicCase, type ClinicCase } from './clinic.ts';
import { generatedSplits } from './generated.ts';

const SPLITS = ['train', 'held-out'] as const;
const cases = {
  train: Array.from({ length: 12_000 }, (_, index) => clinicCase('train', index)),
  'held-out': Array.from({ length: 12_000 }, (_, index) => clinicCase('held-out', index)),
};

function findingsText({ problem }: ClinicCase): string {
  return problem.split(' has ')[1];
}

/** How many standard errors the count of true events lies from what their probabilities predict. */
function surprise(events: readonly { probability: number; happened: boolean }[]): number {
  const excess = sum(events.map(({ probability, happened }) => Number(happened) - probability));
  return Math.abs(excess) / Math.sqrt(sum(events.map(({ probability }) => probability * (1 - probability))));
}

describe('the clinic', () => {
  it('serves the same case for an index, whatever else is asked for', async () => {
    const { train, heldOut } = generatedSplits('starter', 50);
    expect([train.size, heldOut.size]).toEqual([4096, 50]);
    expect(await train.rows([7, 3, 7])).toEqual([cases.train[7], cases.train[3], cases.train[7]]);
    expect(await heldOut.rows([49])).toEqual([cases['held-out'][49]]);
  });

  it('writes one plain sentence, from which alone the posterior follows', () => {
    fc.assert(
      fc.property(fc.constantFrom(...SPLITS), fc.nat(), (split, index) => {
        const { problem, answers, posterior } = clinicCase(split, index);
        expect(problem).toMatch(/^An? [a-z ]+ has ([a-z ]+, ){0,3}[a-z ]+ and [a-z ]+\.$/);
        const ageGroup = AGE_GROUPS.findIndex((words) => problem.startsWith(words));
        const findings = FINDINGS.filter((finding) => problem.includes(finding));
        expect(posterior).toEqual(posteriorOf({ ageGroup, findings }));
        expect(sum(Object.values(posterior))).toBeCloseTo(1, 12);
        expect(answers).toHaveLength(1);
        expect(posterior[answers[0]]).toBeGreaterThan(0);
      }),
      { seed: 1 },
    );
  });

  it('never trains on a held-out set of findings', () => {
    const trained = new Set(cases.train.map(findingsText));
    const heldOut = new Set(cases['held-out'].map(findingsText));
    expect(heldOut.size).toBeGreaterThan(500);
    expect([...heldOut].filter((text) => trained.has(text))).toEqual([]);
  });

  it.each(SPLITS)('has a calibrated posterior on %s cases, by level and by condition', (split) => {
    const events = cases[split].flatMap(({ posterior, answers }) =>
      Object.entries(posterior).map(([name, probability]) => ({ name, probability, happened: name === answers[0] })),
    );
    for (let bin = 0; bin < 10; bin++) {
      expect(surprise(events.filter(({ probability }) => Math.floor(probability * 10) === bin))).toBeLessThan(4);
    }
    for (const { name } of CONDITIONS) {
      expect(surprise(events.filter((event) => event.name === name))).toBeLessThan(4);
    }
  });

  it('is ambiguous enough for three answers to beat one', () => {
    const ranked = cases['held-out'].map(({ posterior }) => Object.values(posterior).sort((a, b) => b - a));
    expect(mean(ranked.map(([best]) => best))).toBeLessThan(0.75);
    expect(mean(ranked.map((chances) => sum(chances.slice(0, 3))))).toBeGreaterThan(0.9);
  });
});

describe('a weighted draw', () => {
  it('draws in proportion, and never a weight of zero', () => {
    const random = new Random(1);
    const draws = Array.from({ length: 4000 }, () => random.weighted([0, 1, 0, 3, 0]));
    expect(new Set(draws)).toEqual(new Set([1, 3]));
    expect(surprise(draws.map((draw) => ({ probability: 0.75, happened: draw === 3 })))).toBeLessThan(4);
  });
});
