import { describe, expect, it, vi } from 'vitest';
import { endpointJudge } from '../../rewards/judge/endpoint.ts';
import { serveJudge } from '../../rewards/judge/testing.ts';
import { resolveConfig } from './config.ts';
import { LLMActionSupervisor, type ChatModel } from './llm-supervisor.ts';
import { VerifiableRL } from './model.ts';
import { adviceOf, type ActionSupervisor } from './supervisor.ts';
import { OPTIONS, signCases, signTask, SMALL } from './testing.ts';

const TIED = [0.3, 0.295, 0.005, 0.4];

describe('advice', () => {
  async function advised(
    policy: number[],
    mask: bigint,
    choice: string | null,
    changes = {},
  ): Promise<{ asked: unknown[]; policy: number[] }> {
    const config = resolveConfig(changes);
    const prefer = vi.fn<ActionSupervisor['prefer']>(() => choice);
    const advice = adviceOf({ prefer }, { ...signCases(3, 9, config), profiles: [['zero', 'one', 'two']] }, config)!;
    return { policy: await advice(policy, { row: 0, mask }), asked: prefer.mock.calls };
  }

  it('is asked in a near tie, about the hidden slots, and leaves STOP alone', async () => {
    const { asked, policy } = await advised(TIED, 1n, 's1');
    expect(asked).toEqual([[new Set(['s0']), ['s1', 's2'], 'zero\none\ntwo']]);
    expect(policy[1]).toBeGreaterThan(policy[0]);
    expect(policy[3]).toBe(0.4);
  });

  it('is not asked with a clear leader or nothing hidden, and ignores null or an unknown name', async () => {
    expect((await advised([0.3, 0.28, 0.02, 0.4], 0n, 's1')).asked).toEqual([]);
    expect((await advised(TIED, 7n, 's1')).asked).toEqual([]);
    for (const choice of [null, 'other']) expect((await advised(TIED, 0n, choice)).policy).toEqual(TIED);
  });

  it('is shown only revealed text, and cannot bring back a masked slot', async () => {
    const { asked, policy } = await advised([0.3, 0.3, 0, 0.4], 4n, 's2', {
      revealed_text_only: true,
      mask_revealed: true,
    });
    expect(asked).toEqual([[new Set(['s2']), ['s0', 's1'], 'two']]);
    expect(policy[2]).toBe(0);
  });

  it.each([3, 20])('steers episodes and predictions over %i slots, but only with profiles', async (slotCount) => {
    const { names, X, y } = signTask(slotCount, 10);
    const prefer = vi.fn(() => 's2');
    const config = { ...SMALL, ...OPTIONS, uncertain_delta: 1, llm_bias: 100, max_steps: 2 };
    const model = new VerifiableRL(names, { config, supervisor: { prefer }, randomState: 1 });
    await (await model.fit(X, y)).predict(X);
    expect(prefer).not.toHaveBeenCalled();
    await model.fit(X, y, { profiles: y.map(String) });
    // Once a step at most: no rollout asks.
    expect(prefer.mock.calls.length).toBeGreaterThanOrEqual(10);
    expect(prefer.mock.calls.length).toBeLessThanOrEqual(20);
    expect((await model.predictPaths(X, y.map(String))).map(({ slotsUsed }) => slotsUsed[0])).toEqual(
      y.map(() => 's2'),
    );
  });
});

describe('the LLM supervisor', () => {
  const replying = (text: string, name = 'model'): ChatModel => ({
    name,
    complete: vi.fn<ChatModel['complete']>((requests) =>
      Promise.resolve(requests.map(() => ({ text, promptTokens: 5, completionTokens: 1 }))),
    ),
  });

  it("asks through the judges' client, caches, and counts tokens", async () => {
    const server = await serveJudge(() => 'Here:\n```json\n{"prefer": ["a", "nonsense", "d"]}\n```');
    const supervisor = new LLMActionSupervisor([
      { name: 'remote', complete: endpointJudge({ baseUrl: server.baseUrl, model: 'm' }) },
    ]);
    const answers = await Promise.all(
      [
        ['b', 'a'],
        ['a', 'b'],
      ].map((observed) => supervisor.prefer(new Set(observed), ['a', 'c', 'd'], 'A cough.')),
    ).finally(() => server.close());
    expect(answers).toEqual(['d', 'd']);
    expect(server.requests.map(({ question }) => question)).toEqual([
      'The case:\nA cough.\n\nObserved slots: a, b\n\nRemaining slots:\n- c\n- d',
    ]);
    expect([...supervisor.tokenUsage]).toEqual([['remote', { requests: 1, promptTokens: 10, completionTokens: 2 }]]);
  });

  it('has no opinion without candidates or a readable reply, and remembers that too', async () => {
    const model = replying('I cannot say.');
    const supervisor = new LLMActionSupervisor([model]);
    for (const observed of [['a'], [], []]) expect(await supervisor.prefer(new Set(observed), ['a'], '')).toBeNull();
    expect(model.complete).toHaveBeenCalledTimes(1);
    expect(supervisor.unreadableReplies).toBe(1);
  });

  it('sends no more at once than its limit, with its instructions and temperature', async () => {
    const model = replying('{"prefer": []}');
    const supervisor = new LLMActionSupervisor([model], {
      concurrency: 2,
      instructions: 'Be brief.',
      temperature: 0.5,
    });
    await Promise.all([...'vwxyz'].map((profile) => supervisor.prefer(new Set(), ['a'], profile)));
    const batches = vi.mocked(model.complete).mock.calls.map(([requests]) => requests);
    expect(batches.map(({ length }) => length)).toEqual([2, 2, 1]);
    expect(batches[0][0]).toMatchObject({ temperature: 0.5, messages: [{ role: 'system', content: 'Be brief.' }, {}] });
  });

  it('falls back to the next model, and passes on the last failure without caching it', async () => {
    const flaky = replying('{"prefer": ["a"]}', 'flaky');
    vi.mocked(flaky.complete).mockRejectedValueOnce(new Error('Still down'));
    const supervisor = new LLMActionSupervisor([
      { name: 'down', complete: () => Promise.reject(new Error('Down')) },
      flaky,
    ]);
    await expect(supervisor.prefer(new Set(), ['a'], '')).rejects.toThrow('Still down');
    expect(await supervisor.prefer(new Set(), ['a'], '')).toBe('a');
    expect([...supervisor.tokenUsage.keys()]).toEqual(['flaky']);
  });

  it('needs a model, and room for a request', () => {
    expect(() => new LLMActionSupervisor([])).toThrow('at least one model');
    expect(() => new LLMActionSupervisor([replying('')], { concurrency: 0 })).toThrow('at least 1');
  });
});
