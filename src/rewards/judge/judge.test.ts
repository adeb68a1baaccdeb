import { expect, it, onTestFinished, vi } from 'vitest';
import { endpointJudge, JudgeError, type EndpointOptions } from './endpoint.ts';
import { Judge } from './judge.ts';
import { serveJudge, type JudgeResponse, type MockJudge } from './testing.ts';
import { totalUsage, type Question } from './types.ts';

const KEY = 'sk-test-0123456789';
const NEVER = new Promise<never>(() => undefined);

const questions = (...texts: string[]): Question[] =>
  texts.map((content) => ({ messages: [{ role: 'user', content }], maxTokens: 20 }));
const verdicts = (...texts: string[]): Question[] => questions(...texts).map((each) => ({ ...each, isYesOrNo: true }));
const refusal = (message: string): JudgeResponse => ({ status: 400, body: { error: { message } } });
const cutOff = (message?: object): JudgeResponse => ({
  status: 200,
  body: { choices: [{ message, finish_reason: 'length' }] },
});
const SOON = { 'Retry-After': '0.001' };

async function setUp(
  respond: Parameters<typeof serveJudge>[0],
  options: Partial<EndpointOptions> = {},
): Promise<{ server: MockJudge; judge: Judge; waits: number[] }> {
  const server = await serveJudge(respond);
  onTestFinished(() => server.close());
  const waits: number[] = [];
  const settings = { model: 'm', key: KEY, onWait: (seconds: number) => waits.push(seconds) };
  return { server, waits, judge: new Judge(endpointJudge({ baseUrl: server.baseUrl, ...settings, ...options })) };
}

it('asks greedily with the key, asks nothing twice, and counts tokens', async () => {
  const { server, judge } = await setUp(({ question }) => `Yes ${question}`);
  const first = await judge.ask(verdicts('a', 'b', 'a'));
  const second = await judge.ask(verdicts('c', 'b'));
  expect([...first, ...second].map(({ text, usage }) => `${text.at(-1)}${usage.requests}`).join()).toBe(
    'a1,b1,a0,c1,b0',
  );
  const spent = totalUsage([...first, ...second].map(({ usage }) => usage));
  expect(spent).toEqual({ requests: 3, promptTokens: 30, completionTokens: 6 });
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

it('waits as long as Retry-After or a retryDelay in the body asks, and tries a failure again', async () => {
  const details = [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '0.03s' }];
  const responses: JudgeResponse[] = [
    { status: 500 },
    { status: 429, headers: { 'Retry-After': '0.02' } },
    { status: 429, body: [{ error: { code: 429, message: 'Quota exceeded.', details } }] },
    'yes',
  ];
  const { judge, waits } = await setUp((_, index) => responses[index]);
  expect(await judge.ask(questions('a'))).toMatchObject([{ text: 'yes' }]);
  expect(waits).toEqual([0.02, 0.03]);
});

it('waits ever longer for a rate limit that does not say how long', async () => {
  const controller = new AbortController();
  const waits: number[] = [];
  const onWait = (seconds: number): void => controller.abort(new Error(`waited ${waits.push(seconds)} times`));
  const { judge } = await setUp((_, index) => ({ status: 429, headers: index < 3 ? SOON : {} }), {
    onWait: (seconds) => seconds > 0.001 && onWait(seconds),
  });
  await expect(judge.ask(questions('a'), controller.signal)).rejects.toThrow('waited');
  expect(waits).toEqual([64]);
});

it('does not pass off its own wait as one that the server asked for', async () => {
  const { judge } = await setUp((_, index) => ({ status: 429, headers: index < 4 ? SOON : {} }));
  await expect(judge.ask(questions('a'))).rejects.toThrow(/^(?!.*asks for).*tried 5 times/);
});

it("asks OpenAI's reasoning models as they must be asked, and learns that once", async () => {
  const { server, judge } = await setUp(({ body }) => {
    if ('max_tokens' in body) return refusal("'max_tokens' is not supported. Use 'max_completion_tokens' instead.");
    if ('temperature' in body) return refusal("'temperature' does not support 0 with this model.");
    if ('logprobs' in body) return { status: 403, body: { error: 'You may not request logprobs from this model' } };
    return Number(body.max_completion_tokens) < 2000 ? cutOff({ content: '' }) : 'Yes';
  });
  expect((await judge.ask(verdicts('a', 'b', 'c'))).map(({ yes }) => yes)).toEqual([1, 1, 1]);
  const asked = server.requests.length;
  await judge.ask(verdicts('d'));
  expect(server.requests).toHaveLength(asked + 1);
});

it.each<[string, JudgeResponse]>([
  ['hidden', cutOff()],
  ['set apart', cutOff({ content: null, reasoning_content: 'Yes, but' })],
  ['in tags', cutOff({ content: '<think>Yes, but' })],
  ['untagged', cutOff({ content: 'Hmm. Is it\nyes' })],
  ['refused', refusal('Could not finish the message because max_tokens or model output limit was reached.')],
])('makes room for reasoning that is %s, within what the model has', async (_, short) => {
  const { judge } = await setUp(({ body: { max_tokens: limit } }) => {
    if (limit === undefined) return 'Yes, but it is not so.</think>\n\nNo.';
    return Number(limit) < 100 ? short : refusal("This model's maximum context length is 8192 tokens.");
  });
  expect(await judge.ask(verdicts('a'))).toMatchObject([{ yes: 0 }]);
});

it("sends none of the library's headers, and none of OpenAI's variables", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ['API_KEY', 'ADMIN_KEY', 'ORG_ID', 'PROJECT_ID']) vi.stubEnv(`OPENAI_${name}`, 'private');
  vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'Authorization: private\nX-Team: private');
  const { server, judge } = await setUp(() => 'yes', { key: undefined });
  await judge.ask(questions('a'));
  expect(JSON.stringify(server.requests[0].headers)).not.toMatch(/private|authorization|stainless|anthropic/i);
});

