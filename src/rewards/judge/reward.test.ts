/** Multi-answer RL with the reward `judge`. Neither knows the other. */
import { describe, expect, it, onTestFinished } from 'vitest';
import { UnavailableError } from '../../base/errors.ts';
import { mean } from '../../base/statistics.ts';
import { datasetOf } from '../../data/dataset.ts';
import type { Tokenizer } from '../../model/types.ts';
import type { RunEvent } from '../../runs/run.ts';
import { assembled, RunWorkspace, scored, SMALL_RUN } from '../../runs/testing.ts';
import { CHARACTERS, configWith, groupOf } from '../../tasks/tagged/testing.ts';
import { serveJudge, type JudgeResponse } from './testing.ts';

const workspace = new RunWorkspace();
const JUDGED = { ...SMALL_RUN, max_steps: 2, reward_funcs: ['format', 'judge'], reward_weights: [1, 2] };
const REFUSAL = { status: 401, body: { error: 'The key has expired' } };

/** A probability of yes that differs between replies. */
const qualityOf = (reply: string): number => (1 + (Buffer.from(reply).reduce((sum, byte) => sum + byte, 0) % 19)) / 20;

function graded(reply: string): JudgeResponse {
  const candidates = Object.entries({ Yes: qualityOf(reply), No: 1 - qualityOf(reply) }).map(([token, share]) => ({
    token,
    logprob: Math.log(share),
  }));
  const logprobs = { content: [{ ...candidates[0], top_logprobs: candidates }] };
  return { status: 200, body: { choices: [{ message: { content: 'Yes' }, logprobs }] } };
}

async function endpoint(respond: (reply: string) => JudgeResponse) {
  const server = await serveJudge(({ question }) => respond(JSON.parse(/to be judged: (".*")/.exec(question)![1])));
  onTestFinished(() => server.close());
  return { server, keys: { judge_model: 'critic', judge_url: server.baseUrl } };
}

