/** How many tokens a typical prompt and reply will have, from a few rows. */
import { mean, sum } from '../../base/statistics.ts';
import type { Dataset, Row } from '../../data/dataset.ts';
import { hasPlainTask, methodOf, taskFor, type TrainConfig } from '../../methods/registry.ts';
import type { Tokenizer } from '../../model/types.ts';
import { answerCount, PATTERNS } from '../../tasks/tagged/config.ts';
import { fillLayout, layoutOf } from '../../tasks/tagged/layout.ts';
import { ANALYSIS_TEXT, THINK_TEXT } from './recipes.ts';

export interface Lengths {
  /** The system prompt, which a batch runs once. */
  readonly shared: number;
  /** The rest of a prompt, which a group runs once. */
  readonly prompt: number;
  /** With the system prompt. */
  readonly longestPrompt: number;
  readonly reply: number;
  /** The reply's tokens that are sampled and scored, not forced. */
  readonly drawn: number;
  /** The reply's first tokens, which a group's rollouts have in common. */
  readonly opening: number;
}

const SAMPLE_ROWS = 128;
/** A chat template's markers around each message. */
const TOKENS_A_MESSAGE = 5;
/** SmolVLM-256M's. */
const USUAL_IMAGE_TOKENS = 64;
/** Stands in for data that is not here yet: about 150 tokens. */
const SOME_ROW: Row = { problem: 'The patient has some pain. '.repeat(25), answers: ['Acute bronchitis'] };

/** Near enough to a large BPE vocabulary, whose own file is megabytes that may not be here. */
function roughTokenCount(text: string): number {
  return text.match(/\p{sc=Latin}{1,8}|[\p{L}\p{N}\n]|[^\s\p{L}\p{N}]{1,2}/gu)?.length ?? 0;
}

export async function sampleRows(dataset: Dataset | undefined): Promise<Row[]> {
  if (!dataset || dataset.size === 0) return [SOME_ROW];
  const length = Math.min(SAMPLE_ROWS, dataset.size);
  return dataset.rows(Array.from({ length }, (_, i) => Math.floor((i * dataset.size) / length)));
}

/**
 * For the shortest replies that the format allows, and the longest that are likely. They are the same for a model
 * that has been `taught` the short form, or whose grammar leaves no room to reason.
 */
export function lengthRange(
  config: TrainConfig,
  rows: readonly Row[],
  { taught, tokenizer }: { readonly taught: boolean; readonly tokenizer?: Pick<Tokenizer, 'encode' | 'imageTokens'> },
): [least: Lengths, most: Lengths] {
  const count = (text: string): number => tokenizer?.encode(text).length ?? roughTokenCount(text);
  const marker = tokenizer ? 1 : TOKENS_A_MESSAGE;
  const task = taskFor(config);
  const shared = marker + count(task.systemPrompt);
  const seen = ({ images = [] }: Row): number => images.length * (tokenizer?.imageTokens ?? USUAL_IMAGE_TOKENS);
  const prompts = rows.map((row) => {
    const own = task.messages(row).filter(({ role, content }) => role !== 'system' || content !== task.systemPrompt);
    return marker + seen(row) + sum(own.map(({ content }) => marker + count(content)));
  });
  const asked = {
    shared,
    prompt: mean(prompts),
    longestPrompt: Math.min(shared + Math.max(...prompts), config.max_prompt_length ?? Infinity),
  };
  const limit = config.max_completion_length;
  if (hasPlainTask(config)) {
    // A plain reply has no form: it is anything from the bare answer to the limit.
    const bare = Math.min(limit, 1 + mean(rows.map(({ answers }) => count(task.exampleReply(answers, [])))));
    const replying = (reply: number): Lengths => ({ ...asked, reply, drawn: reply, opening: 0 });
    return [replying(bare), replying(limit)];
  }

  const pattern = PATTERNS[config.format_pattern];
  const layout = layoutOf(config.format_pattern, config.num_candidates);
  const slots = Array.from({ length: answerCount(pattern, config.num_candidates) }, (_, index) => index);
  const replies = rows.map(({ answers }) =>
    fillLayout(layout, {
      think: config.think_text ?? THINK_TEXT,
      analysis: config.analysis_text ?? ANALYSIS_TEXT,
      answers: slots.map((index) => answers.at(index % answers.length) ?? ''),
      confidences: slots.map(() => 0.5),
    }).map(count),
  );
  const pieces = layout.map((_, index) => mean(replies.map((reply) => reply[index])));
  const isFreeReasoning = methodOf(config).reasoningPreset !== undefined;
  const isDrawn = layout.map(
    (part) => typeof part !== 'string' && (part.role === 'answer' || part.role === 'confidence' || isFreeReasoning),
  );

  const targets = rows.flatMap(({ completion }) => (completion && config.sft_steps > 0 ? count(completion) : []));
  const reply = Math.min(limit, 1 + (targets.length > 0 && config.think_text === null ? mean(targets) : sum(pieces)));
  const slotTokens = sum(pieces.filter((_, index) => isDrawn[index]));
  const least = {
    ...asked,
    reply,
    drawn: config.constrained_decoding ? Math.min(reply, slotTokens) : reply,
    opening: Math.min(reply, sum(pieces.slice(0, isDrawn.indexOf(true)))),
  };

  const freeSlots = Number(config.think_text === null) + Number(!!pattern.analysis && config.analysis_text === null);
  const room = config.constrained_decoding ? freeSlots * (config.max_think_tokens ?? limit) : limit;
  const extra = taught ? 0 : Math.min(room, limit - reply);
  return [least, extra === 0 ? least : { ...least, reply: reply + extra, drawn: least.drawn + extra, opening: 0 }];
}
