/** Runs with tools and environments, on the two starters. */
import { beforeAll, describe, expect, test } from 'vitest';
import { toolCall } from '../base/chat.ts';
import { sum } from '../base/statistics.ts';
import { modelFiles } from '../cli/models.ts';
import { rewardStarter } from '../cli/rewards.ts';
import { evaluate } from '../eval/evaluate.ts';
import { openTokenizer } from '../model/tokenizer.ts';
import { callsText, PLAIN_FORMAT } from '../model/tool-format.ts';
import { idsOfTurns } from '../model/turn-ids.ts';
import type { Environment, PassedScripts } from '../rewards/sandbox/script.ts';
import { plainTask } from '../tasks/plain.ts';
import { arithmeticRow, questionOf } from '../tasks/starters/arithmetic.ts';
import { CALCULATOR } from '../tasks/starters/scripts.ts';
import type { Move } from '../tasks/turns/episode.ts';
import { callersHost } from './caller.ts';
import { linkOf, readLink } from './config/link.ts';
import { trlObstacle } from './export/trl-compatibility.ts';
import { generate } from './generate.ts';
import { configOf, RunWorkspace, SMALL_RUN, type RunOptions } from './testing.ts';
import { withTurns } from './turns.ts';

const workspace = new RunWorkspace();

const GAME = `export function reset() {
  return { state: { secret: 1 + Math.floor(Math.random() * 7) }, messages: 'Guess my number, from 1 to 7.' };
}
export function step({ secret }, reply, { row }) {
  // A fault goes here.
  return +reply === secret ? { messages: 'Right!', reward: 1, done: true } : { messages: +reply < secret ? 'Higher.' : 'Lower.' };
}`;

function game(config: object = {}): RunOptions {
  return {
    preset: 'starter-game',
    config: { ...SMALL_RUN, environment: GAME, device: 'cpu', max_steps: 3, ...config },
  };
}

