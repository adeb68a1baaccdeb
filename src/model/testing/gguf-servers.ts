/** Real programs that load GGUF, on loopback. They are on the path, or in LLAMA_SERVER and OLLAMA. */
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { promisify } from 'node:util';
import { onTestFinished, vi } from 'vitest';

export interface Served {
  readonly url: string;
  post<Answer>(path: string, body: object): Promise<Answer>;
  readonly close: () => Promise<void>;
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

async function serve(program: string, args: string[], url: string, health: string, env?: object): Promise<Served> {
  const child = spawn(program, args, { stdio: ['ignore', 'ignore', 'pipe'], env: { ...process.env, ...env } });
  let log = '';
  child.stderr.on('data', (text: Buffer) => (log = (log + text.toString()).slice(-4000)));
  await once(child, 'spawn');
  const closed = once(child, 'close');
  const hasEnded = (): boolean => (child.exitCode ?? child.signalCode) !== null;
  const isSettled = async (): Promise<boolean> =>
    hasEnded() || !!(await fetch(url + health).catch(() => undefined))?.ok;
  await vi.waitUntil(isSettled, { timeout: 120_000, interval: 100 });
  if (hasEnded()) throw new Error(`${program} ended:\n${log}`);
  return {
    url,
    async post<Answer>(path: string, body: object) {
      const response = await fetch(url + path, { method: 'POST', body: JSON.stringify(body) });
      if (!response.ok) throw new Error(`${path}: ${await response.text()}\n${log}`);
      return (await response.json()) as Answer;
    },
    async close() {
      child.kill();
      await closed;
    },
  };
}

export const LLAMA_SERVER = process.env.LLAMA_SERVER ?? 'llama-server';

/** By default, llama.cpp keeps keys and values in f16. */
export const EXACTLY = ['--cache-type-k', 'f32', '--cache-type-v', 'f32', '--flash-attn', 'off'];

export async function llamaServer(file: string, flags: readonly string[] = []): Promise<Served> {
  const port = await freePort();
  const place = [
    '--host',
    '127.0.0.1',
    '--port',
    String(port),
    '--parallel',
    '1',
    '--threads',
    '1',
    '--device',
    'none',
  ];
  return serve(LLAMA_SERVER, ['--model', file, ...place, ...flags], `http://127.0.0.1:${port}`, '/health');
}

/** One that lasts as long as the running test. */
export async function testServer(file: string, flags?: readonly string[]): Promise<Served> {
  const server = await llamaServer(file, flags);
  onTestFinished(server.close);
  return server;
}

/** The ids that llama-server makes of a chat. */
export async function chatIds(server: Served, messages: readonly object[]): Promise<number[]> {
  const { prompt } = await server.post<{ prompt: string }>('/apply-template', { messages });
  return (await server.post<{ tokens: number[] }>('/tokenize', { content: prompt, add_special: true })).tokens;
}

/** The log-probabilities of the likeliest `count` tokens after `prompt`, by id. `drawn` is a token that is whole UTF-8. */
export async function nextLogprobs(
  server: Served,
  prompt: readonly number[],
  count: number,
  drawn: number,
): Promise<Map<number, number>> {
  type Answer = { completion_probabilities: { top_logprobs: { id: number; logprob: number }[] }[] };
  const request = {
    prompt,
    n_predict: 1,
    n_probs: count,
    temperature: 0,
    logit_bias: [[drawn, 1000]],
    cache_prompt: false,
  };
  const [{ top_logprobs: top }] = (await server.post<Answer>('/completion', request)).completion_probabilities;
  return new Map(top.map(({ id, logprob }) => [id, logprob]));
}

export interface Ollama extends Served {
  /** With these, the `ollama` command talks to this server. */
  readonly env: NodeJS.ProcessEnv;
  create(name: string, folder: string): Promise<unknown>;
}

export const OLLAMA = process.env.OLLAMA ?? 'ollama';

/** It keeps everything in `home`. */
export async function ollamaServer(home: string): Promise<Ollama> {
  const host = `127.0.0.1:${await freePort()}`;
  const env = { ...process.env, HOME: home, OLLAMA_HOST: host, OLLAMA_MODELS: `${home}/models`, OLLAMA_NO_CLOUD: '1' };
  const served = await serve(OLLAMA, ['serve'], `http://${host}`, '/', env);
  const create: Ollama['create'] = (name, cwd) =>
    promisify(execFile)(OLLAMA, ['create', name, '-f', 'Modelfile'], { cwd, env });
  return { ...served, env, create };
}
