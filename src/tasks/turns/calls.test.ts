import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toolCall } from '../../base/chat.ts';
import { callsText, PLAIN_FORMAT, toolFormatOf } from '../../model/tool-format.ts';
import { isCall, readReply } from './calls.ts';

const MARKS = [
  '<tool_call>',
  '<tool_call><function=',
  '"ipython"',
  '<start_function_call>',
  '<|tool_call>',
  '<|tool_call_start|>',
];
const FORMATS = MARKS.map((mark) => toolFormatOf(`{% if tools %}${mark}`));
const [qwen, coder, llama, functionGemma, gemma, lfm] = FORMATS;

const SCHEMA = { properties: { city: { type: 'string' }, code: { type: 'string' } } };
const TOOLS = [{ type: 'function', function: { name: 'weather', parameters: SCHEMA } }] as const;
const CALL = toolCall('weather', { city: 'Le Puy, {a:1}', code: '12', days: [1, 2.5], hot: true });
const ARGUMENTS = JSON.stringify(CALL.function.arguments);

test.each([
  [qwen, `<tool_call>\n{"name": "weather", "arguments": ${ARGUMENTS}}\n</tool_call>`],
  [qwen, `<tool_call>{"name": "weather", "arguments": ${JSON.stringify(ARGUMENTS)}}</tool_call>`],
  [llama, ` {"name": "weather", "parameters": ${ARGUMENTS}}`],
  [llama, `{"type": "function", "name": "weather", "parameters": ${ARGUMENTS}}`],
  [
    coder,
    `<tool_call>\n<function=weather>\n<parameter=city>\nLe Puy, {a:1}\n</parameter>\n<parameter=code>\n12\n</parameter>\n<parameter=days>\n[1, 2.5]\n</parameter>\n<parameter=hot>\nTrue\n</parameter>\n</function>\n</tool_call>`,
  ],
  [
    functionGemma,
    '<start_function_call>call:weather{city:<escape>Le Puy, {a:1}<escape>,code:<escape>12<escape>,days:[1,2.5],hot:true}<end_function_call>',
  ],
  [gemma, '<|tool_call>call:weather{city:<|"|>Le Puy, {a:1}<|"|>,code:<|"|>12<|"|>,days:[1,2.5],hot:true}<tool_call|>'],
  [lfm, `<|tool_call_start|>[weather(city="Le Puy, {a:1}", code='12', days=(1, 2.5), hot=True)]<|tool_call_end|>`],
])('reads a call in its own format, and in no other: %#', (format, text) => {
  expect(readReply(format, text, TOOLS)).toEqual({ content: '', calls: [CALL] });
  for (const other of FORMATS.filter((each) => each !== format))
    expect(readReply(other, text, TOOLS).calls.filter(isCall)).toEqual([]);
});

test('a template that never mentions tools has the plain format', () => {
  expect(toolFormatOf('<tool_call>')).toBe(PLAIN_FORMAT);
  expect(toolFormatOf('{% if tools %}[AVAILABLE_TOOLS]')).toBe(PLAIN_FORMAT);
});

test('keeps the words round the calls, and takes a call within the reasoning for a thought', () => {
  const call = callsText(qwen, [CALL]);
  expect(readReply(qwen, `<think>${call}</think>Look. ${call}${call} Done.`)).toEqual({
    content: `<think>${call}</think>Look.  Done.`,
    calls: [CALL, CALL],
  });
  expect(readReply(qwen, `<think>${call}`).calls).toEqual([]);
  expect(readReply(llama, '{"name": "Ada", "age": 36}').calls).toEqual([]);
});

test.each([
  [qwen, '<tool_call>{"name": "a", "arguments": {}}', 'must end with </tool_call>'],
  [qwen, `<tool_call>{'name': 'a'}</tool_call>`, 'JSON object'],
  [qwen, '<tool_call>{"name": "a", "arguments": [1]}</tool_call>', 'JSON object'],
  [llama, '{"name": "a", "parameters": {"b": }', 'JSON object'],
  [lfm, '<|tool_call_start|>[a(1, 2)]<|tool_call_end|>', 'NAME(KEY=VALUE)'],
  [lfm, '<|tool_call_start|>[a(b=c)]<|tool_call_end|>', 'NAME(KEY=VALUE)'],
  [functionGemma, '<start_function_call>call:a{b:<escape>c}<end_function_call>', 'call:NAME'],
])('says what is wrong with a bad call: %#', (format, text, fault) => {
  expect(readReply(format, text).calls).toEqual([{ fault: expect.stringContaining(fault) }]);
});

test('reads back whatever calls it wrote', () => {
  const word = fc.stringMatching(/^[a-z][a-z_0-9]{0,8}$/);
  const value = fc.jsonValue({ maxDepth: 2 }).map((each) => JSON.parse(JSON.stringify(each)) as unknown);
  const calls = fc.array(fc.tuple(word, fc.dictionary(word, value, { noNullPrototype: true })), {
    minLength: 1,
    maxLength: 3,
  });
  const property = fc.property(fc.constantFrom(PLAIN_FORMAT, lfm), calls, (format, pairs) => {
    const written = pairs.map(([name, args]) => toolCall(name, args));
    expect(readReply(format, callsText(format, written)).calls).toEqual(written);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('never throws, whatever a model writes', () => {
  const marks = FORMATS.flatMap(({ open, close, quote = '' }) => [open, close, quote]);
  const piece = fc.constantFrom(
    ...marks,
    ...'{}[]()"\':,=\\ a1',
    'call:a',
    '"name"',
    '"arguments"',
    '<function=a>',
    '</function>',
    '<parameter=__proto__>',
    '</parameter>',
    '['.repeat(5000),
  );
  const property = fc.property(fc.constantFrom(...FORMATS), fc.array(piece, { maxLength: 20 }), (format, pieces) => {
    expect(readReply(format, format.open + pieces.join('') + format.close).calls).toBeInstanceOf(Array);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
