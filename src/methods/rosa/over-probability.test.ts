/** ROSA's estimator over RLPR's reward. Neither method knows the other. */
import { existsSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import { RunWorkspace, SMALL_RUN, type RunOptions } from '../../runs/testing.ts';
import { SUMS } from '../presets.ts';

const workspace = new RunWorkspace();
const SHARED = { ...SUMS, ...SMALL_RUN, reward_funcs: ['probability', 'format'], reward_weights: [3, 1] };
const ROSA = { ...SHARED, method: 'rosa', max_steps: 3, save_steps: 1 };

/** The weights are moved after the first step, so that both the dial and the baselines have something to remember. */
const options: RunOptions = {
  config: ROSA,
  onEvent: (event, run) => void (event.type === 'step' && event.step === 1 && run.adjust({ rosa_weights: [1, 1] })),
};

const memoryIn = (checkpoint: string) => JSON.parse(workspace.text(`${checkpoint}/checkpoint.json`)).state.method;

beforeAll(() => workspace.train('rosa', options));

it('pays the probabilities that RLPR pays for the same rollouts', async () => {
  // The template is the tagged task's own wording, so both runs draw the same first batch.
  const config = { ...SHARED, method: 'rlpr', rlpr_template: '\n\nPROBLEM: {problem}\n\n', max_steps: 1 };
  await workspace.train('rlpr', { config });
  const [rosa, rlpr] = ['rosa', 'rlpr'].map((run) =>
    workspace.rollouts(run).flatMap(({ step, text, rewards }) => (step === 1 ? { text, ...rewards } : [])),
  );
  expect(rosa).toEqual(rlpr.map((line) => ({ ...line, probability: expect.closeTo(line.probability, 6) })));
  expect(new Set(rosa.map(({ probability }) => probability)).size).toBeGreaterThan(2);
});

it("gives each rollout what the group's best rewards would lose without it, and trains on that", () => {
  const groups = workspace.groups('rosa');
  expect(groups).toHaveLength(6);
  for (const group of groups) {
    const weights = group[0].step === 1 ? [0.75, 0.25] : [0.5, 0.5];
    const valueOf = (set: typeof group): number =>
      weights[0] * Math.max(...set.map(({ rewards }) => rewards.probability)) +
      weights[1] * Math.max(...set.map(({ rewards }) => rewards.format));
    expect(group.map(({ advantage }) => advantage)).toEqual(
      group.map((_, i) => expect.closeTo(valueOf(group) - valueOf(group.toSpliced(i, 1)), 9)),
    );
  }
  expect(groups.flat().some(({ advantage }) => advantage > 0)).toBe(true);
  expect(workspace.hasSameAdapter('rosa/checkpoint-1', 'rosa/final')).toBe(false);
});

it('keeps the baselines and the dial in one checkpoint, and resumes exactly from it', async () => {
  await workspace.interrupt('resumed', 2, options);
  const saved = memoryIn('resumed/checkpoint-2');
  expect(saved.weights).toEqual([1, 1]);
  // Of two held-out prompts, and two for each step.
  expect(Object.keys(saved.baselines)).toHaveLength(6);

  await workspace.train('resumed', { resume: true });
  workspace.expectSameRun('resumed', 'rosa');
  expect(memoryIn('resumed/checkpoint-3').baselines).toEqual(memoryIn('rosa/checkpoint-3').baselines);
});

it('refuses a pattern with numbered answers, which has no place for the reference answer', async () => {
  const config = { ...ROSA, format_pattern: 'multi_answer_rlvr', num_candidates: 3 };
  await expect(workspace.train('numbered', { config })).rejects.toThrow(
    /probability needs one answer between <answer> tags.*another format_pattern/,
  );
  expect(existsSync(workspace.path('numbered'))).toBe(false);
});
