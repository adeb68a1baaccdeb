import { describe, expect, it } from 'vitest';
import { datasetOf } from '../data/dataset.ts';
import { taskFor, type TrainConfig } from '../methods/registry.ts';
import type { Tokenizer } from '../model/types.ts';
import { assembled, scored } from '../runs/testing.ts';
import { CHARACTERS, configWith, groupOf, pairsText } from '../tasks/tagged/testing.ts';
import { exampleRollouts } from './custom.ts';

const rows = [
  { problem: 'What swims?', answers: ['Otter'] },
  { problem: 'What flies?', answers: ['Wren', 'Bat', 'Moth'] },
];
const train = datasetOf('rows.jsonl', rows);
const inputs = { data: { train, heldOut: train }, tokenizer: CHARACTERS as Tokenizer };
const refusing = { ...inputs, startReward: () => Promise.reject(new Error('Not allowed')) };
const position = { step: 1, totalSteps: 10 };

function withReward(code: string): TrainConfig {
  return configWith({ reward_funcs: ['format', 'mine'], reward_weights: [1, 0.5], custom_rewards: { mine: code } });
}

const right = pairsText(['Eel', 0.2], ['Otter', 0.6], ['Cod', 0.1]);
const groups = [groupOf(rows[0], [right, 'no tags'])];

describe("a user's reward", () => {
  it('is weighted, logged and counted in the held-out reward', async () => {
    const code = 'const reward = ({ candidates }) => candidates.find(({ correct }) => correct)?.confidence ?? -1;';
    const parts = await assembled(withReward(code), inputs);
    const { scores, metrics } = await scored(parts, groups, position);
    expect(scores[0]).toMatchObject([
      { reward: Math.fround(1.3), rewards: { format: 1, mine: 0.6 } },
      { reward: -0.5, rewards: { format: 0, mine: -1 } },
    ]);
    expect(metrics['rewards/mine/mean']).toBeCloseTo(-0.2);
    expect((await scored(parts, groups)).scores).toEqual(scores);
  });

  it('is left out of the sum and the mean where it returns null', async () => {
    const config = withReward('const reward = ({ valid }) => (valid ? 4 : null);');
    const { scores, metrics } = await scored(await assembled(config, inputs), groups, position);
    expect(scores[0].map(({ reward }) => reward)).toEqual([3, 0]);
    expect(metrics['rewards/mine/mean']).toBe(4);
  });

  it('may have capitals in its name, and is given the row, the conversation and the group', async () => {
    const code =
      'const reward = ({ row, messages, group }) => row.problem.length * 100 + messages.length * 10 + group.length;';
    const config = configWith({ reward_funcs: ['Mine'], custom_rewards: { Mine: code } });
    const { metrics } = await scored(await assembled(config, inputs), groups, position);
    expect(metrics['rewards/Mine/mean']).toBe(1132);
  });

  it('is refused before training if it cannot cope with a malformed reply', async () => {
    const config = withReward('function reward({ candidates }) {\n  return candidates[0].confidence ?? 0;\n}');
    await expect(assembled(config, inputs)).rejects.toThrow(/Reward mine, line 2: TypeError[^]*The completion was/);
  });

  it('never runs unless the host lets it', async () => {
    await expect(assembled(withReward('const reward = () => 1;'), refusing)).rejects.toThrow('Not allowed');
  });

  it('is not even asked about unless reward_funcs lists it', async () => {
    const parts = await assembled(configWith({ custom_rewards: { mine: 'throw 1' } }), refusing);
    expect(Object.keys((await scored(parts, groups, position)).scores[0][0].rewards)).not.toContain('mine');
  });

  it.each([
    [{ custom_rewards: { brier: 'x.js' } }, /names a built-in reward/],
    [{ custom_rewards: { 'My Reward': 'x.js' } }, /custom_rewards/],
    [{ reward_funcs: ['format', 'mine'] }, /entry 2 of reward_funcs/],
  ])('is refused in a config that names it badly (%#)', (values, message) => {
    expect(() => configWith(values)).toThrow(message);
  });
});

it('has examples to be tried on that are what their labels say', async () => {
  const examples = await exampleRollouts(taskFor(configWith()), train);
  expect(
    examples.map(({ label, input }) => [label, input.valid, input.candidates.some(({ correct }) => correct)]),
  ).toEqual([
    ['Right', true, true],
    ['Wrong', true, false],
    ['Cut off', false, expect.any(Boolean)],
    ['Empty', false, false],
  ]);
});
