import { expect, it, onTestFinished } from 'vitest';
import { endpointJudge, JudgeError, type EndpointOptions } from './endpoint.ts';
import { Judge } from './judge.ts';
import { serveJudge, type JudgeResponse, type MockJudge } from './testing.ts';
import type { Question } from './types.ts';

const KEY = 'sk-test-0123456789';
const NEVER = new Promise<never>(() => undefined);

const questions = (...texts: string[]): Question[] =>
  texts.map((content) => ({ messages: [{ role: 'user', content }], maxTokens: 20 }));

async function setUp(
  respond: Parameters<typeof serveJudge>[0],
  options: Partial<EndpointOptions> = {},
): Promise<{ server: MockJudge; judge: Judge; waits: number[] }> {
  const server = await serveJudge(respond);
  onTestFinished(() => server.close());
  const waits: number[] = [];
  const settings = { model: 'm', key: KEY, backoffSeconds: 0.001, onWait: (seconds: number) => waits.push(seconds) };
  return { server, waits, judge: new Judge(endpointJudge({ baseUrl: server.baseUrl, ...settings, ...options })) };
}

it('asks greedily with the key, asks nothing twice, and counts tokens', async () => {
  const { server, judge } = await setUp(({ question }) => question.toUpperCase());
  const first = await judge.ask(questions('a', 'b', 'a'));
  const second = await judge.ask(questions('c', 'b'));
  expect([...first, ...second].map(({ text, usage }) => `${text}${usage.requests}`).join()).toBe('A1,B1,A0,C1,B0');
  expect(judge.usage).toEqual({ requests: 3, promptTokens: 30, completionTokens: 6 });
  expect(server.requests).toHaveLength(3);
  expect(server.requests[0]).toMatchObject({
    path: '/v1/chat/completions',
    authorization: `Bearer ${KEY}`,
    body: { model: 'm', temperature: 0, max_tokens: 20 },
  });
});

it('keeps to its bound on requests over several calls, and keeps replies in order', async () => {
  let [open, most] = [0, 0];
  const full = new EventTarget();
  const { judge } = await setUp(
    async ({ question }) => {
      most = Math.max(most, ++open);
      if (open >= 3) setTimeout(() => full.dispatchEvent(new Event('release')), 20);
      await new Promise((resolve) => full.addEventListener('release', resolve, { once: true }));
      open--;
      return question;
    },
    { concurrency: 3 },
  );
  const calls = ['abcdef', 'ghi'].map((letters) => judge.ask(questions(...letters.split(''))));
  expect(
    (await Promise.all(calls))
      .flat()
      .map(({ text }) => text)
      .join(''),
  ).toBe('abcdefghi');
  expect(most).toBe(3);
});

it('waits as long as Retry-After asks, and otherwise twice as long each time', async () => {
  const responses: JudgeResponse[] = [
    { status: 500 },
    { status: 503 },
    { status: 429, headers: { 'Retry-After': '0.2' } },
    'yes',
  ];
  const times: number[] = [];
  const { judge, waits } = await setUp((_, index) => responses[times.push(Date.now()) && index]);
  expect(await judge.ask(questions('a'))).toMatchObject([{ text: 'yes' }]);
  expect(waits).toEqual([0.001, 0.002, 0.2]);
  expect(times[3] - times[2]).toBeGreaterThanOrEqual(200);
});

it('renames the token limit for a model that refuses the usual name', async () => {
  const refusal = { status: 400, body: { error: { message: "Use 'max_completion_tokens' instead." } } };
  const { judge } = await setUp(({ body }) => ('max_tokens' in body ? refusal : String(body.max_completion_tokens)));
  expect(await judge.ask(questions('a'))).toMatchObject([{ text: '20' }]);
});

const tomorrow = new Date(Date.now() + 86_400_000).toUTCString();

it.each<[string, JudgeResponse, RegExp, number]>([
  ['a wrong key', { status: 401, body: { error: { message: `Bad key ${KEY}` } } }, /401: "Bad key \[key\]". Check/, 1],
  ['a wrong address', { status: 404 }, /404.*ends in \/v1/, 1],
  ['a redirect', { status: 307, headers: { Location: '/elsewhere' } }, /redirects/, 1],
  ['a server that stays down', { status: 502 }, /502.*tried 5 times/, 5],
  ['a wait of a day', { status: 429, headers: { 'Retry-After': tomorrow } }, /a wait of 8\d{4} s/, 1],
  ['another kind of reply', { status: 200, body: { ok: true } }, /not a chat completion/, 1],
  [
    'a reply that was all reasoning',
    { status: 200, body: { choices: [{ message: { content: null }, finish_reason: 'length' }] } },
    /before it wrote a word/,
    1,
  ],
])('stops on %s', async (_, response, message, requests) => {
  const { server, judge } = await setUp(() => response);
  const error = await judge.ask(questions('a')).catch((thrown: unknown) => thrown);
  expect(error).toBeInstanceOf(JudgeError);
  expect(String(error)).toMatch(message);
  expect(String(error)).not.toContain(KEY);
  expect(server.requests).toHaveLength(requests);
});

it('gives up on a server that hangs, or that is gone', async () => {
  const { server, judge } = await setUp(() => NEVER, { timeoutSeconds: 0.05, attempts: 2 });
  await expect(judge.ask(questions('a'))).rejects.toThrow('did not reply within 0.05 s. It was tried 2 times.');
  const gone = new Judge(endpointJudge({ baseUrl: server.baseUrl, model: 'm', attempts: 1 }));
  await server.close();
  await expect(gone.ask(questions('a'))).rejects.toThrow('cannot be reached');
});

it.each(['a request', 'a wait'])('is cancelled during %s, with the reason', async (moment) => {
  const controller = new AbortController();
  const cancel = (): void => controller.abort(new Error('cancelled'));
  const { judge } = await setUp(
    () => {
      if (moment === 'a wait') return { status: 429, headers: { 'Retry-After': '100' } };
      cancel();
      return NEVER;
    },
    { onWait: () => setTimeout(cancel) },
  );
  await expect(judge.ask(questions('a'), controller.signal)).rejects.toThrow('cancelled');
});

it('refuses a key that cannot be a header, without quoting it', async () => {
  await expect(setUp(() => 'yes', { key: 'top\nsecret' })).rejects.toThrow(/^(?!.*secret).*a character/s);
});

it('grades a yes or a no by its log-probabilities, and by its word on a server that refuses them', async () => {
  const asked = questions('a').map((question) => ({ ...question, isYesOrNo: true }));
  const top_logprobs = Object.entries({ Yes: 0.3, ' yes': 0.3, No: 0.2, Nor: 0.1 }).map(([token, p]) => ({
    token,
    logprob: Math.log(p),
  }));
  const content = [
    { token: '**', logprob: 0, top_logprobs: [] },
    { ...top_logprobs[0], top_logprobs },
  ];
  const graded = await setUp(() => ({
    status: 200,
    body: { choices: [{ message: { content: '**Yes' }, logprobs: { content } }] },
  }));
  expect((await graded.judge.ask(asked))[0].yes).toBeCloseTo(0.75);

  const plain = await setUp(({ body }) =>
    body.logprobs ? { status: 400, body: { error: 'logprobs is not supported' } } : 'no.',
  );
  expect((await plain.judge.ask(asked))[0].yes).toBe(0);
  expect(plain.server.requests).toHaveLength(2);
});
