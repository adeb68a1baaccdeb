import { describe, expect, onTestFinished, test } from 'vitest';
import { testGpu } from '../gpu/testing.ts';
import { DEVICE_BYTES } from '../gpu/webgpu.ts';
import { allowedAlong, compileGrammar } from './engine/grammar.ts';
import { checkGeneratorFits, TextGenerator, type GeneratorOptions } from './generator.ts';
import { largestDifference } from './testing/comparison.ts';
import { sequenceOf, testPolicy, type Scored, type WeightedSequence } from './testing/engine-scores.ts';
import { fixtureJson, fixtureModel, SMALL_MODELS } from './testing/folders.ts';
import type { GrammarPart, LoadedModel } from './types.ts';

interface Scores extends Record<'full' | 'lora', Omit<Scored, 'gradients'>> {
  readonly temperature: number;
  readonly sequences: readonly WeightedSequence[];
}

const SEQUENCE_LENGTH = 80;
const REQUESTS = [
  [5, 9, 14, 3],
  [5, 9, 14, 3],
  [5, 9, 20],
].map((promptIds, key) => ({ promptIds, key }));
const GRAMMAR: readonly GrammarPart[] = [
  { kind: 'literal', text: '<a>' },
  { kind: 'choice', options: [' one', ' two', ' three'], distinct: true },
  { kind: 'literal', text: ' </a><b>' },
  { kind: 'free', maxTokens: 5 },
  { kind: 'literal', text: ' </b>' },
];

async function fixture(name = 'llama'): Promise<Record<'plain' | 'adapted', LoadedModel>> {
  const { model: base, adapter } = await fixtureModel(name);
  return { plain: { name, base }, adapted: { name, base, adapter } };
}

async function generatorOf(model: LoadedModel, options: Partial<GeneratorOptions> = {}): Promise<TextGenerator> {
  const sizes = { sequenceLength: SEQUENCE_LENGTH, rollouts: 4 };
  const generator = await TextGenerator.create(await testGpu(), model, { ...sizes, ...options });
  onTestFinished(() => generator.dispose());
  return generator;
}

async function errorAgainst(generator: TextGenerator, name: string, mode: 'full' | 'lora'): Promise<number> {
  const { sequences, temperature, ...expected } = fixtureJson<Scores>(`${name}/scores.json`);
  const scores = await generator.logprobs(sequences.map(sequenceOf), { temperature });
  return largestDifference(
    scores.map(({ logprobs }) => logprobs),
    expected[mode].logprobs,
  );
}

test.for(SMALL_MODELS)(
  '%s has the log-probabilities of PyTorch, with and without an adapter',
  async (name, { annotate }) => {
    const { plain, adapted } = await fixture(name);
    const errors = [
      await errorAgainst(await generatorOf(plain), name, 'full'),
      await errorAgainst(await generatorOf(adapted), name, 'lora'),
    ];
    await annotate(errors.map((error) => error.toExponential(1)).join(', '));
    expect(Math.max(...errors)).toBeLessThan(1e-4);
  },
);

