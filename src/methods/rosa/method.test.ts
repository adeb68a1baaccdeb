import { describe, expect, it } from 'vitest';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { datasetOf } from '../../data/dataset.ts';
import { characterTokenizer } from '../../model/testing/toy-model.ts';
import { assembled, scored } from '../../runs/testing.ts';
import { judgesTargets } from './noisy-judges.ts';
import { parityReward } from './parity.ts';

const BASE = {
  method: 'rosa',
  format_pattern: 'rlvr_single_answer',
  num_candidates: 1,
  reward_funcs: ['format', 'accuracy'],
  num_generations: 4,
  per_device_train_batch_size: 4,
};
const ROW = {
  problem: 'Name a pet.',
  answers: ['dog', 'puppy', 'cat'],
  clusters: [
    { answers: ['dog', 'puppy'], weight: 30 },
    { answers: ['cat'], weight: 10 },
  ],
};
const START = { step: 0, totalSteps: 10 };

const configOf = (values) => resolveConfig([{ source: 'test', values: { ...BASE, ...values } }]).config;
const reply = (answer, reasoning = 'so') => `<think> ${reasoning} </think> <answer> ${answer} </answer>`;
const groupOf = (texts, row = ROW) => ({
  row,
  promptIds: [],
  rollouts: texts.map((text) => ({ text, completionIds: [2], truncated: false })),
});
const PETS = groupOf(['puppy', 'cat', 'cat', 'eel'].map((answer) => reply(answer)));

function partsOf(values, row = ROW) {
  const data = { train: datasetOf('pets', [row]), heldOut: datasetOf('held', [row]) };
  return assembled(configOf(values), { data, tokenizer: characterTokenizer });
}

const advantages = async (parts, group = PETS, position = START) =>
  parts.hooks.advantages([group], await scored(parts, [group], position), position)[0];

describe('the rewards', () => {
  it("pay any wording of a row's cluster, by its count, to a rollout that alone gave it", async () => {
    expect(await advantages(await partsOf({ rosa_rewards: 'answers' }))).toEqual([0.75, 0, 0, 0]);
  });

  it('can be the built-in ones, weighted', async () => {
    const parts = await partsOf({ reward_weights: [1, 3] });
    expect(await advantages(parts, groupOf([reply('cat'), reply('eel'), 'no', 'no']))).toEqual([0.75, 0, 0, 0]);
  });

  it('pay a length band only for a right answer', async () => {
    const parts = await partsOf({ rosa_rewards: 'lengths', rosa_length_bands: [0, 60] });
    const long = 'hmm '.repeat(20);
    const group = groupOf([reply('cat'), reply('eel'), reply('eel', long), reply('dog', long)]);
    expect(await advantages(parts, group)).toEqual([0.5, 0, 0, 0.5]);
  });

  it('of parity cancel in the mean, and still teach', async () => {
    const row = { problem: '4 9 3', answers: ['odd'] };
    const group = groupOf([' 1, 3, 5, 7, 19', ' 0, 2, 4, 6, 18', ' 1, 2, 3, 4, 5', ' 1, 2, 3, 4, 5'], row);
    const parts = await partsOf({ rosa_rewards: 'parity' }, row);
    const { scores } = await scored(parts, [group], START);
    expect(scores[0].map(({ reward }) => reward)).toEqual([0, 0, 0, 0]);
    expect(await advantages(parts, group)).toEqual([0.5, 0.5, 0, 0]);
    expect(group.rollouts.map(({ text }) => parityReward(row.problem, text))).toEqual([1, -1, 0, 0]);
  });

  it('of noisy judges are fixed for a prompt, with so many right and the rest plausible', () => {
    const row = { problem: 'What is left?', answers: ['7 figs'] };
    const targets = judgesTargets({ rosa_noisy_judges: 8, rosa_right_judges: 3 }, row, []).flat();
    expect(targets.filter((target) => target === '7 figs')).toHaveLength(3);
    expect(targets.filter((target) => /^[5689] figs$/.test(target))).toHaveLength(5);
    expect(judgesTargets({ rosa_noisy_judges: 8, rosa_right_judges: 3 }, row, []).flat()).toEqual(targets);
  });
});

it('reports the mass on each answer beside the computed optimum', async () => {
  const parts = await partsOf({ rosa_rewards: 'answers' });
  const { metrics, lists } = parts.hooks.evaluate([PETS], await scored(parts, [PETS]));
  expect(lists.rosa_mass).toEqual([0.25, 0.5]);
  expect(lists.rosa_optimum).toEqual([expect.closeTo(0.5905, 4), expect.closeTo(0.4095, 4)]);
  expect(metrics).toMatchObject({
    'rosa_pass@1': 0.75,
    'rosa_pass@4/answer_1': 1,
    rosa_distance: expect.closeTo(0.3405, 4),
  });
});

describe('the weights', () => {
  const DIALLED = { rosa_rewards: 'answers', rosa_weights: [1, 1] };

  it('move between batches, with a notice, and stay moved after a resume', async () => {
    const parts = await partsOf(DIALLED);
    parts.hooks.adjust({ rosa_weights: [1, 3] });
    expect((await advantages(parts, PETS, { ...START, refill: 1 }))[0]).toBe(0.5);
    const { notices, metrics } = await scored(parts, [PETS], { ...START, step: 4 });
    expect(notices).toEqual(['From step 5, the weights are 0.25, 0.75.']);
    expect(metrics['rosa_weight/answer_2']).toBe(0.75);

    const saved = JSON.parse(JSON.stringify(parts.hooks.memory.save()));
    const [same, other] = [await partsOf(DIALLED), await partsOf({ ...DIALLED, rosa_weights: [1, 0] })];
    for (const resumed of [same, other]) resumed.hooks.memory.restore(saved);
    expect([(await advantages(same))[0], (await advantages(other))[0]]).toEqual([0.25, 1]);
  });

  it('keep a move that a stop came before', async () => {
    const [stopped, resumed] = [await partsOf(DIALLED), await partsOf(DIALLED)];
    stopped.hooks.adjust({ rosa_weights: [1, 3] });
    resumed.hooks.memory.restore(JSON.parse(JSON.stringify(stopped.hooks.memory.save())));
    expect((await advantages(resumed))[0]).toBe(0.25);
  });

  it.each([[[1]], [[0, 0]], [[1, -1]], [[1, NaN]]])('cannot be moved to %j', async (weights) => {
    const parts = await partsOf(DIALLED);
    expect(() => parts.hooks.adjust({ rosa_weights: weights })).toThrow('rosa_weights must');
  });
});

it('scores held-out sets of the training size, or says that it cannot', async () => {
  expect(configOf({}).num_generations_eval).toBe(4);
  expect((await partsOf({ num_generations_eval: 1 })).hooks.notices).toEqual([expect.stringContaining('eval_reward')]);
});

it.each([{ scale_rewards: 'group' }, { loss_type: 'grpo' }, { importance_sampling_level: 'sequence' }])(
  'refuses %j, and says why',
  (values) => expect(() => configOf(values)).toThrow('moves the policy that ROSA converges to'),
);
