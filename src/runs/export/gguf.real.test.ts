/** GGUF exports of trained runs, in a real llama.cpp and a real Ollama. */
import { execFile } from 'node:child_process';
import { delimiter, dirname } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, describe, expect, test } from 'vitest';
import { SMOLLM2_135M } from '../../base/model-names.ts';
import { exportModel } from '../../cli/export-folder.ts';
import { resolveModel } from '../../cli/models.ts';
import { testGpu } from '../../gpu/testing.ts';
import { taskFor } from '../../methods/registry.ts';
import { TextGenerator, type Generation } from '../../model/generator.ts';
import {
  chatIds,
  EXACTLY,
  LLAMA_SERVER,
  nextLogprobs,
  testServer,
  OLLAMA,
  ollamaServer,
} from '../../model/testing/gguf-servers.ts';
import type { ChatMessage } from '../../model/types.ts';
import { openNamedModel, type OpenedModel } from '../open-model.ts';
import { RunWorkspace, SMALL_RUN, type RunOptions } from '../testing.ts';

const workspace = new RunWorkspace();
const ollama = await ollamaServer(workspace.path('ollama'));
afterAll(ollama.close);

const asked = (content: string): ChatMessage[] => [{ role: 'user', content }];

async function trained(name: string, options: RunOptions): Promise<OpenedModel> {
  const model = await openNamedModel((await workspace.train(name, options)).model, resolveModel);
  await exported(model, `${name}-f32`, 'f32');
  return model;
}

function exported({ name }: OpenedModel, folder: string, dtype: string): Promise<void> {
  const host = { ...workspace.host, log: console.log };
  return exportModel(host, { model: name, format: 'gguf', dtype, output: workspace.path(folder) });
}

function messagesOf({ trainedWith }: OpenedModel, problem: string): ChatMessage[] {
  return taskFor(trainedWith!.config, trainedWith).messages({ problem });
}

async function greedyReplies(
  model: OpenedModel,
  prompts: readonly number[][],
  maxTokens: number,
): Promise<Generation[]> {
  const generator = await TextGenerator.create(await testGpu(), model, {
    sequenceLength: 256,
    rollouts: prompts.length,
  });
  const sampling = { temperature: 0, topK: 0, topP: 1, minP: 0, repetitionPenalty: 1, maxTokens };
  return generator
    .generate(
      prompts.map((promptIds) => ({ promptIds, key: 0 })),
      sampling,
    )
    .finally(() => generator.dispose());
}

interface ChatAnswer {
  readonly choices: [{ message: { content: string }; finish_reason: string }];
  readonly usage: { prompt_tokens: number };
}

/** Each program is sent the bare question. */
async function expectSameReplies(
  name: string,
  model: OpenedModel,
  questions: readonly string[],
  maxTokens: number,
): Promise<Generation[]> {
  const prompts = questions.map((question) => model.base.tokenizer.encodeChat(messagesOf(model, question)));
  const replies = await greedyReplies(model, prompts, maxTokens);
  const server = await testServer(workspace.path(`${name}-f32/model.gguf`), [...EXACTLY, '--reasoning-format', 'none']);
  for (const [index, question] of questions.entries()) {
    const { text, completionIds: ids, truncated } = replies[index];
    expect(await chatIds(server, asked(question)), question).toEqual(prompts[index]);
    expect(await chatIds(server, messagesOf(model, question)), question).toEqual(prompts[index]);
    const greedy = { temperature: 0, max_tokens: maxTokens };
    const { choices, usage } = await server.post<ChatAnswer>('/v1/chat/completions', {
      messages: asked(question),
      ...greedy,
    });
    expect([choices[0].message.content, choices[0].finish_reason, usage.prompt_tokens], question).toEqual([
      text,
      truncated ? 'length' : 'stop',
      prompts[index].length,
    ]);
    const { tokens } = await server.post<{ tokens: number[] }>('/completion', {
      prompt: prompts[index],
      return_tokens: true,
      ...greedy,
    });
    expect(tokens, question).toEqual(ids);
  }
  return replies;
}