describe('an environment', () => {
  beforeAll(() => workspace.train('straight', game()));

  test("gives the template's ids, with a loss on the model's own alone", async () => {
    const tokenizer = await openTokenizer(modelFiles('starter:game'));
    const rollouts = workspace.rollouts('straight');
    expect(Math.max(...rollouts.map(({ episode }) => episode!.exchanges.length))).toBe(3);
    for (const { prompt_ids, completion_ids, loss_mask, messages = [], episode, rewards } of rollouts) {
      expect([...prompt_ids, ...completion_ids]).toEqual(tokenizer.encode(tokenizer.chatText(messages, true)));
      const own = episode!.exchanges.flatMap(({ text }) => [...tokenizer.encode(text), tokenizer.stopIds[0]]);
      expect(completion_ids.filter((_, token) => loss_mask[token])).toEqual(own);
      expect(rewards).toEqual({ environment: Number(episode!.success) });
      expect(episode!.ending).toBe(episode!.success ? 'done' : 'max_turns');
    }
    const last = workspace.jsonl('straight/metrics.jsonl').at(-1)!;
    expect(last.success).toBe(last['rewards/environment/mean']);
    expect(last.eval_success).toBe(last['eval_rewards/environment/mean']);
  });

  test('is the same for a whole group, and another for each group and step', async () => {
    const environment = `export const reset = () => ({ messages: String(Math.random()) });
      export const step = () => ({ messages: String(Math.random()).slice(0, 8), reward: Math.random() });`;
    await workspace.train('random', game({ environment, max_turns: 2, max_steps: 2, max_completion_length: 60 }));
    const seen = workspace
      .groups('random')
      .map((group) => [
        ...new Set(
          group.filter(({ truncated }) => !truncated).map(({ prompt_ids, reward }) => `${prompt_ids.join()} ${reward}`),
        ),
      ]);
    expect(seen.map(({ length }) => length)).toEqual([1, 1, 1, 1]);
    expect(new Set(seen.flat()).size).toBe(4);
  });

  test("gives the same run as a program's own async functions", async () => {
    const environment: Environment<object, { secret: number }> = {
      reset: (_, { random }) =>
        Promise.resolve({ state: { secret: 1 + Math.floor(random() * 7) }, messages: 'Guess my number, from 1 to 7.' }),
      step: ({ secret }, reply) =>
        Promise.resolve(
          +reply === secret
            ? { messages: 'Right!', reward: 1, done: true }
            : { messages: +reply < secret ? 'Higher.' : 'Lower.' },
        ),
    };
    await workspace.train('passed', { ...game(), environment: environment as Environment });
    workspace.expectSameRun('passed', 'straight');
    await expect(workspace.train('passed', { resume: true, config: { max_steps: 4 } })).rejects.toThrow(
      'Pass it again, as environment',
    );
  });

  test('resumes to the same weights after a stop in mid-episode', async () => {
    const [stopping, reason] = [new AbortController(), new Error('Interrupted')];
    let step = 0;
    const training = workspace.train('stopped', {
      ...game(),
      signal: stopping.signal,
      onStep: (metrics) => void (step = metrics.step),
      // Each of the eight has had two turns.
      onProgress: ({ phase, done = 0 }) =>
        step === 1 && phase === 'rolling out' && done >= 16 && stopping.abort(reason),
    });
    await expect(training).rejects.toBe(reason);
    await workspace.train('stopped', { resume: true });
    workspace.expectSameRun('stopped', 'straight');
  });

  test.each([
    ['loops', 'for (;;);', /^The environment: it ran for over 2 s on one call.*\nThe reply was "\d+"/],
    ['throws', 'row.no.such;', /^The environment, line 5: TypeError/],
    [
      'returns megabytes',
      "return { messages: 'x'.repeat(5e6) };",
      /^The environment: step gave 5000015 characters, and the limit is 200000/,
    ],
  ])('that %s stops the run, which goes on once it is mended', async (name, fault, message) => {
    // Only an episode of the second step has this number.
    const episodes = Array.from({ length: 6 }, (_, i) => ({ prompt: `Episode ${i}`, i }));
    const broken = GAME.replace('// A fault goes here.', `if (row.i === 3) ${fault}`);
    const options = (environment: string): RunOptions => ({
      ...game({ environment, shuffle_dataset: false, eval_sample_size: 0 }),
      dataset: episodes,
    });
    await expect(workspace.train(name, options(broken))).rejects.toThrow(message);
    expect(workspace.jsonl(`${name}/metrics.jsonl`).map(({ step }) => step)).toEqual([1]);
    await workspace.train(name, { ...options(GAME), resume: true });
    await workspace.train(`never ${name}`, options(GAME));
    workspace.expectSameRun(name, `never ${name}`);
    expect(workspace.text(`${name}/run.json`)).toContain('After step 1, environment has other code.');
    await expect(workspace.train(name, { ...options(broken), resume: true })).rejects.toThrow(
      'began with another config',
    );
  });

  test('ends an episode at the length limit, on a token of the model', async () => {
    await workspace.train('short', game({ max_completion_length: 6, mask_truncated_completions: true, max_steps: 1 }));
    const cut = workspace.rollouts('short').filter(({ truncated }) => truncated);
    expect(cut.length).toBeGreaterThan(0);
    for (const { episode, loss_mask, completion_ids } of cut) {
      expect(episode).toMatchObject({
        ending: 'max_completion_length',
        success: false,
        exchanges: [{ reward: 0 }, { tokens: [5, 6] }],
      });
      expect([completion_ids.length, sum(loss_mask)]).toEqual([6, 0]);
    }
  });

  test.each([
    { loss_type: 'grpo', beta: 0.1, num_iterations: 2 },
    { loss_type: 'bnpo', importance_sampling_level: 'sequence', entropy_coef: 0.01 },
    { std_filter_beta: 0.5, filter_ema_start_step: 1, filter_start_step: 2 },
    { method: 'rosa', custom_rewards: { quick: 'export default ({ messages }) => 2 / messages.length;' } },
  ])('trains under %j', async (config) => {
    const name = Object.keys(config).join('-');
    const { metrics } = await workspace.train(name, game({ ...config, per_device_train_batch_size: 16, max_steps: 2 }));
    expect(metrics.grad_norm).toBeGreaterThan(0);
    expect(metrics.turns).toBeGreaterThan(1);
    if (config.method) expect(metrics['rewards/quick/mean']).toBeLessThan(1);
    if (config.std_filter_beta) expect(metrics['filter/threshold']).toBeGreaterThan(0);
  });

  test('is played by an evaluation, by the base and the trained model alike', async () => {
    const results = await evaluate(workspace.host, {
      model: workspace.path('straight/final'),
      dataset: [{ prompt: 'a' }, { prompt: 'b' }],
    });
    expect(results).toHaveLength(2);
    for (const { metrics, rows } of results) {
      expect(metrics.success).toBe(metrics['rewards/environment/mean']);
      expect(metrics.turns).toBeGreaterThan(1);
      expect(rows[0].prompt).toContain('Guess my number');
    }
  });
});

