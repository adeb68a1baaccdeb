import { describe, expect, it } from 'vitest';
import { hashKey, Random } from '../../base/random.ts';
import { DEVICES, testGpu } from '../../gpu/testing.ts';
import type { Completion, PolicyOptions, RolloutRequest, Sampling } from '../policy.ts';
import { characterTokenizer, toyModel } from '../testing/toy-model.ts';
import type { GrammarPart } from '../types.ts';
import { Engine } from './engine.ts';
import { allowedAlong, compileGrammar } from './grammar.ts';

const model = toyModel();
const { vocabSize } = model.architecture;
const workload = { sequenceLength: 150, rollouts: 512, trainingTokens: 1000 };
const random = new Random(3);
const draw = (length: number) => Array.from({ length }, () => random.integer(vocabSize));
const system = draw(9);
const prompts = [[...system, ...draw(6)], [...system, ...draw(11)], system, system.slice(0, 4), draw(1)];
const requests = prompts.flatMap((promptIds, group) => [0, 1, 2].map((i) => ({ promptIds, key: hashKey(group, i) })));

const labels = [' flu', ' flu B', ' fever', ' gout'];
const parts: GrammarPart[] = [
  { kind: 'literal', text: '<t>' },
  { kind: 'free', maxTokens: 5 },
  ...[1, 2, 3, 4].flatMap((i): GrammarPart[] => [
    { kind: 'literal', text: `<answer${i}>` },
    { kind: 'choice', options: labels, distinct: true },
    { kind: 'literal', text: '<c>' },
    { kind: 'choice', options: ['0.1', '0.5', '1.0'] },
  ]),
  { kind: 'literal', text: '<end>' },
];
const grammar = compileGrammar(parts, characterTokenizer, vocabSize);
const guided = { temperature: 0.7, maxTokens: 130, stopIds: [0, 1], grammar };

