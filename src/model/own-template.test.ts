import { expect, it } from 'vitest';
import { stoppingAt } from './engine/draft.ts';
import { filesWithTemplate, type TemplateKeys } from './own-template.ts';
import { filesOf, fixtureFolder, withKeys } from './testing/folders.ts';
import { openTokenizer } from './tokenizer.ts';
import type { ChatMessage } from './types.ts';

const LLAMA = fixtureFolder('llama/model');
const NONE: TemplateKeys = { apply_chat_template: null, chat_template: null, chat_template_kwargs: null };
const HELLO: ChatMessage[] = [{ role: 'user', content: 'hello' }];

const open = async (keys: Partial<TemplateKeys>, folder = LLAMA) =>
  openTokenizer(await filesWithTemplate(filesOf(folder), { ...NONE, ...keys }));

it("gives the user's template its arguments, once however often the weights are opened", async () => {
  const keys = {
    ...NONE,
    chat_template:
      '{{ messages[0].content }} {{ "short" if enable_thinking is false else "long" }} {{ more.a[0] is none }} {{ more.a[1] }}',
    chat_template_kwargs: { enable_thinking: false, more: { a: [null, 'null %} "{{ 1 }}"\n'] } },
  };
  const files = await filesWithTemplate(filesOf(LLAMA), keys);
  expect((await openTokenizer(files)).chatText(HELLO)).toMatch(/^hello short true null %\} "\{\{ 1 \}\}"\n$/i);
  expect(await filesWithTemplate(files, { ...keys, chat_template: null })).toBe(files);
});

it('changes nothing by default', async () => {
  const files = filesOf(LLAMA);
  expect(await filesWithTemplate(files, NONE)).toBe(files);
});

it('takes text as the prompt when asked, or when the model has no template', async () => {
  const { PreTrainedTokenizer } = await import('@huggingface/transformers');
  const theirs = new PreTrainedTokenizer(JSON.parse(String(LLAMA['tokenizer.json'])), {});
  const bare = withKeys(LLAMA, 'tokenizer_config.json', { chat_template: undefined });
  delete bare['chat_template.jinja'];
  for (const tokenizer of [await open({ apply_chat_template: false }), await open({}, bare)]) {
    expect(tokenizer.encodeChat(HELLO)).toEqual(theirs.encode('hello'));
    expect(
      tokenizer.chatText([{ role: 'system', content: 'Hi.' }, ...HELLO, { role: 'assistant', content: ' you' }]),
    ).toBe('Hi.\n\nhello you');
  }
  const insisting = await open({ apply_chat_template: true }, bare);
  expect(() => insisting.chatText(HELLO)).toThrow('there is no chat template');
});

it("leaves the assistant's last turn open", async () => {
  const prefilled: ChatMessage[] = [...HELLO, { role: 'assistant', content: 'So: ' }];
  const keeping = await open({ chat_template: '{% for message in messages %}[{{ message.content }}]{% endfor %}' });
  expect(keeping.chatText(prefilled)).toBe('[hello][So: ');
  const trimming = await open({});
  expect(trimming.chatText(prefilled)).toBe(`${trimming.chatText(HELLO)}So:`);
});

it('ends a completion at the token that finishes a stop string', async () => {
  const tokenizer = await open({});
  const ids = tokenizer.encode('a long way before 終わり and after');
  const hasEnded = stoppingAt(tokenizer, ['never', '終わり'])!;
  const length = ids.findIndex((_, i) => hasEnded(ids.slice(0, i + 1))) + 1;
  expect(tokenizer.decode(ids.slice(0, length))).toBe('a long way before 終わり');
});