describe('tools', () => {
  const small = { ...SMALL_RUN, device: 'cpu', per_device_train_batch_size: 32, max_steps: 1 };

  test("need no consent if they are a preset's, and are called in training and by generate", async () => {
    const host = callersHost(workspace.host, {});
    const { model, metrics } = await workspace.train('tools', { preset: 'starter-tools', config: small }, host);
    expect(metrics['tools/call_frequency']).toBeGreaterThan(0);
    const replies = await generate(host, { model, prompt: 'What is 12 + 17?', samples: 16 });
    const called = replies.find(({ messages = [] }) => messages.length > 1);
    expect(called?.messages?.slice(1)).toEqual([
      { role: 'tool', name: 'calculator', content: '29' },
      { role: 'assistant', content: '29' },
    ]);
    const changed = workspace.train(
      'changed',
      { preset: 'starter-tools', config: { ...small, tools: `${CALCULATOR};` } },
      host,
    );
    await expect(changed).rejects.toThrow('The tools file: it runs only if you agree');
  });

  test('in data serve the warm-up and the reward tool_calls, with no code at all', async () => {
    const tools = [{ name: 'calculator' }];
    const rows = Array.from({ length: 32 }, (_, i) => arithmeticRow({ ...questionOf('train', i, '+', 30), sign: '+' }));
    const dataset = rows.map(({ problem, replies = [] }) => ({
      tools,
      messages: [{ role: 'user', content: problem }, ...replies],
    }));
    const config = { ...small, tools: null, max_turns: undefined, reward_funcs: ['tool_calls'], eval_sample_size: 0 };
    const scoreAfter = async (sft_steps: number): Promise<number> =>
      (
        await workspace.train(`data ${sft_steps}`, {
          preset: 'starter-tools',
          dataset,
          config: { ...config, sft_steps, sft_learning_rate: 5e-3 },
        })
      ).metrics.reward;
    expect(await scoreAfter(0)).toBeLessThan(0.6);
    expect(await scoreAfter(20)).toBeGreaterThan(0.9);

    const tokenizer = await openTokenizer(modelFiles('starter:tools'));
    const { completionIds, weights } = idsOfTurns(tokenizer, rows[0].replies!);
    expect(tokenizer.decode(completionIds.filter((_, token) => !weights[token]))).toBe(`<|tool|>${rows[0].answers[0]}`);
  });
});

async function moveOn(
  reply: string,
  keys: { tools?: string; environment?: string },
  passed?: PassedScripts,
): Promise<Move> {
  const startReward = rewardStarter({ allowRewards: true });
  const config = { tools: null, environment: null, max_turns: 4, ...keys };
  const turns = (await withTurns(plainTask({ system_prompt: null }), config, { startReward, passed })).turns!;
  return turns.next((await turns.open({ problem: 'Go.', answers: [] }, 0)).scene, reply);
}

