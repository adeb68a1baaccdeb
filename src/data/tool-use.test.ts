import { expect, test } from 'vitest';
import { toolCall } from '../base/chat.ts';
import type { Row } from './dataset.ts';
import type { ReadOptions } from './read.ts';
import { memoryFile, wholeRows } from './testing.ts';

const WEATHER = {
  name: 'weather',
  description: 'Today.',
  parameters: { type: 'object', properties: { city: { type: 'string' } } },
};
const tools = [{ type: 'function', function: WEATHER }];
const CALL = toolCall('weather', { city: 'Oslo' });

const question = { role: 'user', content: 'Is it cold in Oslo?' };
const calling = { role: 'assistant', content: '', tool_calls: [CALL] };
const result = { role: 'tool', name: 'weather', content: '{"celsius":-3}' };
const reply = { role: 'assistant', content: 'Yes.' };

async function rowOf(record: object, options?: ReadOptions): Promise<Row> {
  return (
    await wholeRows(memoryFile('rows.jsonl', `${JSON.stringify(record)}\n`.repeat(2)), {
      needsAnswers: false,
      ...options,
    })
  )[0];
}

const OPEN_AI = [
  question,
  {
    role: 'assistant',
    content: null,
    tool_calls: [{ id: 'a', type: 'function', function: { name: 'weather', arguments: '{"city": "Oslo"}' } }],
  },
  { role: 'tool', tool_call_id: 'a', content: { celsius: -3 } },
  reply,
];
const SHARE_GPT = [
  { from: 'human', value: question.content },
  { from: 'function_call', value: JSON.stringify(CALL.function) },
  { from: 'observation', value: result.content },
  { from: 'gpt', value: 'Yes.' },
];

test.each([
  ["transformers'", { tools, messages: [question, calling, result, reply] }],
  ["OpenAI's", { tools, messages: OPEN_AI }],
  ["ShareGPT's", { tools: JSON.stringify([WEATHER]), messages: SHARE_GPT }],
  ['written out', { tools: [JSON.stringify(WEATHER)], messages: JSON.stringify(OPEN_AI) }],
  ["TRL's", { tools, prompt: [question], completion: [calling, result, reply] }],
])('%s layout gives the question, the tools and the turns that answer it', async (_, record) => {
  const { problem, messages, tools: shown, replies } = await rowOf(record);
  expect({ problem, messages, shown, replies }).toEqual({
    problem: question.content,
    messages: [question],
    shown: tools,
    replies: [calling, result, reply],
  });
});

test.each([
  { tools, prompt: question.content, tool_calls: [CALL] },
  { tools, prompt: [question, calling] },
  { tools: JSON.stringify([WEATHER]), question: question.content, answers: JSON.stringify([CALL.function]) },
])('the right calls may stand alone: %#', async (record) => {
  expect(await rowOf(record)).toMatchObject({ problem: question.content, tools, replies: [calling], answers: [] });
});

test('a prompt keeps the calls and results within it', async () => {
  const earlier = [question, calling, result, reply, { role: 'user', content: 'And now?' }];
  expect((await rowOf({ messages: [...earlier, reply] })).messages).toEqual(earlier);
  const { messages, replies } = await rowOf({ prompt: [question, calling, result] });
  expect({ messages, replies }).toEqual({ messages: [question, calling, result] });
});

test('results that come in another order are named by their ids', async () => {
  const calls = ['a', 'b'].map((id) => ({ id, function: { name: `tool_${id}`, arguments: '' } }));
  const results = ['b', 'a'].map((id) => ({ role: 'tool', tool_call_id: id, content: id }));
  const { messages = [] } = await rowOf({ prompt: [question, { role: 'assistant', tool_calls: calls }, ...results] });
  expect(messages.slice(2).map(({ name }) => name)).toEqual(['tool_b', 'tool_a']);
});

test('a column called tools may hold something else, and a call that cannot be read is a bad row', async () => {
  const row = await rowOf({ prompt: 'Fix a tap.', tools: ['spanner'], tool_calls: 3 });
  expect([row.tools, row.replies, row.columns?.tools]).toEqual([undefined, undefined, ['spanner']]);
  const broken = { role: 'assistant', tool_calls: [{ name: 'weather', arguments: '{"city": ' }] };
  await expect(rowOf({ messages: [question, broken] })).rejects.toThrow(
    /line 1: "messages" has a call of "weather" whose arguments/,
  );
});

test('a run that began under the rules before keeps its rows', async () => {
  const row = await rowOf({ tools, messages: [question, calling, result, reply] }, { version: 3 });
  expect(row.messages?.map(({ role }) => role)).toEqual(['user', 'assistant', 'user']);
  expect(row.tools).toBeUndefined();
});