describe.each(DEVICES)('sampling with the kernels for %s', (device) => {
  async function withPolicy<T>(options: Partial<PolicyOptions>, use: (policy: Engine) => Promise<T>) {
    const policy = await Engine.create(await testGpu(device), model, { seed: 1, workload, ...options });
    return use(policy).finally(() => policy.dispose());
  }

  async function expectRatioOfOne(
    policy: Engine,
    asked: RolloutRequest[],
    completions: Completion[],
    sampling: Sampling,
  ) {
    const sequences = completions.map(({ completionIds }, i) => ({
      promptIds: asked[i].promptIds,
      completionIds,
      allowed: sampling.grammar && allowedAlong(sampling.grammar, completionIds),
    }));
    const scores = await policy.logprobs(sequences, sampling.temperature);
    completions.forEach(({ logprobs, meanEntropy }, i) => {
      logprobs.forEach((logprob, token) => expect(logprob).toBeCloseTo(scores[i].logprobs[token], 4));
      const free = sequences[i].allowed?.filter(({ size }) => size > 1).length ?? logprobs.length;
      expect(meanEntropy).toBeCloseTo(scores[i].entropies.reduce((a, b) => a + b) / free, 4);
    });
  }

  it('reports the log-probabilities that training sees, at temperature 0.7 and under cut-offs', () =>
    withPolicy({}, async (policy) => {
      const sampling = { temperature: 0.7, topK: 20, repetitionPenalty: 1.3, maxTokens: 37, stopIds: [] };
      await expectRatioOfOne(policy, requests, await policy.rollOut(requests, sampling), sampling);
    }));

  it('stops at any of the stop ids, and marks the rest as truncated', () =>
    withPolicy({}, async (policy) => {
      const stopIds = [3, 14, 15, 92, 65];
      const many = Array.from({ length: 60 }, (_, key) => ({ promptIds: system, key }));
      const completions = await policy.rollOut(many, { temperature: 2, maxTokens: 19, stopIds });
      for (const { completionIds, truncated } of completions) {
        expect(completionIds.findIndex((id) => stopIds.includes(id))).toBe(truncated ? -1 : completionIds.length - 1);
        if (truncated) expect(completionIds).toHaveLength(19);
      }
      expect(completions.some(({ truncated }) => truncated)).toBe(true);
      expect(new Set(completions.filter((c) => !c.truncated).map((c) => c.completionIds.at(-1)))).toEqual(
        new Set(stopIds),
      );
    }));

  it('never repeats a token under an overwhelming penalty, across bursts and retirements', () =>
    withPolicy({}, async (policy) => {
      const sampling = { temperature: 0, repetitionPenalty: 1e6, maxTokens: 18, stopIds: [5, 6, 7] };
      (await policy.rollOut(requests, sampling)).forEach(({ completionIds }, i) => {
        const seen = new Set(requests[i].promptIds);
        expect(new Set([...seen, ...completionIds]).size).toBe(seen.size + completionIds.length);
      });
    }));

  it('follows a grammar, using each label once, with the same distribution in training', () =>
    withPolicy({}, async (policy) => {
      const completions = await policy.rollOut(requests, guided);
      const orders = completions.map(({ completionIds, truncated }) => {
        const text = characterTokenizer.decode(completionIds);
        expect(truncated).toBe(false);
        expect(text).toMatch(/^<t>[^< ][^<]{0,4}(<answer\d> [a-zB ]+<c>(0\.1|0\.5|1\.0)){4}<end>$/);
        const answers = [...text.matchAll(/<answer\d>([^<]+)/g)].map((match) => match[1]);
        expect(answers.toSorted()).toEqual(labels.toSorted());
        return answers.join();
      });
      expect(new Set(orders).size).toBeGreaterThan(2);
      await expectRatioOfOne(policy, requests, completions, guided);
    }));

  it.each([
    ['free', { temperature: 1, maxTokens: 130, stopIds: [] }],
    ['guided', guided],
  ])('draws the same %s rollouts whatever the size of a wave, even when the pool runs out', async (_, sampling) => {
    const few = requests.slice(0, 7);
    const idsWith = (sizes: PolicyOptions['sizes']) =>
      withPolicy({ sizes }, async (policy) => (await policy.rollOut(few, sampling)).map((c) => c.completionIds));
    // More rollouts are admitted than 300 slots hold at their full length.
    expect(await idsWith({ wave: 5, slots: 300, headRows: 2, rows: 13 })).toEqual(await idsWith({}));
  });

  it('prefills only what a later turn adds, unless the pool or the weights have changed since', () =>
    withPolicy({}, async (policy) => {
      const gpu = await testGpu(device);
      const sampling = { temperature: 1, maxTokens: 12, stopIds: [] };
      async function secondTurn(between: () => Promise<unknown>) {
        const asked = (await policy.rollOut(requests, sampling)).map(({ completionIds }, i) => ({
          promptIds: [...requests[i].promptIds, ...completionIds, 7, 8],
          key: i,
          maxTokens: 1 + (i % 3),
        }));
        await between();
        let rows = 0;
        gpu.watch({
          dispatched: ({ operation }, job) => (rows += operation === 'gatherRows' ? job.parameters.rows : 0),
        });
        const completions = await policy.rollOut(asked, { ...sampling, continues: true });
        gpu.watch(undefined);
        expect(completions.map(({ completionIds }) => completionIds.length)).toEqual(asked.map((a) => a.maxTokens));
        await expectRatioOfOne(policy, asked, completions, sampling);
        return rows;
      }
      // Each has two tokens to prefill, and a row in each of three passes.
      expect(await secondTurn(async () => undefined)).toBe(5 * requests.length);
      const settings = { learningRate: 0.1, beta1: 0.9, beta2: 0.99, epsilon: 1e-8, weightDecay: 1, maxGradNorm: 0 };
      const scoring = () => policy.logprobs([{ promptIds: system, completionIds: [1] }]);
      for (const between of [scoring, () => policy.optimizer.step(settings)]) {
        expect(await secondTurn(between)).toBeGreaterThan(12 * requests.length);
      }
    }));

  it('draws pairs of tokens as often as their log-probabilities say', () =>
    withPolicy({}, async (policy) => {
      const draws = 8000;
      const asked = Array.from({ length: draws }, (_, i) => ({ promptIds: system, key: hashKey(11, i) }));
      const cells = new Map<string, { observed: number; expected: number }>();
      for (const { completionIds, logprobs } of await policy.rollOut(asked, {
        temperature: 0.4,
        maxTokens: 2,
        stopIds: [],
      })) {
        const cell = cells.get(completionIds.join()) ?? {
          observed: 0,
          expected: draws * Math.exp(logprobs[0] + logprobs[1]),
        };
        cells.set(completionIds.join(), { ...cell, observed: cell.observed + 1 });
      }
      const common = [...cells.values()].filter(({ expected }) => expected >= 15);
      const rest = common.reduce(
        (left, cell) => ({ observed: left.observed - cell.observed, expected: left.expected - cell.expected }),
        { observed: draws, expected: draws },
      );
      const chiSquare = [...common, rest].reduce((total, c) => total + (c.observed - c.expected) ** 2 / c.expected, 0);
      expect(common.length).toBeGreaterThan(30);
      // Four standard deviations above the statistic's mean.
      expect(chiSquare).toBeLessThan(common.length + 4 * Math.sqrt(2 * common.length));
    }));
});