it("tells Anthropic's endpoint that a browser may ask", async () => {
  const stub = vi.spyOn(globalThis, 'fetch').mockResolvedValue(Response.json({ choices: [{ message: {} }] }));
  onTestFinished(() => stub.mockRestore());
  await endpointJudge({ baseUrl: 'https://api.anthropic.com/v1', model: 'm' })(questions('a'));
  expect(stub.mock.calls[0][1]?.headers).toMatchObject({ 'anthropic-dangerous-direct-browser-access': 'true' });
});

const tomorrow = new Date(Date.now() + 86_400_000).toUTCString();

it.each<[string, JudgeResponse, RegExp, number]>([
  ['a wrong key', { status: 401, body: { error: { message: `Bad key ${KEY}` } } }, /401: "Bad key \[key\]". Check/, 1],
  ['a wrong address', { status: 404 }, /404.*ends in \/v1/, 1],
  ['a redirect', { status: 307, headers: { Location: '/elsewhere' } }, /redirects/, 1],
  ['a server that stays down', { status: 502, headers: SOON }, /502.*tried 5 times/, 5],
  ['a wait of a day', { status: 429, headers: { 'Retry-After': tomorrow } }, /a wait of 8\d{4} s/, 1],
  ['an error in a list', { status: 400, body: [{ error: { message: 'No such thing' } }] }, /400: "No such thing"/, 1],
  [
    'an empty account',
    { status: 429, body: { error: { message: 'Pay', code: 'insufficient_quota' } } },
    /429: "Pay"/,
    1,
  ],
  ['another kind of reply', { status: 200, body: { ok: true } }, /not a chat completion/, 1],
  ['a reply that is all reasoning, even with room', cutOff({ content: null }), /before it wrote a word/, 2],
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
  const asked = verdicts('a');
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
