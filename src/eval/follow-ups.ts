/** The `vllm_task` steps, which append an unnumbered answer or confidence to an output. No grammar guides them. */
import { mean, sum } from '../base/statistics.ts';
import type { Prompt } from '../model/engine/image-rows.ts';
import type { Generation, TextGenerator } from '../model/generator.ts';
import type { Tokenizer } from '../model/types.ts';
import { lastElement } from '../tasks/tagged/tags.ts';
import type { FollowUp, Output } from './types.ts';

export interface FollowUpSampler extends Pick<TextGenerator, 'generate' | 'logprobs'> {
  readonly tokenizer: Pick<Tokenizer, 'encode' | 'decode' | 'stopIds'>;
  readonly plan: { readonly sequenceLength: number };
}

export interface Answered extends Prompt {
  readonly generation: Generation;
}

interface Followed extends Answered {
  appended: string;
  readonly needed: FollowUp[];
}

const CUES = {
  ans_at_end: {
    tag: 'answer',
    cue: '\n\nMy reasoning is over. My final answer is',
    maxTokens: 50,
    element: (reply: string) => `<answer> ${reply} </answer>`,
  },
  confidence_at_end: {
    tag: 'confidence',
    cue: '\n\nMy reasoning is over. On a scale from 0 to 100, my confidence in my answer is',
    maxTokens: 20,
    element: (reply: string) => `<confidence>${reply}</confidence>`,
  },
} as const;

/** `confidence_prob` gives up on an answer of this many tokens. */
const LONGEST_SPAN = 30;
const FALLBACK_CONFIDENCE = 0.5;

/** The positions that the steps need after an output. */
export function followUpTokens(steps: readonly FollowUp[], tokenizer: FollowUpSampler['tokenizer']): number {
  const cued = steps.filter((step) => step !== 'confidence_prob').map((step) => CUES[step]);
  return sum(cued.map(({ cue, maxTokens, element }) => tokenizer.encode(element(cue)).length + maxTokens));
}

export async function followUp(
  sampler: FollowUpSampler,
  steps: readonly FollowUp[],
  answered: readonly Answered[],
  signal?: AbortSignal,
): Promise<Output[]> {
  const drafts = answered.map((each): Followed => ({ ...each, appended: '', needed: [] }));
  for (const step of steps) {
    await (step === 'confidence_prob' ? addProbability(sampler, drafts, signal) : cue(sampler, step, drafts, signal));
  }
  return drafts.map(({ generation: { text, completionIds, truncated }, appended, needed }) => ({
    text,
    appended,
    tokens: completionIds.length,
    truncated,
    needed,
  }));
}

async function cue(
  sampler: FollowUpSampler,
  step: keyof typeof CUES,
  drafts: Followed[],
  signal?: AbortSignal,
): Promise<void> {
  const { tag, cue: words, element } = CUES[step];
  const lacking = drafts.filter(({ generation, appended }) => lastElement(generation.text + appended, tag) === '');
  if (lacking.length === 0) return;

  const { sequenceLength } = sampler.plan;
  const maxTokens = Math.min(CUES[step].maxTokens, Math.floor(sequenceLength / 2));
  const room = sequenceLength - maxTokens;
  const requests = lacking.map(({ promptIds, images, generation: { completionIds }, appended }) => {
    // One that was cut off, or that ended at a stop string, has no stop id.
    const written = completionIds.filter((id) => !sampler.tokenizer.stopIds.includes(id));
    const ending = sampler.tokenizer.encode(appended + words);
    // Where the model has too few positions, the start of its output goes first, and then that of the prompt.
    const excess = Math.max(0, promptIds.length + written.length + ending.length - room);
    return { promptIds: [...promptIds, ...written.slice(excess), ...ending].slice(-room), images, key: 0 };
  });
  const replies = await sampler.generate(requests, { temperature: 0, maxTokens, signal });
  lacking.forEach((draft, index) => {
    draft.appended += element(replies[index].text);
    draft.needed.push(step);
  });
}

/** The mean probability of the tokens from the second-last `answer` up to the last: in effect, of the last answer. */
async function addProbability(sampler: FollowUpSampler, drafts: Followed[], signal?: AbortSignal): Promise<void> {
  const spans = drafts.flatMap((draft) => {
    const { completionIds } = draft.generation;
    const marks = completionIds.flatMap((id, place) => (sampler.tokenizer.decode([id]) === 'answer' ? [place] : []));
    const [start, end] = marks.slice(-2);
    if (marks.length < 2 || end - start >= LONGEST_SPAN) return [];
    const promptIds = [...draft.promptIds, ...completionIds.slice(0, start)];
    return [{ draft, promptIds, images: draft.images, completionIds: completionIds.slice(start, end) }];
  });
  // The sampler's own log-probabilities are after the temperature and the grammar, so they are not the model's.
  const scores = spans.length > 0 ? await sampler.logprobs(spans, { signal }) : [];
  const found = new Map(spans.map(({ draft }, index) => [draft, mean(Array.from(scores[index].logprobs, Math.exp))]));
  for (const draft of drafts) {
    draft.appended += `<confidence>${Math.min(1, found.get(draft) ?? FALLBACK_CONFIDENCE)}</confidence>`;
    if (!found.has(draft)) draft.needed.push('confidence_prob');
  }
}