describe('decoding', () => {
  test('at temperature 0, takes the token that scores highest among all', async () => {
    const { adapted } = await fixture();
    const generator = await generatorOf(adapted);
    const [{ promptIds }] = REQUESTS;
    const [first, second] = await generator.generate(REQUESTS, { temperature: 0, maxTokens: 10 });
    expect(second.completionIds).toEqual(first.completionIds);
    expect(first.completionIds.length).toBeGreaterThan(8);
    for (const [position, id] of first.completionIds.entries()) {
      const before = [...promptIds, ...first.completionIds.slice(0, position)];
      const every = Array.from({ length: adapted.base.architecture.vocabSize }, (_, next) => ({
        promptIds: before,
        completionIds: [next],
      }));
      const scores = (await generator.logprobs(every)).map(({ logprobs }) => logprobs[0]);
      expect(id).toBe(scores.indexOf(Math.max(...scores)));
      expect(first.logprobs[position]).toBeCloseTo(scores[id], 4);
    }
  });

  test.for([undefined, GRAMMAR])('streams each token as it is drawn, and draws the same (case %#)', async (grammar) => {
    const generator = await generatorOf((await fixture()).adapted);
    const options = { temperature: 0.9, maxTokens: 40, grammar };
    const whole = await generator.generate(REQUESTS, options);
    const pieces = REQUESTS.map((): (readonly number[])[] => []);
    const streamed = await generator.generate(REQUESTS, { ...options, onTokens: (row, ids) => pieces[row].push(ids) });

    const ids = whole.map(({ completionIds }) => completionIds);
    expect(new Set(ids.map(String)).size).toBe(3);
    expect(streamed.map(({ completionIds }) => completionIds)).toEqual(ids);
    expect(pieces.map((row) => row.flat())).toEqual(ids);
    expect(
      largestDifference(
        streamed.map(({ logprobs }) => logprobs),
        whole.map(({ logprobs }) => logprobs),
      ),
    ).toBeLessThan(1e-4);
    // Forced tokens come in bulk, the first of them before any is drawn.
    const drawn = whole.map(({ logprobs }) => logprobs.filter((logprob) => logprob !== 0).length);
    expect(pieces.map(({ length }) => length)).toEqual(drawn.map((count) => count + (grammar ? 1 : 0)));
    if (grammar) for (const { text } of whole) expect(text).toMatch(/^<a> (one|two|three) <\/a><b>[^<]+ <\/b>$/);
  });

  test('draws what the training engine draws, and scores it alike', async () => {
    const { adapted } = await fixture();
    const { tokenizer, architecture } = adapted.base;
    const generator = await generatorOf(adapted);
    const policy = await testPolicy(await testGpu(), adapted.base, adapted.adapter, SEQUENCE_LENGTH);
    const grammar = compileGrammar(GRAMMAR, tokenizer, architecture.vocabSize);
    const settings = { temperature: 0.7, maxTokens: 40 };
    const trained = await policy.rollOut(REQUESTS, { ...settings, grammar, stopIds: tokenizer.stopIds });
    const frozen = await generator.generate(REQUESTS, { ...settings, grammar: GRAMMAR });
    expect(frozen.map(({ completionIds }) => completionIds)).toEqual(trained.map(({ completionIds }) => completionIds));

    const [{ completionIds, logprobs }] = trained;
    const sequence = { ...REQUESTS[0], completionIds, allowed: allowedAlong(grammar, completionIds) };
    const [scores] = await generator.logprobs([sequence], settings);
    expect(largestDifference([scores.logprobs], [logprobs])).toBeLessThan(1e-4);
  });

  test('goes on from given ids as if it had drawn them', async () => {
    const generator = await generatorOf((await fixture()).adapted);
    const [{ promptIds, key }] = REQUESTS;
    const [{ completionIds }] = await generator.generate([{ promptIds, key }], { temperature: 1, maxTokens: 12 });
    const halfway = { promptIds: [...promptIds, ...completionIds.slice(0, 5)], key };
    const [rest] = await generator.generate([halfway], { temperature: 1, maxTokens: 7 });
    expect(rest.completionIds).toHaveLength(7);
    expect(rest.completionIds).toEqual(completionIds.slice(5));
  });

  test('stops when cancelled, and the call that waited behind it is unharmed', async () => {
    const generator = await generatorOf((await fixture()).adapted);
    const options = { temperature: 1, maxTokens: 20 };
    const expected = await generator.generate(REQUESTS, options);
    const controller = new AbortController();
    let heard = 0;
    const onTokens = (): void => void (++heard === 6 && controller.abort(new Error('Enough')));
    const cancelled = generator.generate(REQUESTS, { ...options, signal: controller.signal, onTokens });
    const waiting = generator.generate(REQUESTS, options);
    await expect(cancelled).rejects.toThrow('Enough');
    expect(heard).toBe(6);
    expect(await waiting).toEqual(expected);
  });

  test('refuses a prompt and completion that do not fit', async () => {
    const generator = await generatorOf((await fixture()).plain);
    await expect(generator.generate(REQUESTS, { temperature: 1, maxTokens: 77 })).rejects.toThrow(
      'llama: a prompt of 4 tokens and a completion of 77 do not fit in 80 positions',
    );
  });
});

describe('memory', () => {
  test('16-bit weights take 2 bytes each, and the plan counts all that is allocated', async () => {
    const gpu = await testGpu();
    const { plain } = await fixture();
    const { weights } = plain.base;
    const matrices = [...weights.tensors.values()].filter(({ shape }) => shape.length === 2);
    expect(new Set(matrices.map(({ dtype }) => dtype))).toEqual(new Set(['bf16']));
    const elements = matrices.reduce((count, { shape }) => count + shape[0] * shape[1], 0);

    const before = gpu.allocatedBytes;
    const first = await generatorOf(plain);
    const alone = gpu.allocatedBytes - before;
    await generatorOf(plain, { beside: [first] });
    const weightBytes = 2 * alone - (gpu.allocatedBytes - before);
    // Vectors are f32, and sizes are padded.
    expect(weightBytes / elements).toBeGreaterThanOrEqual(2);
    expect(weightBytes / elements).toBeLessThan(2.2);
    expect(alone / (first.plan.bytes - DEVICE_BYTES)).toBeCloseTo(1, 1);
  });

  test('an adapter shares its base, outlasts it, and frees it last', async () => {
    const gpu = await testGpu();
    const before = gpu.allocatedBytes;
    const { plain, adapted } = await fixture();
    const base = await generatorOf(plain);
    const borrower = await generatorOf(adapted, { beside: [base] });
    const errors = await Promise.all([errorAgainst(base, 'llama', 'full'), errorAgainst(borrower, 'llama', 'lora')]);
    base.dispose();
    expect(Math.max(...errors, await errorAgainst(borrower, 'llama', 'lora'))).toBeLessThan(1e-4);
    borrower.dispose();
    expect(gpu.allocatedBytes).toBe(before);
  });

  test('a load that is cancelled leaves nothing on the GPU', async () => {
    const gpu = await testGpu();
    const before = gpu.allocatedBytes;
    const controller = new AbortController();
    const options = { signal: controller.signal, onLoadProgress: () => controller.abort(new Error('Enough')) };
    await expect(generatorOf((await fixture()).plain, options)).rejects.toThrow('Enough');
    expect(gpu.allocatedBytes).toBe(before);
  });

  test('a model beyond the budget is refused from its config, with no talk of training', async () => {
    const { architecture } = (await fixture()).plain.base;
    expect(() => checkGeneratorFits(architecture)).not.toThrow();
    expect(() => checkGeneratorFits({ ...architecture, vocabSize: 10 ** 8 })).toThrow(
      /^This model needs at least .* for weights, .* shorten the prompt or the completion, or pick a smaller model/,
    );
  });
});
