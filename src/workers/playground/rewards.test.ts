import { expect, it, onTestFinished } from 'vitest';
import { nodeHost } from '../../cli/host.ts';
import { PASSED_FUNCTION } from '../../config/custom-rewards.ts';
import { taskFor } from '../../methods/registry.ts';
import type { Tokenizer } from '../../model/types.ts';
import { serveJudge } from '../../rewards/judge/testing.ts';
import { configOf } from '../../runs/testing.ts';
import { payReplies } from './rewards.ts';

const EXAMPLE = {
  row: { problem: 'Two and two?', answers: ['4'], columns: { worth: 5 } },
  isTyped: false,
  judgeKeys: {},
};
const TYPED = { row: { problem: 'Three?', answers: [] }, isTyped: true, judgeKeys: {} };
const OWN = {
  reward_funcs: ['accuracy', 'worth', 'letters'],
  reward_weights: [1, 2, 10],
  custom_rewards: {
    worth: 'export default ({ row }) => row.worth ?? 0',
    letters: 'export default (x) => x.completion.length',
  },
};

function pay(values: object, question: Parameters<typeof payReplies>[1]): ReturnType<typeof payReplies> {
  const config = configOf(values);
  const generations = ['4', 'five'].map((text) => ({
    text,
    completionIds: [1],
    logprobs: [0],
    meanEntropy: 0,
    truncated: false,
  }));
  const replies = { config, task: taskFor(config), promptIds: [], tokenizer: {} as Tokenizer, generations };
  return payReplies(nodeHost({ allowRewards: true }), question, replies);
}

it("pays each reply to an example with the row's answers and columns", async () => {
  expect(await pay(OWN, EXAMPLE)).toEqual({
    payments: [
      { rewards: { accuracy: 1, worth: 5, letters: 1 }, reward: 21 },
      { rewards: { accuracy: 0, worth: 5, letters: 4 }, reward: 50 },
    ],
    notes: [],
  });
});

it('leaves out what a typed prompt cannot be paid, with the total, and says why', async () => {
  expect(await pay(OWN, TYPED)).toEqual({
    payments: [{ rewards: { letters: 1 } }, { rewards: { letters: 4 } }],
    notes: [
      'The reward accuracy is not shown: it needs right answers, and a typed prompt has none.',
      "The reward worth is not shown: it reads the row's columns, and a typed prompt has none.",
    ],
  });
});

it.each([
  [PASSED_FUNCTION, /mine is not shown: it was a function of the program/],
  ['export default ({ row }) => row.absent.length', /The rewards are not shown\. Reward mine.*TypeError/s],
])('says why a reward has no value (%#)', async (mine, note) => {
  const paid = await pay({ reward_funcs: ['mine'], custom_rewards: { mine } }, EXAMPLE);
  expect(paid).toEqual({ payments: [], notes: [expect.stringMatching(note)] });
});

it('sends nothing to a judge that the user was not told of', async () => {
  const server = await serveJudge(() => 'Yes');
  onTestFinished(() => server.close());
  const judged = { reward_funcs: ['judge'], judge_model: 'referee', judge_url: server.baseUrl };
  expect((await pay(judged, TYPED)).notes).toEqual([expect.stringContaining(`would send text to ${server.baseUrl}`)]);
  expect(server.requests).toEqual([]);
  const { payments } = await pay(judged, { ...TYPED, judgeKeys: { [server.baseUrl]: '' } });
  expect(payments.map(({ reward }) => reward)).toEqual([1, 1]);
});
