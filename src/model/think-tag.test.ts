/** A model whose chat template opens the think block, from its template to its rewards. */
import { beforeAll, expect, it } from 'vitest';
import { datasetOf } from '../data/dataset.ts';
import { afterReasoning } from '../methods/rlpr/probe.ts';
import { Prompts } from '../rl/prompts.ts';
import { warmUpBatches } from '../rl/warm-up.ts';
import { resolveConfig } from '../runs/config/resolve.ts';
import { shownGroup } from '../runs/folder/shown.ts';
import { assembled, testTrainer } from '../runs/testing.ts';
import { TextStream } from './completion-text.ts';
import { completionText } from './engine/draft.ts';
import { openModel } from './pretrained.ts';
import { filesOf, fixtureFolder } from './testing/folders.ts';
import type { PretrainedModel } from './types.ts';

const TEMPLATE = `{% for m in messages %}[{{ m.content }}]{% endfor %}{% if add_generation_prompt %}{{ '<think>\\n' }}{% endif %}`;
const REST = 'Legs.\n</think><answer>Otter</answer>';
const rows = datasetOf('rows', [{ problem: 'What swims?', answers: ['Otter'] }]);
const data = { train: rows, heldOut: rows };
const configOf = (values: object) =>
  resolveConfig([
    { source: 'test', values: { method: 'multi-answer', system_prompt: '', max_completion_length: 48, ...values } },
  ]).config;

let model: PretrainedModel;
beforeAll(async () => {
  model = await openModel(filesOf({ ...fixtureFolder('llama/model'), 'chat_template.jinja': TEMPLATE }));
});

it.each([REST, `<think>\n${REST}`])('starts the reply %j with one tag, whole or streamed', (written) => {
  const { tokenizer } = model;
  const completionIds = [...tokenizer.encode(written), tokenizer.stopIds[0]];
  expect(completionText(tokenizer, { completionIds, truncated: false })).toBe(`<think>\n${REST}`);
  const stream = new TextStream(tokenizer);
  for (const id of completionIds) {
    const before = stream.text;
    stream.add([id]);
    expect(stream.text.startsWith(before)).toBe(true);
  }
  expect(stream.text).toBe(`<think>\n${REST}`);
});

it('does not teach the tag again in a warm-up', async () => {
  const { tokenizer } = model;
  const config = configOf({ sft_steps: 1, sft_batch_size: 1 });
  const { task } = await assembled(config, { data, tokenizer });
  const prompts = await Prompts.read(
    rows,
    (row) => tokenizer.encodeChat(task.messages(row)),
    100,
    () => {},
  );
  const [[{ promptIds, completionIds }]] = (await warmUpBatches(config, prompts, task, tokenizer, 200)).batches;
  expect(tokenizer.decode([...promptIds, ...completionIds]).match(/<\/?think>/g)).toEqual(['<think>', '</think>']);
});

it("has one tag before RLPR's reference", () => {
  const { tokenizer } = model;
  const prompt = tokenizer.chatText([{ role: 'user', content: 'Why?' }]);
  const probe = afterReasoning(tokenizer, configOf({ method: 'rlpr' }), prompt, `<think>\n${REST}`, 'Seal');
  expect(tokenizer.decode(probe.promptIds).trim()).toBe('[Why?]<think>\nLegs.\n</think><answer>');
});

it('pays the format under a grammar, which forces no second tag, and reports the unaided rate', async () => {
  const sizes = { max_steps: 1, num_generations: 2, per_device_train_batch_size: 2, num_generations_eval: 1 };
  const config = configOf({ ...sizes, constrained_decoding: true, think_text: 'Legs.', max_answer_tokens: 2 });
  const { trainer, events } = await testTrainer({ config, model, data });
  let last;
  for await (const event of events) if (event.type === 'step') last = event;
  trainer.dispose();

  const [rollout] = last.groups[0].rollouts;
  expect(model.tokenizer.decode(rollout.completionIds)).toMatch(/^ Legs\.<\/think>/);
  // The weights are random, so only the grammar gives the format.
  expect(last.metrics).toMatchObject({
    eval_format_rate: 1,
    eval_unaided_format_rate: 0,
    'rewards/format_reward/mean': 1,
  });
  expect(last.metrics.grammar_loss).toBeGreaterThan(0);
  const [{ tokens, text }] = shownGroup({ ...last.groups[0], rollouts: [rollout] }, model).rollouts;
  expect(text.slice(0, tokens.lengths[0])).toBe(
    `<think>\n${model.tokenizer.decode(rollout.completionIds.slice(0, 1))}`,
  );
});

it('puts no tag before a reply that goes on from a prefill', async () => {
  const asked = { role: 'user', content: 'What swims?' } as const;
  const chats = datasetOf('chats', [
    { problem: 'a', answers: ['Otter'], messages: [asked] },
    { problem: 'b', answers: ['Otter'], messages: [asked, { role: 'assistant', content: 'The' }] },
  ]);
  const config = configOf({
    method: 'grpo',
    num_generations: 2,
    per_device_train_batch_size: 4,
    max_completion_length: 2,
    max_steps: 1,
    shuffle_dataset: false,
  });
  const { events } = await testTrainer({ config, model, data: { train: chats, heldOut: datasetOf('none', []) } });
  const opened: boolean[] = [];
  for await (const event of events)
    if (event.type === 'step')
      opened.push(...event.groups.map(({ rollouts }) => rollouts[0].text.startsWith('<think>')));
  expect(opened).toEqual([true, false]);
});
