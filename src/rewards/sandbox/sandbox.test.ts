import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { RewardInput } from './contract.ts';
import { createSandbox } from './sandbox.ts';

const INPUT: RewardInput = {
  completion: 'four',
  problem: 'cough',
  answers: ['Croup'],
  valid: true,
  candidates: [{ answer: 'Croup', confidence: 0.25, correct: true }],
  truncated: false,
  tokens: 2,
  row: { problem: 'cough' },
  messages: [{ role: 'assistant', content: 'four' }],
  group: ['four'],
};

const run = async (code: string) => (await createSandbox('mine', code))(INPUT);

test.each([
  'function reward({ completion }) { return completion.length }',
  'const reward = ({ completion }) => completion.length // no line break',
  'export function reward({ completion }) { return completion.length }',
  'export default ({ completion }) => completion.length;',
  'module.exports = ({ completion }) => completion.length;',
  '\uFEFFexports.reward = ({ completion }) =>\r\n  completion.length;\r\n',
])('finds the function in %s', async (code) => {
  expect((await run(code)).value).toBe(4);
});

test('takes a boolean as 1 or 0 and null as no value, and keeps what was logged', async () => {
  expect((await run('const reward = ({ valid }) => valid')).value).toBe(1);
  expect(await run('function reward(r) { console.log("saw", r.answers); return null }')).toEqual({
    value: NaN,
    log: 'saw ["Croup"]\n',
  });
});

test('any text arrives as it is', async () => {
  const call = await createSandbox(
    'mine',
    'const reward = (r) => [...r.completion].reduce((n, c) => n + c.codePointAt(0), 0)',
  );
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), (text) => {
      const completion = `${text}\0"\`\${x}\\`;
      expect(call({ ...INPUT, completion }).value).toBe([...completion].reduce((n, c) => n + c.codePointAt(0)!, 0));
    }),
    { seed: 1, numRuns: 50 },
  );
});

test('a call can leave nothing for the next, and memory is given back', async () => {
  const call = await createSandbox(
    'mine',
    'globalThis.calls = (globalThis.calls ?? 0) + 1; globalThis.held = new Uint8Array(2 ** 23); const reward = () => calls',
  );
  expect(Array.from({ length: 20 }, () => call(INPUT).value)).toEqual(Array(20).fill(1));
});

test('nothing of the host is within reach', async () => {
  const names = [
    'fetch',
    'XMLHttpRequest',
    'WebSocket',
    'indexedDB',
    'caches',
    'postMessage',
    'importScripts',
    'process',
    'require',
    'std',
    'os',
  ];
  const code = `const reward = (input) => {
    const reached = input.constructor.constructor('return globalThis')();
    return ${JSON.stringify([...names, 'Math'])}.filter((name) => name in reached).length;
  }`;
  expect((await run(code)).value).toBe(1);
});

test.each([
  ['function reward() {\n  return 1 +* 2\n}', /^Reward mine, line 2: SyntaxError/],
  ['function reward() {\n  return 1\n', /^Reward mine, line 2: the code ends too soon/],
  ['function reward(r) {\n\n  return r.nothing.length\n}', /^Reward mine, line 3: TypeError/],
  ['function score() { return 1 }', /no function called reward/],
  ['function reward() {}', /returned nothing/],
  ['const reward = () => 0 / 0', /returned NaN, where a finite number/],
  ['const reward = () => 1e39', /returned 1e\+39, where a finite number/],
  ['const reward = () => "1"', /returned "1", where a finite number/],
  ['const reward = async () => 1', /cannot be async/],
  ['import fs from "node:fs"; const reward = () => 1', /could not load module/],
  ['const reward = (r) => reward(r) + 1', /stack overflow|nest too deeply/],
  ['const reward = () => JSON.parse("[".repeat(1e6))', /stack overflow|nest too deeply/],
  ['function reward() { const all = []; for (;;) all.push(new Uint8Array(2 ** 20)) }', /more than 64 MiB/],
  ['const all = []; function reward() { for (;;) all.push({ a: "x".repeat(100) + all.length }) }', /more than 64 MiB/],
])('refuses %s', async (code, message) => {
  await expect(run(code)).rejects.toMatchObject({ name: 'InputError', message: expect.stringMatching(message) });
});