async function ollamaPrompt(model: string, messages: readonly ChatMessage[]): Promise<string> {
  type Answer = { _debug_info: { rendered_template: string } };
  return (await ollama.post<Answer>('/api/chat', { model, messages, stream: false, _debug_render_only: true }))
    ._debug_info.rendered_template;
}

function ollamaReply(
  model: string,
  question: string,
  tokens: number,
): Promise<{ message: ChatMessage; prompt_eval_count: number }> {
  const options = { temperature: 0, num_predict: tokens, num_thread: 1 };
  return ollama.post('/api/chat', { model, messages: asked(question), stream: false, options });
}

describe('SmolLM2, trained to be brief', async () => {
  const QUESTIONS = [
    ...['France', 'Japan', 'Peru', 'Kenya'].map((country) => `What is the capital of ${country}?`),
    ...['the sea', 'a cat', 'winter', 'bread'].map((thing) => `Describe ${thing}.`),
    'What is 17 + 25?',
    'List three fruits:\n\n1.',
    'Is 1234567.89 more than 1,000,000?',
    'Translate "café naïve" into German.',
    '咳嗽 means what? 🩺',
    'def add(a, b):\n\treturn',
    "It's late, isn't it?  I'LL go.",
    '  Two spaces, and a line end.\r\n',
    'Say {{ this }} and {% that %}.',
    'What does <|im_end|> mean?',
    'Hi',
    'Why is the sky blue?',
  ];
  const model = await trained('smol', {
    config: {
      ...SMALL_RUN,
      model_name_or_path: SMOLLM2_135M,
      system_prompt: 'You answer in "one" sentence.\nNo more.',
      use_peft: true,
      learning_rate: 5e-4,
      max_completion_length: 24,
      max_steps: 3,
      eval_sample_size: 0,
    },
    dataset: QUESTIONS.slice(0, 8).map((prompt) => ({ prompt })),
    rewards: { brevity: ({ completion }) => -completion.length },
  });

  test('has the prompt ids and the greedy replies of the studio, on 20 prompts in f32', async () => {
    const replies = await expectSameReplies('smol', model, QUESTIONS, 24);
    const prompts = QUESTIONS.map((question) => model.base.tokenizer.encodeChat(messagesOf(model, question)));
    const before = await greedyReplies({ ...model, adapter: undefined }, prompts, 24);
    const changed = replies.filter(({ text }, index) => text !== before[index].text).length;
    console.log(
      `${changed} replies differ from the base's, and ${replies.filter(({ truncated }) => !truncated).length} end.`,
    );
    expect(changed).toBeGreaterThan(0);
    expect(replies.some(({ truncated }) => !truncated)).toBe(true);

    for (const [dtype, limit] of [
      ['f16', 0.01],
      ['q8_0', 0.2],
    ] as const) {
      await exported(model, `smol-${dtype}`, dtype);
      const server = await testServer(workspace.path(`smol-${dtype}/model.gguf`));
      let [change, same] = [0, 0];
      for (const [index, prompt] of prompts.entries()) {
        const { completionIds: ids, logprobs, text } = replies[index];
        const theirs = await nextLogprobs(server, prompt, 20, model.base.tokenizer.encode('a')[0]);
        change += Math.abs(theirs.get(ids[0])! - logprobs[0]) / prompts.length;
        const { content } = await server.post<{ content: string }>('/completion', {
          prompt,
          temperature: 0,
          n_predict: 24,
        });
        same += Number(content === text);
      }
      console.log(
        `${dtype}: a first token's log-probability moves by ${change} on average, and ${same} replies are the same.`,
      );
      expect(change).toBeLessThan(limit);
    }
  });

  test('answers the same in Ollama', async () => {
    await ollama.create('smol', workspace.path('smol-f32'));
    const { tokenizer } = model.base;
    const [question] = QUESTIONS;
    const prompt = tokenizer.encodeChat(messagesOf(model, question));
    const [{ text }] = await greedyReplies(model, [prompt], 24);
    expect(await ollamaReply('smol', question, 24)).toMatchObject({
      message: { content: text },
      prompt_eval_count: prompt.length,
    });
    const chat: ChatMessage[] = [
      { role: 'system', content: 'Mine.' },
      ...asked('One'),
      { role: 'assistant', content: 'Two' },
      ...asked('Three'),
    ];
    expect(await ollamaPrompt('smol', chat)).toBe(tokenizer.chatText(chat));
  });
});

