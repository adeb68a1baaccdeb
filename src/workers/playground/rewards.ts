/** What a run's own rewards pay for one model's replies to one prompt. */
import { InputError } from '../../base/errors.ts';
import { datasetOf } from '../../data/dataset.ts';
import { rewardDepartures, rewardsNeedAnswers, type TrainConfig } from '../../methods/registry.ts';
import type { Generation } from '../../model/generator.ts';
import type { ChatMessage, Tokenizer } from '../../model/types.ts';
import type { OpenModel } from '../../rewards/judge/reader.ts';
import { paymentOf, scoreGroups, type Payment } from '../../rewards/score.ts';
import type { ReplyRequest } from '../../runs/generate.ts';
import type { Host } from '../../runs/host.ts';
import { openNamedModel } from '../../runs/open-model.ts';
import { frozenContext, openRewards, paysWeightedSum, whyOutOfReach, withRewards } from '../../runs/rewards.ts';
import type { AskRequest } from './protocol.ts';

type Question = Pick<AskRequest, 'row' | 'isTyped' | 'judgeKeys'>;

/** Code that reads a column which is not there may well give a number, and that number would mean nothing. */
const READS_THE_ROW = /\b(row|answers|candidates)\b/;

/** Completes "The reward NAME ...". */
function whyUnpaid(config: TrainConfig, name: string, { row, isTyped, judgeKeys }: Question): string | undefined {
  const alone = withRewards(config, [name]);
  const untold = rewardDepartures(alone).find(({ url }) => !Object.hasOwn(judgeKeys, url));
  const lacking = isTyped ? 'a typed prompt has none' : 'this example has none';
  if (untold) return `would send text to ${untold.url}`;
  if (row.answers.length === 0 && rewardsNeedAnswers(alone)) return `needs right answers, and ${lacking}`;
  if (isTyped && READS_THE_ROW.test(config.custom_rewards[name] ?? ''))
    return `reads the row's columns, and ${lacking}`;
  return whyOutOfReach(config, name);
}

interface Replies extends Pick<ReplyRequest, 'config' | 'task' | 'promptIds'> {
  readonly tokenizer: Tokenizer;
  /** Of an episode. */
  readonly opening?: readonly ChatMessage[];
  readonly generations: readonly Generation[];
}

/** `payments` has one for each reply, or none. `notes` say which rewards are missing, and why. */
export async function payReplies(
  host: Host,
  question: Question,
  { config: listed, task, promptIds, tokenizer, opening, generations }: Replies,
  signal?: AbortSignal,
): Promise<{ payments: Payment[]; notes: string[] }> {
  const unpaid = listed.reward_funcs.map((name) => [name, whyUnpaid(listed, name, question)] as const);
  const notes = unpaid.flatMap(([name, why]) => (why ? `The reward ${name} is not shown: it ${why}.` : []));
  const config = withRewards(
    listed,
    unpaid.flatMap(([name, why]) => (why ? [] : name)),
  );
  if (config.reward_funcs.length === 0) return { payments: [], notes };
  const hasTotal = notes.length === 0 && paysWeightedSum(config, task);

  const openModel: OpenModel = (name, options) => openNamedModel(name, host.resolveModel, options);
  const none = datasetOf('no rows', []);
  const group = {
    row: question.row,
    promptIds,
    messages: opening,
    rollouts: generations.map((each) => ({ ...each, lossMask: [] })),
  };
  const context = frozenContext(host, signal);
  try {
    const rewards = await openRewards(config, {
      ...host,
      openModel,
      task,
      tokenizer,
      data: { train: none, heldOut: none },
    });
    const [scores] = (await scoreGroups({ config, task, rewards }, [group], context)).scores;
    return { payments: scores.map((score) => paymentOf(score, hasTotal)), notes };
  } catch (error) {
    if (signal?.aborted || !(error instanceof InputError)) throw error;
    return { payments: [], notes: [...notes, `The rewards are not shown. ${error.message}`] };
  } finally {
    context.close();
  }
}
