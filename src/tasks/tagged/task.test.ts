import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { InputError } from '../../base/errors.ts';
import { Random } from '../../base/random.ts';
import { datasetOf, type Row } from '../../data/dataset.ts';
import { PRESETS, type TrainConfig } from '../../methods/registry.ts';
import type { GrammarPart } from '../../model/types.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { scored } from '../../runs/testing.ts';
import type { Group, Metrics, RunPosition, Task } from '../task.ts';
import { FORMAT_PATTERNS, PATTERNS } from './config.ts';
import { checkSetUp, setUpNotices } from './set-up.ts';
import { MOST_LABELS } from './survey.ts';
import { taggedTask } from './task.ts';
import { CHARACTERS, configWith, groupOf, pairsText, scoreText } from './testing.ts';

const rowOf = (...answers: string[]): Row => ({ problem: 'What swims?', answers });
const ROWS = [
  rowOf('Otter', 'Seal', 'Sea lion', 'Mink'),
  rowOf(' the otter ', 'OTTER'),
  rowOf('Eel', '', '</answer1>'),
];
const LABEL_SLOTS = { constrained_decoding: true, answer_slot: 'labels' } as const;

function create(values: Partial<TrainConfig>, rows = ROWS): Promise<Task> {
  const train = datasetOf('rows.jsonl', rows);
  return taggedTask(configWith(values)).prepare!({ train, heldOut: train }, CHARACTERS);
}

async function guidedBy(values: Partial<TrainConfig>): Promise<GrammarPart[] | undefined> {
  return (await create(values)).grammar(CHARACTERS);
}

async function scoresOf(values: Partial<TrainConfig>, groups: readonly Group[], position: RunPosition) {
  return scored({ config: configWith(values), task: await create(values), rewards: {}, hooks: {} }, groups, position);
}

/** Any set-up that can be trained, under a grammar and with a warm-up. */
const setUps = fc
  .record({
    format_pattern: fc.constantFrom(...FORMAT_PATTERNS),
    num_candidates: fc.integer({ min: 1, max: 5 }),
    strict_scoring: fc.boolean(),
    confidences_sum_to_less_than_1: fc.boolean(),
    answer_slot: fc.constantFrom('free', 'labels'),
    think_text: fc.option(fc.constant('Let me see.')),
    analysis_text: fc.option(fc.constant('Unsure.')),
    max_completion_length: fc.integer({ min: 400, max: 500 }),
  })
  .map((values): Partial<TrainConfig> => {
    const count = PATTERNS[values.format_pattern].family === 'multi' ? values.num_candidates : 1;
    return {
      ...values,
      num_candidates: count,
      strict_scoring: values.strict_scoring || count === 1,
      reward_funcs: ['format', 'uniqueness', 'response_constraint'],
      reward_weights: [1, 1, 0],
      constrained_decoding: true,
      sft_steps: 1,
    };
  });

/** The longest text that a grammar allows. */
function longestText(grammar: readonly GrammarPart[]): string {
  const used: string[] = [];
  const pieces = grammar.map((part, index) => {
    if (part.kind === 'literal') return part.text;
    if (part.kind === 'free') return String.fromCharCode(98 + index).repeat(part.maxTokens);
    const [longest] = part.options.filter((option) => !used.includes(option)).sort((a, b) => b.length - a.length);
    if (part.distinct) used.push(longest);
    return longest;
  });
  return pieces.join('');
}

