import { expect, it } from 'vitest';
import { paid } from './testing.ts';

const texts = (...all: string[]) => all.map((text) => ({ text }));

it("counts open-r1's tags and steps", async () => {
  const whole = '<think>\na\n</think>\n<answer>\nb\n</answer>';
  expect(await paid('tag_count', texts(whole, '<think>\na</think>', whole + whole, ''))).toEqual([1, 0.25, 0, 0]);
  expect(await paid('reasoning_steps', texts('Step 1: a\n- b', 'First, Next, Next, Finally,', 'a\n2. b'))).toEqual([
    2 / 3,
    1,
    0,
  ]);
});

it('pays brevity within a group, but not for a wrong answer', async () => {
  const replies = texts('7', '8', 'so \\boxed{7}');
  expect(await paid('length', replies, ['7'])).toEqual([0.5, 0, -0.5]);
  expect(await paid('length', replies)).toEqual([0.5, 0.5, -0.5]);
  expect(await paid('length', texts('a', 'b'))).toEqual([0, 0]);
});

it('scales by characters under cosine, and does not rise again past its length', async () => {
  const values = await paid('cosine', texts('7 ', '7       ', '8 ', '8   '), ['7'], { cosine_max_len: 4 });
  expect(values).toEqual([0.75, 0.5, -0.25, -0.5].map((value) => expect.closeTo(value, 12)));
});

it('penalises repeated words in any case, and the last tokens before a limit', async () => {
  expect(await paid('repetition_penalty', texts('a b A B a', 'a b', ''), [], { repetition_n_grams: 2 })).toEqual([
    -0.5, 0, 0,
  ]);
  const replies = [6, 8, 10, 11].map((length) => ({ text: '', ids: Array<number>(length).fill(0) }));
  expect(await paid('soft_overlong_punishment', replies, [], { max_completion_len: 10, soft_punish_cache: 4 })).toEqual(
    [0, -0.5, -1, -1],
  );
  expect(await paid('soft_overlong_punishment', replies, [], { max_completion_len: 10, soft_punish_cache: 0 })).toEqual(
    [0, 0, 0, -1],
  );
});

it.each([
  ['^<a>.*</a>$', [1, 0, 0]],
  [String.raw`(?i)\A(?P<tag><a>).*</a>\Z`, [1, 1, 0]],
  ['</a>', [1, 0, 1]],
])('finds the pattern %s', async (pattern, expected) => {
  expect(await paid('regex', texts('<a>\n</a>', '<A></A>', 'x<a></a>'), [], { reward_regex: pattern })).toEqual(
    expected,
  );
});

it('refuses a pattern that is missing or broken', async () => {
  await expect(paid('regex', [])).rejects.toThrow('needs a pattern in reward_regex');
  await expect(paid('regex', [], [], { reward_regex: '(' })).rejects.toThrow(
    'reward_regex must be a regular expression',
  );
});

it('checks JSON against a schema, after any reasoning and inside a fence', async () => {
  const schema = {
    type: 'object',
    required: ['n'],
    properties: { n: { $ref: '#/$defs/count' } },
    $defs: { count: { type: 'integer', minimum: 0 } },
  };
  const replies = texts('{"n": 2}', '<think>{}</think>```json\n{"n": 0}\n```', '{"n": -1}', '{}', 'It is {"n": 2}', '');
  expect(await paid('json_schema', replies, [], { reward_json_schema: schema })).toEqual([1, 1, 0, 0, 0, 0]);
  expect(await paid('json_schema', replies)).toEqual([1, 1, 1, 1, 0, 0]);
  await expect(paid('json_schema', replies, [], { reward_json_schema: { $ref: '#/nowhere' } })).rejects.toThrow(
    'reward_json_schema cannot be used',
  );
});

it('reads JSON that a prefill began', async () => {
  const keys = { reward_json_schema: { required: ['n'] } };
  expect(await paid('json_schema', texts(' 2}', ' 2'), [], keys, 'Here it is: {"n":')).toEqual([1, 0]);
  expect(await paid('json_schema', texts('{"n": 2}```'), [], keys, '```json\n')).toEqual([1]);
  expect(await paid('json_schema', texts('{"n": 2}'), [], keys, 'Here it is:')).toEqual([1]);
});

it('refuses a misspelt schema, and takes notes that are no keywords', async () => {
  const under = (reward_json_schema: object) => paid('json_schema', texts('{}'), [], { reward_json_schema });
  await expect(under({ properties: { n: { type: 'int' } } })).rejects.toThrow(/a type must be one of .* not "int"/);
  await expect(under({ requird: ['n'] })).rejects.toThrow('requird is no keyword. Did you mean required?');
  expect(await under({ title: 'A', description: 'B', 'x-order': 1, properties: { types: true } })).toEqual([1]);
});
