/** What a user's reward was given for a stored rollout, put together again. */
import { InputError } from '../../base/errors.ts';
import { scan, type Dataset, type Row } from '../../data/dataset.ts';
import { rewardInputs } from '../../rewards/custom.ts';
import type { RewardInput } from '../../rewards/sandbox/contract.ts';
import { recordHash } from '../folder/shown.ts';
import type { StoredGroup } from './rank.ts';

/** The samples hold no row's other columns, which may be private or large. They are looked up only for code that names `row`. */
export function readsRow(code: string): boolean {
  return /\brow\b/.test(code);
}

/** The training row of each group. */
export async function rowsOf(groups: readonly StoredGroup[], train: Dataset): Promise<Row[]> {
  const promptOf = ({ problem, answers }: StoredGroup | Row): string => JSON.stringify([problem, answers]);
  const keys = groups.map((group) => `${group.recordHash} ${promptOf(group)}`);
  const [prompts, wanted] = [new Set(groups.map(promptOf)), new Set(keys)];
  /** Null where rows that differ fit equally, as they can in samples that have no hash. */
  const found = new Map<string, Row | null>();
  for await (const row of scan(train)) {
    const prompt = promptOf(row);
    if (!prompts.has(prompt)) continue;
    for (const key of [`${recordHash(row)} ${prompt}`, `undefined ${prompt}`].filter((each) => wanted.has(each))) {
      const earlier = found.get(key);
      found.set(key, earlier === undefined || (earlier && recordHash(earlier) === recordHash(row)) ? row : null);
    }
  }
  return groups.map(({ step, group }, i) => {
    const row = found.get(keys[i]);
    if (row) return row;
    const fault = row === null ? 'several rows that differ, with' : 'no row with';
    throw new InputError(`${train.name} has ${fault} prompt ${group + 1} of step ${step}.`);
  });
}

/** With no `row`, its record has only the problem and the answers. */
export function inputsOf(
  { problem, answers, messages, rollouts }: StoredGroup,
  row: Row = { problem, answers },
): RewardInput[] {
  const readings = new Map(rollouts.map(({ text, reading }) => [text, reading]));
  const asStored: Parameters<typeof rewardInputs>[0] = {
    messages: () => [...(messages ?? [{ role: 'user', content: problem }])],
    describe: (text) => readings.get(text) ?? { valid: true, answers: [] },
  };
  // A reward is told how many tokens there were, and not which.
  const replies = rollouts.map(({ text, truncated, tokens, episode }) => {
    if (!episode) return { text, truncated, completionIds: tokens?.lengths };
    const exchanges = episode.exchanges.map((each) => ({
      ...each,
      tokens: [0, each.tokens?.lengths.length ?? 0] as const,
    }));
    return { text, truncated, completionIds: [], episode: { ...episode, exchanges } };
  });
  return rewardInputs(asStored, row, replies);
}
