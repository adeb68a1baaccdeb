import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { indices } from '../../base/lists.ts';
import { Random } from '../../base/random.ts';
import { sum } from '../../base/statistics.ts';
import { maskOf, NOTHING, slotsIn, stateVectors } from './cases.ts';
import { resolveConfig, updatesPerPass } from './config.ts';
import { defaultCurriculum, drawMask, phaseAt } from './curriculum.ts';
import { drawn, likeliest, policyOf } from './distribution.ts';
import { casesToPredict } from './inputs.ts';
import { Replay } from './replay.ts';
import { nudged } from './supervisor.ts';
import { actionValues, advantagesOf, policyTarget, returnOf, rollOut, terminalReward } from './targets.ts';
import { parameterCount, widthsOf } from './weights.ts';

const DEFAULTS = resolveConfig();
const SEEDED = { seed: 8 };
const close = (values: readonly number[]): unknown[] => values.map((value) => expect.closeTo(value, 5));
const value = fc.double({ min: -1e4, max: 1e4, noNaN: true });

describe('worked examples', () => {
  it.each([
    [
      [3.8, -1.2, -0.45, 4],
      [0.565798, 0.003812, 0.008071, 0.422319],
    ],
    [
      [3.8, -1.2, -0.45, -Infinity],
      [0.97943, 0.006599, 0.013971, 0],
    ],
    [
      [-0.1, -0.1, -5.1, 0],
      [0.332214, 0.332214, 0.002238, 0.333333],
    ],
  ])('the target of %j', (values, target) => {
    expect(policyTarget(values, DEFAULTS)).toEqual(close(target));
  });

  it("STOP's target for each outcome", () => {
    const outcomes = [
      [0.3, 1],
      [0.29, 0],
      [0.29, 1],
      [0.3, 0],
    ];
    const stops = outcomes.map(
      ([probability, label]) => policyTarget([0, terminalReward(probability, label, DEFAULTS)], DEFAULTS)[1],
    );
    expect(stops).toEqual(close([0.422319, 0.333333, 0.326318, 0.017668]));
  });

  it('the return of a new slot, a repeat and STOP', () => {
    const end = rollOut(NOTHING, 1, 4, (_, depth) => (depth === 1 ? 1 : undefined));
    expect(returnOf({ ...end, probability: 0.9 }, NOTHING, 1, [7, 7], DEFAULTS)).toBeCloseTo(-1.2, 12);
  });

  it('the nudge', () => {
    expect(nudged([0.2, 0.2, 0.6], [0, 1], 0, DEFAULTS.llm_bias)).toEqual(close([0.222222, 0.177778, 0.6]));
  });

  it.each([
    [50, [16, 20, 14]],
    [10, [4, 4, 2]],
  ])("the curriculum's phases over %i epochs", (epochs, lengths) => {
    const phases = defaultCurriculum(5);
    expect(
      phases.map((phase) => indices(epochs).filter((epoch) => phaseAt(phases, epoch, epochs) === phase).length),
    ).toEqual(lengths);
  });

  it("VCBench's parameters, and the updates of 240 rows", () => {
    const layout = { names: [...'abcde'], widths: [388, 384, 384, 384, 3], costs: [] };
    expect(Object.values(widthsOf(layout, DEFAULTS)).map(parameterCount)).toEqual([989_190, 444_801]);
    expect([240, 250].map((rows) => updatesPerPass(rows, DEFAULTS))).toEqual([10, 11]);
  });
});

