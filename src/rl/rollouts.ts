/** Between prompts and the policy: draws groups of rollouts, and joins them with their scores. */
import { hashKey } from '../base/random.ts';
import { unlessAborted } from '../base/retry.ts';
import type { SharedConfig } from '../config/keys.ts';
import type { Splits } from '../data/dataset.ts';
import type { SamplingSettings } from '../gpu/kernels/sample.ts';
import { completionText, stoppingAt } from '../model/engine/draft.ts';
import { allowedAlong, idsOf, type Grammar } from '../model/engine/grammar.ts';
import type { Completion, OnProgress, Policy, Sampling } from '../model/policy.ts';
import { afterPrompt } from '../model/think-tag.ts';
import type { Tokenizer } from '../model/types.ts';
import type { Scores } from '../rewards/score.ts';
import type { Group, Rollout } from '../tasks/task.ts';
import { openEpisode, playEpisodes, type Player } from './episodes.ts';
import type { ScoredGroup } from './events.ts';
import type { Prompt } from './prompts.ts';
import type { RunSight } from './sight.ts';
import type { Sample } from './update.ts';

const MOST_LISTED_IDS = 1000;

export function samplingSettings(config: SharedConfig): SamplingSettings {
  return {
    temperature: config.temperature,
    topK: config.top_k ?? undefined,
    topP: config.top_p,
    minP: config.min_p ?? undefined,
    repetitionPenalty: config.repetition_penalty,
  };
}

export class Rollouts {
  private readonly sampling: Sampling;

  constructor(
    private readonly policy: Policy,
    readonly tokenizer: Tokenizer,
    private readonly sight: RunSight,
    private readonly config: SharedConfig,
    readonly grammar?: Grammar,
    private readonly player?: Pick<Player, 'turns' | 'sequenceLength' | 'signal'>,
  ) {
    this.sampling = {
      ...samplingSettings(config),
      maxTokens: config.max_completion_length,
      stopIds: tokenizer.stopIds,
      hasEnded: stoppingAt(tokenizer, config.stop),
      grammar,
    };
  }

  /** The same, with no grammar. */
  unaided(): Rollouts {
    return new Rollouts(this.policy, this.tokenizer, this.sight, this.config);
  }

  /** `count` rollouts of each prompt, from the named random stream. `onGroup` gets the first groups, in order, as they end. */
  async draw(
    prompts: readonly Prompt[],
    count: number,
    stream: readonly number[],
    onProgress: OnProgress,
    split: keyof Splits = 'train',
    onGroup?: (group: Group) => void,
  ): Promise<Group[]> {
    const seen = await this.sight.ofRows(
      prompts.map(({ row }) => row),
      split,
    );
    if (this.player) return this.play(this.player, prompts, seen, count, stream, onProgress);
    const requests = prompts.flatMap(({ promptIds }, group) =>
      Array.from({ length: count }, (_, i) => ({ promptIds, images: seen[group], key: hashKey(...stream, group, i) })),
    );
    onProgress(0, requests.length * this.sampling.maxTokens);
    const groups: Group[] = [];
    const ended: Completion[] = [];
    const gather = (): void => {
      for (const { row, promptIds } of prompts.slice(groups.length)) {
        const index = groups.length;
        const own = ended.slice(index * count, (index + 1) * count).filter(Boolean);
        if (own.length < count) return;
        const rollouts = own.map((completion) => ({
          ...completion,
          text: completionText(afterPrompt(this.tokenizer, promptIds), completion),
          lossMask: this.lossMaskOf(completion),
        }));
        groups.push({ row, promptIds, ...(seen[index] && { images: seen[index] }), rollouts });
        onGroup?.(groups[index]);
      }
    };
    const onEnded = (rollout: number, completion: Completion): void => {
      ended[rollout] = completion;
      gather();
    };
    Object.assign(ended, await this.policy.rollOut(requests, { ...this.sampling, onEnded }, onProgress));
    gather();
    return groups;
  }

  join(groups: readonly Group[], { scores }: Scores, advantages: readonly (readonly number[])[]): ScoredGroup[] {
    const { grammar } = this;
    return groups.map((group, g) => ({
      ...group,
      rollouts: group.rollouts.map((rollout, i) => ({
        ...rollout,
        ...scores[g][i],
        advantage: advantages[g][i],
        allowedIds:
          grammar &&
          allowedAlong(grammar, rollout.completionIds).map((set) => (set.size > MOST_LISTED_IDS ? null : idsOf(set))),
      })),
    }));
  }

  samples(groups: readonly ScoredGroup[]): Sample[] {
    return groups.flatMap(({ row, promptIds, rollouts }) =>
      rollouts.map(({ completionIds, lossMask, advantage, truncated, meanEntropy }) =>
        this.guided({ promptIds, imageIds: row.images, completionIds, lossMask, advantage, truncated, meanEntropy }),
      ),
    );
  }

  /** Gives the loss the distributions that the sampler drew from. An older checkpoint's samples have no mask. */
  guided(sample: Omit<Sample, 'lossMask'> & Partial<Sample>): Sample {
    const allowed = this.grammar && allowedAlong(this.grammar, sample.completionIds);
    return { ...sample, allowed, lossMask: sample.lossMask ?? this.lossMaskOf(sample) };
  }

  /** The stream also decides the episode, which a group shares. */
  private async play(
    player: NonNullable<Rollouts['player']>,
    prompts: readonly Prompt[],
    seen: readonly Group['images'][],
    count: number,
    stream: readonly number[],
    onProgress: OnProgress,
  ): Promise<Group[]> {
    const { policy, tokenizer, config, sampling } = this;
    const opening = prompts.map(({ row }, group) =>
      openEpisode(player.turns, tokenizer, row, hashKey(...stream, group)),
    );
    const openings = await unlessAborted(Promise.all(opening), player.signal);
    const requests = openings.flatMap((each, group) =>
      Array.from({ length: count }, (_, i) => ({ ...each, images: seen[group], key: hashKey(...stream, group, i) })),
    );
    const write: Player['write'] = (going, turn) => {
      const report = (share: number): void =>
        onProgress(Math.round((turn + share) * requests.length), config.max_turns * requests.length);
      report(0);
      return policy.rollOut(going, { ...sampling, continues: turn > 0 }, (done, total) => report(done / total));
    };
    const rollouts = (await playEpisodes({ ...player, tokenizer, maxTokens: sampling.maxTokens, write }, requests)).map(
      (rollout) =>
        rollout.truncated && config.mask_truncated_completions
          ? { ...rollout, lossMask: rollout.lossMask.map(() => 0) }
          : rollout,
    );
    return openings.map(({ promptIds, messages }, group) => ({
      ...{ row: prompts[group].row, promptIds, messages },
      ...(seen[group] && { images: seen[group] }),
      rollouts: rollouts.slice(group * count, (group + 1) * count),
    }));
  }

  private lossMaskOf({ completionIds, truncated }: Pick<Rollout, 'completionIds' | 'truncated'>): number[] {
    const isMasked = truncated && this.config.mask_truncated_completions;
    const allowed = this.grammar && allowedAlong(this.grammar, completionIds);
    return completionIds.map((_, token) => Number(!isMasked && allowed?.[token].size !== 1));
  }
}
