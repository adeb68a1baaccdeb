/** A method that this file alone knows of. It pays for one character, and only a group's winners learn. */
import { readdirSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { exportModel } from '../cli/export-folder.ts';
import { integer, text, type ValuesOf } from '../config/fields.ts';
import type { SharedConfig } from '../config/keys.ts';
import { RunWorkspace, SMALL_RUN } from '../runs/testing.ts';
import { chatOf } from '../tasks/chat.ts';
import { plainTask } from '../tasks/plain.ts';
import type { Method } from './method.ts';
import { SUMS } from './presets.ts';
import { BUILT_IN_KEYS, registerMethod } from './registry.ts';

const rewardKeys = { toy_character: text.default('e') };
const keys = { toy_round_steps: integer(1).default(3) };
const count = (reply: string, character: string): number => reply.split(character).length - 1;

const toy: Method<SharedConfig & ValuesOf<typeof keys & typeof rewardKeys>> = {
  name: 'toy',
  title: 'The toy',
  keys,
  presets: {
    'starter-toy': {
      title: 'A toy',
      description: 'It is paid for a character.',
      values: { ...SUMS, ...SMALL_RUN, method: 'toy', max_steps: 4, temperature: 1.5, toy_round_steps: 2 },
    },
  },
  defaults: () => ({ reward_funcs: ['characters', 'tagged'], reward_weights: [1, 0.5] }),
  task: (config) => ({
    ...plainTask(config),
    messages: ({ problem }) => chatOf(config.system_prompt ?? '', `Toy: ${problem}`),
    score: (reply) => ({ tagged: Number(reply.text.includes('<answer>')) }),
  }),
  rewardNames: ['tagged'],
  rewards: {
    characters: {
      keys: rewardKeys,
      create: async ({ toy_character: character }) => ({
        score: (groups) => ({
          values: groups.map(({ rollouts }) => rollouts.map((each) => count(each.text, character))),
        }),
      }),
    },
  },
  files: { 'toy.json': {} },
  hooks({ toy_round_steps: period }) {
    /** The winners' advantage. It grows at each round's end, so a resume that forgot it would train otherwise. */
    let prize = 1;
    const endsAt = ({ step }): boolean => step > 0 && step % period === 0;
    return {
      advantages: (_, { scores }) =>
        scores.map((group) => {
          const best = Math.max(...group.map(({ reward }) => reward));
          return group.map(({ reward }) => (reward === best ? prize : 0));
        }),
      memory: { save: () => ({ prize }), restore: (saved) => void (prize = (saved as { prize: number })?.prize ?? 1) },
      rounds: {
        commit: () => undefined,
        endsAt,
        isDue: endsAt,
        between: async ({ step }) => ({ round: step / period, files: { 'toy.json': { prize: ++prize } }, notices: [] }),
      },
    };
  },
};
registerMethod(toy);

const workspace = new RunWorkspace();
const options = { preset: 'starter-toy', config: { toy_character: '1' } };

beforeAll(() => workspace.train('toy', options));

it('trains with its own key, task, reward and advantages', () => {
  const groups = workspace.groups('toy');
  expect(groups).toHaveLength(8);
  for (const group of groups) {
    const rewards = group.map(({ text }) => ({
      characters: count(text, '1'),
      tagged: Number(text.includes('<answer>')),
    }));
    const totals = rewards.map(({ characters, tagged }) => characters + tagged / 2);
    const prize = group[0].step <= 2 ? 1 : 2;
    expect(group).toMatchObject(
      totals.map((reward, i) => ({
        rewards: rewards[i],
        reward,
        advantage: reward === Math.max(...totals) ? prize : 0,
      })),
    );
  }
  expect(new Set(groups.flat().map(({ advantage }) => advantage))).toEqual(new Set([0, 1, 2]));
  expect(parse(workspace.text('toy/config.yaml'))).toMatchObject({
    method: 'toy',
    toy_character: '1',
    toy_round_steps: 2,
  });
});

it('has its file written and held-out rows scored at the end of each round', () => {
  expect(workspace.jsonl('toy/rounds.jsonl')).toEqual([
    { step: 2, round: 1, files: { 'toy.json': { prize: 2 } } },
    { step: 4, round: 2, files: { 'toy.json': { prize: 3 } } },
  ]);
  expect(JSON.parse(workspace.text('toy/toy.json'))).toEqual({ prize: 3 });
  const evaluated = workspace
    .jsonl('toy/metrics.jsonl')
    .filter((line) => 'eval_rewards/characters_reward/mean' in line);
  expect(evaluated.map(({ step }) => step)).toEqual([0, 2, 4]);
});

it('resumes exactly, with its memory, and only with its keys as they were', async () => {
  await workspace.interrupt('resumed', 3, options);
  await expect(workspace.train('resumed', { resume: true, config: { toy_character: 'e' } })).rejects.toThrow(
    'toy_character was "1", not "e"',
  );
  await workspace.train('resumed', { resume: true });
  workspace.expectSameRun('resumed', 'toy');
  expect(workspace.text('resumed/rounds.jsonl')).toBe(workspace.text('toy/rounds.jsonl'));
});

it('is exported with its prompt and its keys, though not to TRL', async () => {
  const exported = (format: string): Promise<void> =>
    exportModel(workspace.host, { model: workspace.path('toy/final'), format, output: workspace.path(format) });
  for (const format of ['adapter', 'merged']) {
    await exported(format);
    expect(workspace.text(`${format}/README.md`)).toContain('Toy: {');
    expect(JSON.parse(workspace.text(`${format}/rollout_studio.json`)).config).toMatchObject({ toy_character: '1' });
  }
  expect(workspace.hasSameAdapter('adapter', 'toy/final')).toBe(true);
  await expect(exported('trl')).rejects.toThrow('The toy runs only in the studio.');
});

it("leaves no trace in a built-in method's run, which refuses its keys", async () => {
  const config = { ...SMALL_RUN, max_steps: 0, eval_sample_size: 0 };
  await workspace.train('built-in', { preset: 'starter', config });
  expect(Object.keys(parse(workspace.text('built-in/config.yaml')))).toEqual(BUILT_IN_KEYS);
  for (const file of ['config.yaml', 'final/rollout_studio.json'])
    expect(workspace.text(`built-in/${file}`)).not.toContain('toy_');
  expect(readdirSync(workspace.path('built-in'))).not.toContain('toy.json');

  await expect(
    workspace.train('refused', { preset: 'starter', config: { ...config, toy_round_steps: 5 } }),
  ).rejects.toThrow('toy_round_steps would have no effect: the method is multi-answer');
});

it("lends its reward, with that reward's key, to a built-in method", async () => {
  const config = { ...SMALL_RUN, max_steps: 1, reward_funcs: ['characters'], reward_weights: [1], toy_character: 'n' };
  await workspace.train('lent', { preset: 'starter', config });
  const rollouts = workspace.rollouts('lent');
  expect(rollouts.map(({ reward }) => reward)).toEqual(rollouts.map(({ text }) => count(text, 'n')));
  expect(parse(workspace.text('lent/config.yaml'))).toMatchObject({ toy_character: 'n' });
});

it.each<[string, Partial<Method>]>([
  ['rosa', { name: 'rosa' }],
  ['seed', { keys: { seed: integer(0).default(0) } }],
  ['toy_character', { keys: { toy_character: text.default('a') } }],
  ['starter', { presets: { starter: { title: '', description: '', values: {} } } }],
  ['judge', { rewards: { judge: { create: () => Promise.reject(new Error('Never made')) } } }],
])('is refused whole if it takes the name %s', async (name, parts) => {
  expect(() => registerMethod({ name: 'rival', title: 'A rival', ...parts })).toThrow(`the name ${name} is taken`);
  await expect(workspace.train('rival', { config: { method: 'rival' } })).rejects.toThrow('method must be one of');
});