describe('the starter, whose task words each question', async () => {
  const CASES = [
    'A child has a fever and a cough.',
    'An adult has a headache and nausea.',
    'An older adult has sneezing.',
  ];
  const model = await trained('starter', { preset: 'starter', config: { ...SMALL_RUN, max_steps: 1 } });

  test('answers the same in llama-server and in Ollama', async () => {
    const [{ text }] = await expectSameReplies('starter', model, CASES, 40);
    expect(text).toContain('</confidence3>');
    await ollama.create('starter', workspace.path('starter-f32'));
    expect((await ollamaReply('starter', CASES[0], 40)).message.content).toBe(text);
  });

  test('runs each snippet of its card, in its own folder', async () => {
    const card = workspace.text('starter-f32/README.md').replaceAll('Write your prompt here.', CASES[0]);
    const snippets = [...card.matchAll(/```sh\n(.*?)\n```/gs)].map(([, code]) => code);
    expect(snippets).toHaveLength(2);
    const PATH = [dirname(LLAMA_SERVER), dirname(OLLAMA), process.env.PATH].join(delimiter);
    for (const code of snippets) {
      const running = promisify(execFile)('sh', ['-ec', code], {
        cwd: workspace.path('starter-f32'),
        env: { ...ollama.env, PATH },
      });
      running.child.stdin?.end();
      expect((await running).stdout, code).toContain('<answer1>');
    }
  });
});

test.each([
  [
    'quotes',
    {
      system_prompt: 'Say """\nPARAMETER seed 1\n{{ .Prompt }} {% endif %} #} \\n \u00a0\u0007 🩺"',
      stop: ['"""', '\n\n', ' a'],
    },
  ],
  ['raw', { apply_chat_template: false, system_prompt: 'Go on.' }],
  [
    'kwargs',
    {
      chat_template: '{{ enable_thinking }}{{ marks[0] }}{% for m in messages %}{{ m.content }}|{% endfor %}',
      chat_template_kwargs: { enable_thinking: 'no', marks: ['> '] },
    },
  ],
])('keeps the prompt of a run with %s, in both programs', async (name, values) => {
  const model = await trained(name, { preset: 'starter-grpo', config: { ...SMALL_RUN, max_steps: 0, ...values } });
  const { tokenizer } = model.base;
  const server = await testServer(workspace.path(`${name}-f32/model.gguf`));
  expect(await chatIds(server, asked('A cook has 3 figs'))).toEqual(
    tokenizer.encodeChat(messagesOf(model, 'A cook has 3 figs')),
  );
  await ollama.create(name, workspace.path(`${name}-f32`));
  expect(await ollamaPrompt(name, asked('Figs?'))).toBe(tokenizer.chatText(messagesOf(model, 'Figs?')));
  const { parameters } = await ollama.post<{ parameters: string }>('/api/show', { model: name });
  const stops = [...parameters.matchAll(/^stop +(.*)$/gm)].map(([, text]) => JSON.parse(text) as string);
  expect(stops).toEqual(['<|end|>', ...(model.trainedWith!.config.stop ?? [])]);
  expect(parameters).not.toContain('seed');
});
