/**
 * Rollouts of several turns. Every episode that is still going takes its next turn in one batch, as the ids so far. What
 * answers the model is appended as ids that carry no loss, and nothing is decoded and encoded again.
 */
import { InputError } from '../base/errors.ts';
import { indices } from '../base/lists.ts';
import { hashKey } from '../base/random.ts';
import { unlessAborted } from '../base/retry.ts';
import type { Dataset, Row } from '../data/dataset.ts';
import { completionText } from '../model/engine/draft.ts';
import type { GenerateOptions, TextGenerator } from '../model/generator.ts';
import type { Completion, RolloutRequest } from '../model/policy.ts';
import { afterPrompt } from '../model/think-tag.ts';
import { idsBetweenTurns } from '../model/turn-ids.ts';
import type { ChatMessage, Tokenizer } from '../model/types.ts';
import { showing } from '../model/vision/messages.ts';
import type { Rollout } from '../tasks/task.ts';
import { readReply } from '../tasks/turns/calls.ts';
import { ownLength, successOf, type Episode, type Scene, type Turns } from '../tasks/turns/episode.ts';

/** Where the rollouts of a group all start. */
export interface Opening {
  readonly scene: Scene;
  readonly messages: readonly ChatMessage[];
  readonly promptIds: readonly number[];
}

export async function openEpisode(turns: Turns, tokenizer: Tokenizer, row: Row, seed: number): Promise<Opening> {
  const opening = await turns.open(row, seed);
  return { ...opening, promptIds: tokenizer.encodeChat(showing(tokenizer, opening.messages, row)) };
}

const OPENINGS_TRIED = 16;

/** How long a prompt to plan for. An environment's is known only once its episode starts, so a few are tried. */
export async function openingRoom(turns: Turns, tokenizer: Tokenizer, data: Dataset): Promise<number> {
  const rows = await data.rows(indices(Math.min(OPENINGS_TRIED, data.size)));
  let longest = 0;
  for (let seed = 0; seed < OPENINGS_TRIED; seed++)
    longest = Math.max(longest, (await openEpisode(turns, tokenizer, rows[seed % rows.length], seed)).promptIds.length);
  return 2 * longest;
}

export interface Player {
  readonly turns: Turns;
  readonly tokenizer: Tokenizer;
  /** For all that follows the prompt, whoever wrote it. */
  readonly maxTokens: number;
  /** The most that fits, with the prompt. */
  readonly sequenceLength: number;
  /** One turn of each. From the second, `turn` 1, the prompts go on from the rollouts of the call before. */
  write(requests: readonly RolloutRequest[], turn: number): Promise<Completion[]>;
  /** Abandons the wait for a slow tool. */
  readonly signal?: AbortSignal;
  /** Hears of each episode that has grown. */
  readonly onTurn?: (episode: number, exchanges: Episode['exchanges']) => void;
}

type EpisodeRequest = Opening & Pick<RolloutRequest, 'key' | 'images'>;

class EpisodeDraft {
  ending?: Episode['ending'];
  readonly exchanges: Episode['exchanges'][number][] = [];
  private readonly ids: number[] = [];
  private readonly lossMask: number[] = [];
  private readonly logprobs: number[] = [];
  private entropy = 0;
  private scene: Scene;
  private success?: boolean;
  private readonly maxTokens: number;

  constructor(
    private readonly player: Player,
    private readonly start: EpisodeRequest,
  ) {
    const { length } = start.promptIds;
    this.scene = start.scene;
    this.maxTokens = Math.min(player.maxTokens, player.sequenceLength - length);
    if (this.maxTokens < 1) {
      throw new InputError(
        `An episode opened with ${length} tokens, and there is room for ${player.sequenceLength} in all. Shorten what reset gives, or set max_prompt_length.`,
      );
    }
  }

  request(): RolloutRequest {
    const { promptIds, images, key } = this.start;
    const maxTokens = this.maxTokens - this.ids.length;
    return {
      promptIds: this.ids.length > 0 ? [...promptIds, ...this.ids] : promptIds,
      images,
      key: hashKey(key, this.exchanges.length),
      maxTokens,
    };
  }

  async take(completion: Completion): Promise<void> {
    const { turns, tokenizer } = this.player;
    const { completionIds: written, truncated } = completion;
    const text = completionText(afterPrompt(tokenizer, this.request().promptIds), completion);
    const tokens = [this.ids.length, this.ids.length + written.length] as const;
    this.append(written, completion.logprobs);
    this.entropy += completion.meanEntropy * written.length;
    if (truncated) {
      this.exchanges.push({ text, reply: { role: 'assistant', content: text }, answers: [], tokens });
      this.ending = 'max_completion_length';
      return;
    }

    const { scene, ending, success, ...exchange } = await turns.next(this.scene, text);
    this.exchanges.push({ ...exchange, tokens });
    [this.scene, this.ending, this.success] = [scene, ending, success ?? this.success];
    if (ending) return;
    const between = idsBetweenTurns(tokenizer, written[written.length - 1], exchange.answers);
    if (this.ids.length + between.length < this.maxTokens) this.append(between);
    else this.ending = 'max_completion_length';
  }

  rollout(): Rollout {
    const { ids: completionIds, lossMask, logprobs, exchanges } = this;
    const { turns, tokenizer } = this.player;
    const episode = {
      exchanges,
      ending: this.ending!,
      hasTools: turns.hasTools,
      success: successOf(turns, this.scene.row, this.success),
    };
    const { text } = exchanges[exchanges.length - 1];
    const { tools } = this.start.messages[0];
    return {
      ...{ completionIds, lossMask, logprobs, episode },
      meanEntropy: this.entropy / ownLength({ completionIds, episode }),
      truncated: this.ending === 'max_completion_length',
      // A number in a call is no answer.
      text: tools && tokenizer.toolFormat ? readReply(tokenizer.toolFormat, text).content : text,
    };
  }

  /** Only the model's own tokens have log-probabilities. */
  private append(ids: readonly number[], logprobs?: readonly number[]): void {
    ids.forEach((id, token) => {
      this.ids.push(id);
      this.lossMask.push(logprobs ? 1 : 0);
      this.logprobs.push(logprobs?.[token] ?? 0);
    });
  }
}

/** A rollout for each request, in order. Its `text` is the last reply. */
export async function playEpisodes(player: Player, requests: readonly EpisodeRequest[]): Promise<Rollout[]> {
  const drafts = requests.map((request) => new EpisodeDraft(player, request));
  let going = [...drafts.keys()];
  for (let turn = 0; going.length > 0; turn++) {
    const completions = await player.write(
      going.map((i) => drafts[i].request()),
      turn,
    );
    const answered = going.map(async (i, place) => {
      await drafts[i].take(completions[place]);
      player.onTurn?.(i, drafts[i].exchanges);
    });
    await unlessAborted(Promise.all(answered), player.signal);
    going = going.filter((i) => !drafts[i].ending);
  }
  return drafts.map((draft) => draft.rollout());
}

/** A `Player.write` for a model that is only asked. */
export function writerOf(generator: TextGenerator, options: Omit<GenerateOptions, 'onTokens'>): Player['write'] {
  return (requests, turn) => generator.generate(requests, { ...options, continues: turn > 0 });
}
