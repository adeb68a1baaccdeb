/** Plays an episode from its start, with the user's replies in the model's place, through the code that training runs. */
import { InputError, messageOf } from '../../base/errors.ts';
import { hashKey } from '../../base/random.ts';
import { STARTER } from '../../base/starters.ts';
import { rewardKindsOf, taskFor, type TrainConfig } from '../../methods/registry.ts';
import { openTokenizer } from '../../model/tokenizer.ts';
import { readsOneText } from '../../rewards/stock/kinds.ts';
import type { Host } from '../../runs/host.ts';
import { withRewards } from '../../runs/rewards.ts';
import { withTurns } from '../../runs/turns.ts';
import type { Task } from '../../tasks/task.ts';
import { successOf, type Move } from '../../tasks/turns/episode.ts';
import { resolveDraft } from '../config/draft.ts';
import type { Draft } from '../config/protocol.ts';
import { withLazyDatabase } from '../database.ts';
import { browserHost } from '../host.ts';
import { payReplies } from '../playground/rewards.ts';
import type { Origins } from '../protocol.ts';
import type { MayRunReward } from '../rewards/protocol.ts';
import { trialSplits } from '../rewards/splits.ts';
import { rewardStarter, type Sandbox } from '../rewards/starter.ts';
import type { Played, PlayRequest } from './protocol.ts';

const LONGEST_LOG = 4000;

/** No model has written the replies, so the rewards that count its tokens, or ask another, are left out. */
async function paymentFor(
  host: Host,
  listed: TrainConfig,
  task: Task,
  opening: Played['opening'],
  moves: readonly Move[],
): Promise<Partial<Played>> {
  const needy = rewardKindsOf(listed).flatMap(([name]) => (readsOneText(name) || name === 'tool_calls' ? [] : name));
  const config = withRewards(
    listed,
    listed.reward_funcs.filter((name) => !needy.includes(name)),
  );
  const last = moves[moves.length - 1];
  // It knows no tools, and so reads calls in the plain format, in which they were typed.
  const tokenizer = await openTokenizer(await host.resolveModel(STARTER));
  let end = 0;
  // A stand-in, so that a reward that divides by the length is not refused for it.
  const exchanges = moves.map((move) => ({
    ...move,
    tokens: [end, (end += 1 + Math.ceil(move.text.length / 4))] as const,
  }));
  const episode = { exchanges, hasTools: task.turns!.hasTools, ending: last.ending! };
  const reply = {
    text: last.reply.content,
    episode,
    completionIds: [],
    logprobs: [],
    meanEntropy: NaN,
    truncated: false,
  };
  const question = { row: last.scene.row, isTyped: false, judgeKeys: {} };
  const { payments, notes } = await payReplies(host, question, {
    config,
    task,
    tokenizer,
    promptIds: [],
    opening,
    generations: [reply],
  });
  return {
    payment: payments[0] && (needy.length > 0 ? { rewards: payments[0].rewards } : payments[0]),
    notes: [...notes, ...needy.map((name) => `The reward ${name} is not shown: it needs a model.`)],
  };
}

export function play(
  draft: Draft,
  origins: Origins,
  { episode, replies }: PlayRequest,
  mayRun: MayRunReward,
): Promise<Played> {
  return withLazyDatabase(async (database) => {
    const sandboxes: Sandbox[] = [];
    const host = { ...browserHost({ ...origins, database }), startReward: rewardStarter(mayRun, sandboxes) };
    let played: Played = { opening: [], exchanges: [], log: '' };
    const add = (news: Partial<Played>): Played => (played = { ...played, ...news });
    try {
      const { config } = resolveDraft(draft);
      const onLog = (text: string): unknown => add({ log: (played.log + text).slice(-LONGEST_LOG) });
      const task = await withTurns(taskFor(config), config, { ...host, onLog });
      const { train } = await trialSplits(host, config);
      if (!task.turns || train.size === 0) throw new InputError('There is nothing to play yet.');
      const [row] = await train.rows([episode % train.size]);
      const { scene, messages: opening } = await task.turns.open(row, hashKey(config.seed, episode));
      add({ opening, state: scene.state });

      const moves: Move[] = [];
      for (const text of replies) {
        const move = await task.turns.next(moves.at(-1)?.scene ?? scene, text);
        const { scene: after, ending, success, ...exchange } = move;
        moves.push(move);
        add({ exchanges: [...played.exchanges, exchange], state: after.state });
        if (ending)
          return add({
            ending,
            success: successOf(task.turns, row, success),
            ...(await paymentFor(host, config, task, opening, moves)),
          });
      }
      return played;
    } catch (error) {
      return add({ error: messageOf(error) });
    } finally {
      for (const sandbox of sandboxes) sandbox.close();
    }
  });
}