test.each([
  [toolCall('calculator', { expression: '6 * 7' }), '42'],
  [toolCall('calculator', { expression: 'six' }), 'Error: Use only numbers, + - * / and brackets.'],
  [
    toolCall('calculator', { expression: 6 }),
    'Error: arguments.expression: Instance type "number" is invalid. Expected "string".',
  ],
  [toolCall('calculator', {}), 'Error: arguments: Instance does not have required property "expression".'],
  [toolCall('constructor', {}), 'Error: There is no tool "constructor". There is: calculator.'],
  [toolCall('', {}), 'Error: The call cannot be read. Write a JSON object with a name and arguments.'],
])('the model is told what came of the call %j', async (call, content) => {
  const { answers, ending } = await moveOn(callsText(PLAIN_FORMAT, [call]), { tools: CALCULATOR });
  expect(answers).toMatchObject([{ role: 'tool', content, ...(content.startsWith('Error') && { failed: true }) }]);
  expect(ending).toBeUndefined();
});

test('calls change the state in order, in the sandbox as in a program', async () => {
  const code =
    'const tools = { count: { async run(_, { state }) { return { now: (state.n = (state.n ?? 0) + 1) }; } } };';
  const run = (_: unknown, { state }: { state: { n?: number } }): object => ({ now: (state.n = (state.n ?? 0) + 1) });
  for (const passed of [undefined, { tools: { count: { run } } }]) {
    const { answers, scene } = await moveOn(
      callsText(PLAIN_FORMAT, [toolCall('count', {}), toolCall('count', {})]),
      { tools: code },
      passed,
    );
    expect([answers.map(({ content }) => content), scene.state]).toEqual([['{"now":1}', '{"now":2}'], { n: 2 }]);
  }
});

const stepping = (result: string): { environment: string } => ({
  environment: `const reset = () => ({}), step = () => (${result});`,
});

test.each([
  [{ environment: 'export const reset = () => ({});' }, 'The environment: it has no function called step.'],
  [
    stepping('undefined'),
    'what step returns must be an object with no keys but state, messages, reward, done, success, not null.',
  ],
  [
    stepping('{ rewards: 1, done: true }'),
    'with no keys but state, messages, reward, done, success, not {"rewards":1,"done":true}.',
  ],
  [stepping("{ reward: '1', done: true }"), 'in what step returns, reward must be a number.'],
  [stepping('{ reward: 0 / 0, done: true }'), 'reward is NaN, which JSON cannot hold.'],
  [stepping("{ state: { seen: new Set() }, messages: 'a' }"), 'seen is a Set, which JSON cannot hold.'],
  [stepping("{ messages: [{ role: 'user', content: 1 }] }"), 'messages.0.content must be text.'],
  [stepping('{ reward: 1 }'), 'step must give done: true, or messages of the role user or tool.'],
  [stepping('new Promise(() => {})'), 'it waits for a promise that never settles.'],
  [{ tools: 'export const add = () => 1;' }, 'it must export tools'],
  [{ tools: 'export const tools = { add: {} };' }, 'in the tool "add", run must be a function.'],
  [
    { tools: "export const tools = { add: { parameters: { type: 'dict' }, run() {} } };" },
    'in the parameters of add, a type must be one of',
  ],
])('code that breaks the contract is refused: %j', async (keys, message) => {
  await expect(moveOn('Hello', keys)).rejects.toThrow(message);
});

test('a config says what cannot go with several turns, and a link carries no code', () => {
  const environment = GAME;
  expect(configOf({ environment })).toMatchObject({
    method: 'grpo',
    reward_funcs: ['environment'],
    dataset_name: 'starter:episodes',
  });
  expect(() => configOf({ environment, method: 'rlpr' })).toThrow(
    'environment needs a method that plays several turns',
  );
  expect(() => configOf({ reward_funcs: ['environment'] })).toThrow(
    'The reward environment needs code in environment.',
  );
  expect(() => configOf({ tools: 'tools.py' })).toThrow('Python does not run here');
  expect(trlObstacle(configOf({ environment }))).toContain('samples one turn');
  const { query, leftOut } = linkOf('starter-grpo', configOf({ environment }));
  expect([query.includes('secret'), leftOut.includes('environment')]).toEqual([false, true]);
  expect(readLink('tools=x&environment=y').leftOut).toEqual(['tools', 'environment']);
});