describe('the grammar', () => {
  it('is off unless asked for', async () => {
    expect(await guidedBy({})).toBeUndefined();
  });

  it('offers each label once, in its first spelling', async () => {
    const grammar = await guidedBy({ ...LABEL_SLOTS, num_candidates: 2, max_think_tokens: 5 });
    const label = { kind: 'choice', distinct: true, options: [' Otter', ' Seal', ' Sea lion', ' Mink', ' Eel'] };
    const level = { kind: 'choice', options: ' 0.0| 0.1| 0.2| 0.3| 0.4| 0.5| 0.6| 0.7| 0.8| 0.9| 1.0'.split('|') };
    expect(grammar?.map((part) => (part.kind === 'literal' ? part.text : part))).toEqual([
      '<think>',
      { kind: 'free', maxTokens: 5 },
      ' </think>\n<answer1>',
      label,
      ' </answer1>\n<confidence1>',
      level,
      ' </confidence1>\n<answer2>',
      label,
      ' </answer2>\n<confidence2>',
      level,
      ' </confidence2>',
    ]);
  });

  it('gives valid completions that fit, with the stop token, even at their longest', async () => {
    await fc.assert(
      fc.asyncProperty(setUps, async (values) => {
        const config = configWith(values);
        const completion = longestText((await guidedBy(values)) ?? []);
        expect(completion.length).toBeLessThan(config.max_completion_length);
        if (config.think_text === null) expect(completion.length).toBeGreaterThan(config.max_completion_length - 3);
        expect(scoreText(config, completion, { answers: [] })).toMatchObject({ format: 1, uniqueness: 1 });
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  it('says exactly how long a completion must be allowed to be', async () => {
    const values: Partial<TrainConfig> = { ...LABEL_SLOTS, format_pattern: 'ta', reward_funcs: ['format'] };
    const least = '<think>x </think>\n<answer> Sea lion </answer>'.length + 1;
    await expect(guidedBy({ ...values, max_completion_length: least - 1 })).rejects.toThrow(`can need ${least} tokens`);
    await expect(guidedBy({ ...values, max_completion_length: least })).resolves.toBeDefined();
  });
});

describe('a warm-up target', () => {
  it('is valid, unique, within the sum rule, and made of the pieces of the grammar', async () => {
    await fc.assert(
      fc.asyncProperty(setUps, fc.constantFrom(...ROWS), fc.nat(), async (values, row, seed) => {
        const config = configWith(values);
        const task = await create(values);
        const pieces = task.warmUpTarget(row, new Random(seed));
        expect(scoreText(config, pieces.join(''), row)).toEqual({
          format: 1,
          uniqueness: 1,
          response_constraint: Number(PATTERNS[config.format_pattern].hasConfidence),
        });
        const grammar = task.grammar(CHARACTERS);
        expect(grammar).toHaveLength(pieces.length);
        grammar?.forEach((part, index) => {
          if (part.kind === 'literal') expect(pieces[index]).toBe(part.text);
          if (part.kind === 'choice') expect(part.options).toContain(pieces[index]);
        });
      }),
      { seed: 2, numRuns: 300 },
    );
  });

  it('has the first reference answers, then other labels', async () => {
    const task = await create({ format_pattern: 'multi_answer_rlvr', reward_funcs: ['format'], sft_steps: 1 });
    const answers = (row: Row, seed: number): string[] =>
      task.warmUpTarget(row, new Random(seed)).filter((_, index) => index > 1 && index % 2 === 1);
    expect(answers(ROWS[0], 0)).toEqual([' Otter', ' Seal', ' Sea lion']);
    const filled = Array.from({ length: 40 }, (_, seed) => answers(ROWS[2], seed));
    expect(new Set(filled.map(([first]) => first))).toEqual(new Set([' Eel']));
    expect(new Set(filled.map(([, second]) => second))).toEqual(new Set([' Otter', ' Seal', ' Sea lion', ' Mink']));
  });

  it.each([
    [true, 66],
    [false, 121],
  ])('draws every allowed pair of confidences (sum rule %s)', async (confidences_sum_to_less_than_1, allowed) => {
    const task = await create({ num_candidates: 2, sft_steps: 1, confidences_sum_to_less_than_1 });
    const random = new Random(3);
    const targets = Array.from({ length: 2000 }, () => task.warmUpTarget(ROWS[0], random).join(''));
    expect(new Set(targets).size).toBe(allowed);
  });

  it.each([true, false])('sorts its confidences if asked, and stays valid (sum rule %s)', async (rule) => {
    const values = { sft_steps: 1, confidences_sum_to_less_than_1: rule };
    const [plain, sorted] = [await create(values), await create({ ...values, sft_confidences: 'descending' })];
    const levels = (task, seed: number): number[] =>
      task
        .warmUpTarget(ROWS[0], new Random(seed))
        .join('')
        .match(/\d\.\d/g)
        .map(Number);
    const descends = (list: number[]): boolean => list.every((level, i) => i === 0 || level <= list[i - 1]);
    const seeds = Array.from({ length: 300 }, (_, seed) => seed);
    expect(seeds.every((seed) => descends(levels(plain, seed)))).toBe(false);
    for (const list of seeds.map((seed) => levels(sorted, seed))) {
      expect([list.length, descends(list)]).toEqual([3, true]);
      if (rule) expect(list[0] + list[1] + list[2]).toBeLessThanOrEqual(1);
    }
  });

  it("is the row's own completion, with a notice if that is not valid", async () => {
    const rows = [pairsText(['a', 0], ['b', 0], ['c', 0]), 'Otter'].map((completion) => ({
      ...rowOf('x'),
      completion,
    }));
    const task = await create({ sft_steps: 1 }, rows);
    expect(task.warmUpTarget(rows[1], new Random(0))).toEqual(['Otter']);
    expect(task.notices).toEqual([expect.stringMatching(/^rows.jsonl: .* 1 of 2 .*the first is row 2/)]);
  });
});

describe('scoring a step', () => {
  const good = pairsText(['Mink', 0.5], ['Otter', 0.5], ['Seal', 0]);
  const groups = [groupOf({ answers: ['Otter', 'Seal'] }, [good, 'no'], Math.log(CHARACTERS.size) / 2)];

  it('weights the rewards and logs each', async () => {
    const { scores, metrics } = await scoresOf({ reward_weights: [0.25, 1, 3] }, groups, { step: 0, totalSteps: 1 });
    expect(scores).toEqual([
      [
        { rewards: { format: 1, accuracy: 1, brier: 0.5 }, reward: 2.75 },
        { rewards: { format: 0, accuracy: 0, brier: 0 }, reward: 0 },
      ],
    ]);
    expect(metrics).toMatchObject({
      'rewards/brier_reward/mean': 0.25,
      'rewards/format_reward/std': Math.sqrt(0.5),
      'pass@1': 0,
      'pass@3': 0.5,
      num_correct: 1,
    });
  });

  it('ramps the Brier weight up and the entropy reward down', async () => {
    const values = {
      reward_funcs: ['brier', 'entropy'],
      reward_weights: [9, 1],
      enable_adaptive_brier: true,
      adaptive_brier_ramp_start_step: 10,
      adaptive_brier_weight_start: 1,
      adaptive_brier_weight_end: 3,
      entropy_decay_start_step: 20,
      entropy_decay_final_factor: 0.5,
    };
    const at = async (step: number): Promise<Metrics> => {
      const { scores, metrics } = await scoresOf(values, groups, { step, totalSteps: 30 });
      return { weight: metrics.brier_weight, entropy: scores[0][0].rewards.entropy, reward: scores[0][0].reward };
    };
    expect(await Promise.all([10, 20, 25, 30].map(at))).toEqual([
      { weight: 1, entropy: 0.5, reward: 1 },
      { weight: 2, entropy: 0.5, reward: 1.5 },
      { weight: 2.5, entropy: 0.375, reward: 1.625 },
      { weight: 3, entropy: 0.25, reward: 1.75 },
    ]);
  });

  it('leaves a reward with no value out of the sum', async () => {
    const values = { reward_funcs: ['format', 'entropy'] };
    const { scores } = await scoresOf(values, [groupOf({}, [good], NaN)], { step: 0, totalSteps: 1 });
    expect(scores[0][0].reward).toBe(0.5);
  });
});

describe('a set-up', () => {
  it.each<[Partial<TrainConfig>, string]>([
    [{ ...LABEL_SLOTS, num_candidates: 6 }, 'rows.jsonl: answer_slot: labels needs 6 different answers'],
    [{ sft_steps: 1, num_candidates: 6 }, 'rows.jsonl: the warm-up needs 6 different answers'],
    [{ format_pattern: 'rlcr_single_answer' }, 'num_candidates must be 1, not 3'],
    [{ num_candidates: 1, strict_scoring: false }, 'Set strict_scoring to true'],
    [{ format_pattern: 'multi_answer_rlvr' }, 'has brier, which is always 0 because'],
    [{ format_pattern: 'tabc', num_candidates: null }, 'unless num_candidates is 1'],
  ])('is refused for %j', async (values, message) => {
    await expect(create(values)).rejects.toThrow(InputError);
    await expect(create(values)).rejects.toThrow(message);
  });

  it('is refused when the labels are really free text', async () => {
    const rows = Array.from({ length: MOST_LABELS + 1 }, (_, index) => rowOf(`answer ${index}`));
    await expect(create(LABEL_SLOTS, rows)).rejects.toThrow('too many for answer_slot');
  });

  it.each<[Partial<TrainConfig>, string]>([
    [{ sys_prompt_name: 'gen_medical' }, 'gen_medical is not valid for format_pattern'],
    [{ answer_slot: 'labels' }, 'constrained_decoding is false'],
    [{ sys_prompt_name: 'gen_medical', system_prompt: 'Mine.' }, 'sys_prompt_name gen_medical is not used'],
    [{ reward_funcs: ['mean_confidence'] }, 'mean_confidence reward is 0'],
    [{ reward_funcs: ['format'], enable_adaptive_brier: true }, 'reward_funcs has no brier'],
  ])('gets a notice for %j', async (values, notice) => {
    expect((await create(values)).notices).toEqual([expect.stringContaining(notice)]);
  });

  it.each(Object.keys(PRESETS))('from the %s preset gets neither', (name) => {
    const { config } = resolveConfig([{ source: name, values: PRESETS[name].values }]);
    checkSetUp(config);
    expect(setUpNotices(config)).toEqual([]);
  });
});

describe('a task for trained weights', () => {
  const config = configWith({ ...LABEL_SLOTS, num_candidates: 2 });
  const trained = { config, systemPrompt: 'An earlier wording.', labels: ['Croup', 'Flu', 'Gout'] };

  it('keeps the saved prompt until a setting asks for another', () => {
    const prompt = (changes: Partial<TrainConfig>): string =>
      taggedTask({ ...config, ...changes }, trained).systemPrompt;
    expect(prompt({ temperature: 0.1, constrained_decoding: false })).toBe('An earlier wording.');
    expect(prompt({ num_candidates: 3 })).toContain('exactly 3 different answers');
    expect(prompt({ system_prompt: 'Give {K}.' })).toBe('Give 2.');
  });

  it('has the saved labels in its grammar, or says that it has none', () => {
    const withLabels = taggedTask(config, trained);
    expect(withLabels.grammar(CHARACTERS)).toContainEqual({
      kind: 'choice',
      options: [' Croup', ' Flu', ' Gout'],
      distinct: true,
    });
    expect(withLabels.grammarNote).toBe('Grammar on, with answers from 3 labels');
    const older = taggedTask(config, { config });
    expect(older.grammar(CHARACTERS)).toContainEqual({ kind: 'free', maxTokens: 16 });
    expect(older.grammarNote).toBe('Grammar on, with free answers for want of saved labels');
    const off = taggedTask({ ...config, constrained_decoding: false }, trained);
    expect([off.grammar(CHARACTERS), off.grammarNote]).toEqual([undefined, 'Grammar off']);
  });

  it("keeps the training rows' answers only for a grammar that picks from them", () => {
    expect(taggedTask(config, trained).labels).toEqual(trained.labels);
    expect(taggedTask({ ...config, answer_slot: 'free', sft_steps: 5 }, trained).labels).toEqual([]);
  });

  it('shows an answer once its tag has closed, and its confidence likewise', () => {
    const { answersSoFar } = taggedTask(config);
    const text = pairsText(['Flu', 0.7], ['Gout', 15]);
    const upTo = (end: string): unknown => answersSoFar(text.slice(0, text.indexOf(end) + end.length));
    expect(upTo('Flu')).toEqual([]);
    expect(upTo('0.7')).toEqual([{ text: 'Flu' }]);
    expect(answersSoFar(text)).toEqual([{ text: 'Flu', confidence: 0.7 }, { text: 'Gout' }]);
    expect(answersSoFar('<think> Say <answer> Flu </answer>')).toEqual([]);
  });
});