describe('rollouts and targets', () => {
  it('counts a revealed first slot as a repeat, and ends at max_depth', () => {
    expect(rollOut(maskOf([0]), 0, 3, (_, depth) => depth)).toEqual({ first: 0, mask: 7n, depth: 3, repeats: 1 });
  });

  it('charges only for slots revealed after the root, and guards STOP by distinct slots', () => {
    const rollouts = [
      { first: 1, mask: 3n, depth: 1, repeats: 0, probability: 1 },
      { first: 1, mask: 7n, depth: 2, repeats: 0, probability: 0 },
    ];
    const root = { row: 0, mask: 1n, policy: [], probability: 1, rollouts };
    const config = { ...DEFAULTS, slot_costs: true, step_penalty: 0, min_queries: 1 };
    expect(actionValues(root, 1, [100, 1, 2], config)).toEqual([-Infinity, (3 - 3.25) / 2, -Infinity, 4]);
    expect(actionValues(root, 1, [100, 1, 2], { ...config, min_queries: 2 })[3]).toBe(-Infinity);
  });

  it("gives a distribution, in which think-reason-learn's STOP never passes a half and ours follows the values", () => {
    const property = fc.property(fc.array(value, { minLength: 2, maxLength: 9 }), (values) => {
      const [theirs, ours] = [false, true].map((slot_costs) => policyTarget(values, { ...DEFAULTS, slot_costs }));
      expect([sum(theirs), sum(ours)]).toEqual(close([1, 1]));
      expect(theirs.at(-1)).toBeLessThanOrEqual(0.5);
      expect(values[likeliest(ours)]).toBeCloseTo(Math.max(...values), 9);
    });
    fc.assert(property, SEEDED);
  });

  it('puts an action that is ruled out below every other advantage', () => {
    expect(advantagesOf([-4, -Infinity, 2], { ...DEFAULTS, tau_info: 2 })).toEqual([-3, -13, 0]);
  });
});

describe('the policy', () => {
  it('never draws a masked slot', () => {
    const draw = fc.double({ min: 0, max: 1, maxExcluded: true, noNaN: true });
    const property = fc.property(
      fc.array(value, { minLength: 5, maxLength: 5 }),
      fc.subarray(indices(4)),
      draw,
      (logits, revealed, at) => {
        const policy = policyOf(Float32Array.from(logits), maskOf(revealed), { mask_revealed: true });
        expect(sum(policy)).toBeCloseTo(1, 9);
        expect(revealed).not.toContain(drawn(policy, at));
      },
    );
    fc.assert(property, SEEDED);
  });

  it('is uniform where the network gives no numbers, and takes the first of a tie', () => {
    const policy = policyOf(Float32Array.of(NaN, 1, 2, 3), 1n, DEFAULTS);
    expect([policy, likeliest(policy)]).toEqual([[0.25, 0.25, 0.25, 0.25], 0]);
  });
});

it('lays slots end to end, with zeros for the hidden and then the mask bits', () => {
  const cases = casesToPredict({
    slots: [{ name: 'a' }, { name: 'b' }],
    config: DEFAULTS,
    features: [[[1, 2]], [[3]]],
  });
  const vector = (mask_bits: boolean): number[] => [...stateVectors(cases, [{ row: 0, mask: 2n }], { mask_bits })];
  expect([vector(false), vector(true)]).toEqual([
    [0, 0, 3],
    [0, 0, 3, 0, 1],
  ]);
});

it("reveals every count within a phase's clamped range, and no other", () => {
  const random = new Random(1);
  const counts = (min_k: number, max_k: number): number[] =>
    [...new Set(indices(200).map(() => slotsIn(drawMask({ min_k, max_k, frac: 1 }, 4, random)).length))].sort();
  expect([counts(0, 2), counts(3, 9), counts(3, 1), counts(7, 7)]).toEqual([[1, 2], [3, 4], [3], [4]]);
});

it('restores a replay buffer with masks of any width, and draws without replacement', () => {
  const example = fc.record(
    { row: fc.nat(1e6), mask: fc.bigInt(0n, 2n ** 70n - 1n), target: fc.tuple(fc.float({ noNaN: true })) },
    { noNullPrototype: true },
  );
  const property = fc.property(fc.array(example), (examples) => {
    const [first, second] = [new Replay(0, 70, 1), new Replay(0, 70, 1)];
    first.add(examples);
    second.restore(first.toTensor().data);
    expect(second.draw(0, new Random(1))).toEqual(examples);
    expect(new Set(second.draw(3, new Random(1))).size).toBe(Math.min(3, examples.length));
  });
  fc.assert(property, SEEDED);
});