describe('a judge at an endpoint', () => {
  it('has its probabilities logged and weighted into the advantages, and the user is told what is sent', async () => {
    const { server, keys } = await endpoint(graded);
    const config = { ...JUDGED, ...keys, judge_rubric: 'It is candid.' };
    const { metrics } = await workspace.train('judged', { preset: 'starter', config }, { judgeKey: () => 'sk-own' });

    const groups = workspace.groups('judged');
    expect(groups).toHaveLength(4);
    for (const group of groups) {
      expect(group.map(({ rewards }) => rewards.judge)).toEqual(
        group.map(({ text }) => expect.closeTo(qualityOf(text), 9)),
      );
      const totals = group.map(({ rewards, text }) => rewards.format + 2 * qualityOf(text));
      expect(group.map(({ advantage }) => advantage)).toEqual(
        totals.map((total) => expect.closeTo(total - mean(totals), 5)),
      );
    }
    const wellFormed = groups.filter((group) => group.every(({ rewards }) => rewards.format === 1));
    expect(wellFormed.flat().some(({ advantage }) => advantage > 0.1)).toBe(true);
    expect(metrics.grad_norm).toBeGreaterThan(0);
    expect(metrics.eval_reward).toBeCloseTo(
      metrics['eval_rewards/format_reward/mean'] + 2 * metrics['eval_rewards/judge_reward/mean'],
      5,
    );

    expect(server.requests[0]).toMatchObject({
      authorization: 'Bearer sk-own',
      body: { model: 'critic' },
      question: expect.stringMatching(/Reference answers: [^]*Rubric: It is candid\./),
    });
    expect(JSON.parse(workspace.text('judged/run.json')).notices).toContainEqual(
      expect.stringContaining(`Text is sent to ${server.baseUrl} for the judge`),
    );
  });

  it("takes a verdict that it cannot read as its group's mean, and holds the run if most are so", async () => {
    const { keys } = await endpoint((reply) => (reply.startsWith('Odd') ? 'Well, it depends' : reply));
    const row = { problem: 'What swims?', answers: ['Otter'] };
    const train = datasetOf('rows', [row]);
    const inputs = { data: { train, heldOut: train }, tokenizer: CHARACTERS as Tokenizer };
    const parts = await assembled(configWith({ ...keys, reward_funcs: ['judge'] }), inputs);

    const groups = [groupOf(row, ['Yes', 'Odd', 'No', 'No.', 'No!']), groupOf(row, ['Odd', 'Yes', 'Yes.'])];
    const { scores, metrics } = await scored(parts, groups);
    expect(scores.map((group) => group.map(({ rewards }) => rewards.judge))).toEqual([
      [1, 0.25, 0, 0, 0],
      [1, 1, 1],
    ]);
    expect(metrics['judge/unreadable_ratio']).toBe(0.25);

    const held = await scored(parts, [groupOf(row, ['Yes', 'Odd', 'Odder'])]).catch((error: unknown) => error);
    expect(held).toBeInstanceOf(UnavailableError);
    expect(held).toHaveProperty('message', expect.stringContaining('neither yes nor no in 2 of 3 replies'));
  });

  it("is shown the prompt that an episode opened with, and not its row's", async () => {
    const { server, keys } = await endpoint((reply) => reply);
    const row = { problem: 'Episode 7', answers: [] };
    const train = datasetOf('rows', [row]);
    const inputs = { data: { train, heldOut: train }, tokenizer: CHARACTERS as Tokenizer };
    const parts = await assembled(configWith({ ...keys, reward_funcs: ['judge'] }), inputs);

    await scored(parts, [{ ...groupOf(row, ['Yes']), messages: [{ role: 'user', content: 'Do otters swim?' }] }]);
    expect(server.requests.at(-1)?.question).toContain('Prompt: "user: Do otters swim?"');
  });

  it('holds the run when it fails during held-out scoring, and a stop there loses no step', async () => {
    let isAway = false;
    const { keys } = await endpoint((reply) => (isAway ? REFUSAL : graded(reply)));
    const options = { preset: 'starter', config: { ...JUDGED, ...keys, learning_rate: 0.02 } };
    /** The judge goes away as the last step's held-out rows are drawn. */
    function leaving() {
      let done = 0;
      return {
        onStep: ({ step }) => void (done = step),
        onProgress({ phase }) {
          if (done === 1 && phase === 'evaluating') [isAway, done] = [true, NaN];
        },
      };
    }
    await workspace.train('straight', options);

    const holds: RunEvent[] = [];
    await workspace.train('waited', {
      ...options,
      ...leaving(),
      waits: true,
      onEvent(event, run) {
        if (event.type !== 'hold') return;
        holds.push(event);
        isAway = false;
        run.resume();
      },
    });
    expect(holds).toEqual([{ type: 'hold', cause: 'fault', text: expect.stringMatching(/judge critic .*401/) }]);
    workspace.expectSameRun('waited', 'straight');

    await expect(workspace.train('stopped', { ...options, ...leaving() })).rejects.toThrow(UnavailableError);
    const last = workspace.jsonl('stopped/metrics.jsonl').at(-1);
    expect([last?.step, last?.eval_reward]).toEqual([2, undefined]);
    expect(workspace.hasSameAdapter('stopped/checkpoint-2', 'straight/final')).toBe(true);
    isAway = false;
    await workspace.train('stopped', { resume: true });
    workspace.expectSameRun('stopped', 'straight');
  });
});

it('is the base model where no other is named', async () => {
  const config = { ...JUDGED, max_steps: 1, per_device_train_batch_size: 4, eval_sample_size: 0 };
  const { metrics } = await workspace.train('local', { preset: 'starter', config });
  const values = workspace.rollouts('local').map(({ rewards }) => rewards.judge);
  expect(values.map((value) => value > 0 && value < 1)).toEqual([true, true, true, true]);
  expect(new Set(values).size).toBeGreaterThan(1);
  expect(metrics['judge/unreadable_ratio']).toBe(0);
  expect(metrics.grad_norm).toBeGreaterThan(0);
});

it.each([
  [{ judge_rubric: 'It is candid.' }, 'judge_rubric would have no effect: reward_funcs has no judge'],
  [{ judge_model: 'starter' }, 'judge_model would have no effect: reward_funcs has no judge'],
  [{ ...JUDGED, judge_url: 'http://127.0.0.1:1/v1' }, 'judge_url needs judge_model'],
])('is refused with %j', async (config, message) => {
  await expect(workspace.train('refused', { preset: 'starter', config })).rejects.toThrow(message);
});

it("gives way to a user's own reward of that name", async () => {
  const config = { ...JUDGED, max_steps: 1, custom_rewards: { judge: 'const reward = ({ tokens }) => tokens;' } };
  const { metrics } = await workspace.train('own', { preset: 'starter', config });
  const rollouts = workspace.rollouts('own');
  expect(rollouts.map(({ rewards }) => rewards.judge)).toEqual(rollouts.map(({ completion_ids: ids }) => ids.length));
  expect(metrics).toHaveProperty(['rewards/judge/mean']);
  expect(metrics).not.toHaveProperty(['judge/unreadable_ratio']);
});
