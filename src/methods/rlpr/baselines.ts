/** Each prompt's score with no reasoning, under the weights that RL started from. It is worked out once, when first needed. */
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { z } from 'zod';
import type { Tokenizer } from '../../model/types.ts';
import type { Memory, RewardContext } from '../../rewards/reward.ts';
import { checkedState } from '../../rl/state.ts';
import type { RlprConfig } from './config.ts';
import { aggregate, readProbes, withoutReasoning, type Probe } from './probe.ts';

export interface Question {
  /** The chat template's text. */
  readonly prompt: string;
  readonly reference: string;
  readonly imageIds: readonly string[];
  /** Gives a probe the images of its prompt, if there are any. */
  readonly withImages: (probe: Probe | undefined) => Probe | undefined;
}

const KEY_BYTES = 8;
const savedSchema = z.object({ baselines: z.record(z.string(), z.number()) }).optional();

/** A digest, so that a checkpoint holds none of the user's text. */
function keyOf({ prompt, reference, imageIds }: Question): string {
  return bytesToHex(sha256(utf8ToBytes(JSON.stringify([prompt, reference, ...imageIds]))).subarray(0, KEY_BYTES));
}

export class Baselines implements Memory {
  private known = new Map<string, number>();

  constructor(
    private readonly config: RlprConfig,
    private readonly tokenizer: Tokenizer,
  ) {}

  /** 0 for a reference that is too long to score. */
  async of(questions: readonly Question[], context: RewardContext): Promise<number[]> {
    const { config, tokenizer, known } = this;
    const keys = questions.map(keyOf);
    const missing = [...new Map(keys.map((key, i) => [key, questions[i]]))].filter(([key]) => !known.has(key));
    const probes = missing.map(([, { prompt, reference, withImages }]) =>
      withImages(withoutReasoning(tokenizer, config, prompt, reference)),
    );
    const read = await readProbes(probes, context.maxTokens, (sequences) => context.referenceLogprobs(sequences));
    read.forEach((logprobs, i) =>
      known.set(missing[i][0], logprobs ? aggregate(config.rlpr_aggregation, logprobs) : 0),
    );
    return keys.map((key) => known.get(key)!);
  }

  save(): object {
    return { baselines: Object.fromEntries(this.known) };
  }

  restore(saved: unknown): void {
    this.known = new Map(Object.entries(checkedState(savedSchema, saved)?.baselines ?? {}));
  }
}
