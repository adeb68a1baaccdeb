import { expect, it } from 'vitest';
import { followUp, type FollowUpSampler } from './follow-ups.ts';

const [STOP, CUE] = [0, 9];

it.each([
  ['a stop id', [2, 3, STOP], false],
  ['a stop string', [2, 3], false],
  ['the limit', [2, 3], true],
])('goes on from all that was written before %s', async (_, completionIds, truncated) => {
  const generation = { text: 'No tags.', completionIds, truncated, logprobs: [], meanEntropy: 0 };
  const asked: (readonly number[])[] = [];
  const sampler: FollowUpSampler = {
    tokenizer: { stopIds: [STOP], encode: () => [CUE], decode: () => '' },
    plan: { sequenceLength: 128 },
    logprobs: () => Promise.resolve([]),
    generate: (requests) => Promise.resolve(requests.map(({ promptIds }) => (asked.push(promptIds), generation))),
  };
  await followUp(sampler, ['ans_at_end'], [{ promptIds: [1], generation }]);
  expect(asked).toEqual([[1, 2, 3, CUE]]);
});
