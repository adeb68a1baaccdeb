import { describe, expect, it } from 'vitest';
import type { Row } from '../data/dataset.ts';
import { datasetOfRecords } from '../data/records.ts';
import { underRules } from '../data/resolve.ts';
import { dataNeeds, taskFor } from '../methods/registry.ts';
import { rewardInputs } from '../rewards/custom.ts';
import { configOf } from '../runs/testing.ts';

const turn = (role: string) => (content: string) => ({ role, content });
const [system, user, assistant] = ['system', 'user', 'assistant'].map(turn);
const FEW_SHOT = [system('Be terse.'), user('1 + 1?'), assistant('2'), user(' 3 + 4?\u00A0')];

async function rowOf(record: object, values: object = {}, rules: 2 | 3 = 3): Promise<Row> {
  const config = configOf(values);
  const dataset = await datasetOfRecords('rows', [record], { ...config, ...dataNeeds(config) });
  return (await underRules(dataset, rules).rows([0]))[0];
}

const sent = async (record: object, values: object = {}, rules?: 2 | 3) =>
  taskFor(configOf(values)).messages(await rowOf({ answer: '7', ...record }, values, rules));

describe('the plain task', () => {
  it('sends a chat as it is, and text to the letter', async () => {
    expect(await sent({ prompt: FEW_SHOT }, { system_prompt: 'Other.' })).toEqual(FEW_SHOT);
    expect(await sent({ prompt: '  def f():\u00A0e\u0301 ' })).toEqual([user('  def f():\u00A0e\u0301 ')]);
    expect(await sent({ prompt: 'Q' }, { system_prompt: 'S' })).toEqual([system('S'), user('Q')]);
  });

  it('takes the prompt column over the question that it was made from', async () => {
    expect(await sent({ question: '3 + 4?', prompt: 'Q: 3 + 4?\nA:' })).toEqual([user('Q: 3 + 4?\nA:')]);
    expect((await rowOf({ question: 'a', prompt: 'b', answer: 'c' }, { method: 'multi-answer' })).problem).toBe('a');
  });

  it('takes answers from a solution column, unless that is prose', async () => {
    expect((await rowOf({ prompt: 'Q', solution: 'So it is \\boxed{7}.' })).answers).toEqual(['7']);
    await expect(rowOf({ prompt: 'Q', solution: 'Add them up. '.repeat(9) })).rejects.toThrow('right answers');
  });

  it('goes on from a last turn of the assistant, which a reward sees as part of the reply', async () => {
    const prompt = [...FEW_SHOT, assistant('It is')];
    expect(await sent({ prompt })).toEqual(prompt);
    const [{ messages, completion }] = rewardInputs(taskFor(configOf({})), await rowOf({ prompt, answer: 7 }), [
      { text: ' 7' },
    ]);
    expect([completion, messages]).toEqual([' 7', [...FEW_SHOT, assistant('It is 7')]]);
  });

  it.each([
    { prompt: [...FEW_SHOT, assistant('It is 7.')] },
    { prompt: [...FEW_SHOT, assistant('<answer>7</answer>')] },
    { messages: [...FEW_SHOT, assistant('Seven, I think.')] },
  ])('never sends a finished reply: %j', async (record) => {
    expect(await sent(record)).toEqual(FEW_SHOT);
  });

  it('keeps a prefill that all rows share in the rows whose answer it happens to end with', async () => {
    const lastTurns = async (...pairs: [turn: string, answer: string][]) => {
      const records = pairs.map(([last, answer]) => ({ prompt: [user('Q'), assistant(last)], answer }));
      const rows = await (await datasetOfRecords('rows', records, {})).rows([0, 1]);
      return rows.map(({ messages }) => messages?.at(-1)?.content);
    };
    expect(await lastTurns(['Step 1:', '1'], ['Step 1:', '2'])).toEqual(['Step 1:', 'Step 1:']);
    expect(await lastTurns(['It is 1', '1'], ['It is 1', '1'])).toEqual(['Q', 'Q']);
    expect(await lastTurns(['It is 1', '1'], ['It is', '2'])).toEqual(['Q', 'It is']);
  });

  it('adds the options that are mapped with a chat to its question', async () => {
    const record = { prompt: [user('Which?')], choices: ['x', 'y'], answer: 'B' };
    expect(await sent(record, { dataset_problem_column: ['prompt', 'choices'] })).toEqual([user('Which?\nA. x\nB. y')]);
  });
});

describe.each(['multi-answer', 'rlpr', 'rosa', 'evo-pi'])('%s', (method) => {
  const values = { method, system_prompt: 'Use the tags.' };

  it("keeps a chat's turns, and adds its instructions to the system message", async () => {
    const messages = await sent({ question: 'other', prompt: FEW_SHOT }, values);
    expect(messages).toEqual([system('Be terse.\n\nUse the tags.'), ...FEW_SHOT.slice(1)]);
  });

  it('adds nothing to a chat that asks for the tags itself', async () => {
    const prompt = [system('Answer inside <answer> tags.'), user('3 + 4?')];
    expect(await sent({ prompt }, values)).toEqual(prompt);
  });

  it('sends one text in a run that began with such prompts', async () => {
    const messages = await sent({ prompt: FEW_SHOT }, values, 2);
    expect(messages).toEqual([system('Use the tags.'), user(expect.stringContaining('user: 1 + 1?\n\nassistant: 2'))]);
  });
});
