/** The tagged task's part of the config: its names, its keys and the rules between them. */
import { MOST_AT_ONCE } from '../../config/conflicts.ts';
import {
  anyNumber,
  field,
  flag,
  fraction,
  integer,
  oneOf,
  optional,
  type Conflict,
  type ValuesOf,
} from '../../config/fields.ts';
import type { SharedConfig } from '../../config/keys.ts';

export const FORMAT_PATTERNS = [
  'multi_answer',
  'multi_answer_no_analysis',
  'multi_answer_rlvr',
  'rlcr_single_answer',
  'rlvr_single_answer',
  'ta',
  'tac',
  'tabc',
  'tbac',
] as const;
export type FormatPattern = (typeof FORMAT_PATTERNS)[number];

const LEGACY_PATTERNS: readonly FormatPattern[] = ['ta', 'tac', 'tabc', 'tbac'];

export const TAGGED_REWARDS = [
  'format',
  'accuracy',
  'brier',
  'uniqueness',
  'response_constraint',
  'combined_format_and_constraint',
  'pass_at_1',
  'pass_at_3',
  'mean_confidence',
  'confidence_one_or_zero',
  'entropy',
] as const;
export type RewardName = (typeof TAGGED_REWARDS)[number];

export const PROMPT_NAMES = [
  'gen_medical',
  'medical_rlcr_single_answer_no_extra_stuff_in_answer',
  'multi_answer_rlvr_medical',
  'multi_answer_rlvr_medical_modified1',
  'multi_answer_short_medical',
  'og_multi_answer_short_medical',
  'rlcr_no_analysis_multi_answer_medical',
  'rlcr_no_analysis_conf_less_than_1_multi_answer_medical',
  'rlcr_no_analysis_conf_less_than_1_multi_answer_medical_reasonAboutUncertaintyInPrompt',
  'rlcr_no_analysis_more_than_one_conf_multi_answer_medical_reasonAboutUncertaintyInPrompt',
] as const;
export type PromptName = (typeof PROMPT_NAMES)[number];

const MOST_CANDIDATES = 100;

const slotText = field('text that is not blank and has no "<" in it', (value) =>
  typeof value === 'string' && value.trim() !== '' && !value.includes('<') ? value.trim() : undefined,
);

export const taggedKeys = {
  format_pattern: oneOf(FORMAT_PATTERNS).default('ta'),
  num_candidates: optional(integer(1, MOST_CANDIDATES)),
  /** Null picks the pattern's own prompt, which names no field. */
  sys_prompt_name: optional(oneOf(PROMPT_NAMES)),

  more_than_one_correctness_point: flag.default(false),
  enforce_uniqueness: optional(flag),
  /** Null holds only the rows with one right answer to it. */
  confidences_sum_to_less_than_1: optional(flag),
  enable_adaptive_brier: flag.default(false),
  adaptive_brier_weight_start: anyNumber.default(0),
  adaptive_brier_weight_end: anyNumber.default(0.05),
  adaptive_brier_ramp_start_step: integer(0).default(200),
  entropy_decay_start_step: integer(0).default(200),
  entropy_decay_final_factor: fraction.default(0),

  answer_slot: oneOf(['free', 'labels']).default('free'),
  sft_confidences: oneOf(['random', 'descending', 'self']).default('random'),
  /** How many of `sft_steps`, counted from the last, `self` takes. Null is half. */
  sft_self_steps: optional(integer(1)),
  think_text: optional(slotText),
  analysis_text: optional(slotText),
};

export type TaggedConfig = SharedConfig & ValuesOf<typeof taggedKeys>;

/** Of a row's samples. All count towards the shares, but each that is taught costs a pass backward. */
export const MOST_SELF_TAUGHT = 8;

export function selfSteps({ sft_confidences, sft_steps: all, sft_self_steps: own }: TaggedConfig): number {
  return sft_confidences === 'self' ? Math.min(all, own ?? Math.ceil(all / 2)) : 0;
}

/** With fewer, many confidences stay bets of 0.0 or 1.0. */
const FEW_DISTILLING_STEPS = 20;

/** The last quarter of the self-taught steps, or up to half of a few. */
export function distillingSteps(config: TaggedConfig): number {
  const steps = selfSteps(config);
  return Math.floor(Math.max(steps / 4, Math.min(steps / 2, FEW_DISTILLING_STEPS)));
}

export function taggedConflicts(config: TaggedConfig): Conflict[] {
  const drawn = config.sft_batch_size * config.num_generations;
  if (selfSteps(config) > 0 && drawn > MOST_AT_ONCE) {
    const message = `Under sft_confidences self, a step draws sft_batch_size x num_generations rollouts. That is ${drawn}, and at most ${MOST_AT_ONCE} are drawn at one time.`;
    return [{ keys: ['sft_batch_size', 'num_generations', 'sft_confidences'], message }];
  }
  const pattern = config.format_pattern;
  if (config.num_candidates !== null || LEGACY_PATTERNS.includes(pattern)) return [];
  const advice = pattern.startsWith('multi') ? 'the number of answers to give' : '1';
  const message = `format_pattern ${pattern} needs num_candidates. Set it to ${advice}.`;
  return [{ keys: ['format_pattern', 'num_candidates'], message }];
}

// What each format pattern asks for. K is `num_candidates`.
export interface Pattern {
  /** `multi` numbers its K answers. `single` and `legacy` have one, and `legacy` is checked more loosely. */
  readonly family: 'multi' | 'single' | 'legacy';
  readonly hasConfidence: boolean;
  /** Where the analysis stands, if there is one. */
  readonly analysis?: 'before answers' | 'before confidences' | 'last';
}

export const PATTERNS: Readonly<Record<FormatPattern, Pattern>> = {
  multi_answer: { family: 'multi', hasConfidence: true, analysis: 'last' },
  multi_answer_no_analysis: { family: 'multi', hasConfidence: true },
  multi_answer_rlvr: { family: 'multi', hasConfidence: false },
  rlcr_single_answer: { family: 'single', hasConfidence: true, analysis: 'before confidences' },
  rlvr_single_answer: { family: 'single', hasConfidence: false },
  ta: { family: 'legacy', hasConfidence: false },
  tac: { family: 'legacy', hasConfidence: true },
  tabc: { family: 'legacy', hasConfidence: true, analysis: 'before confidences' },
  tbac: { family: 'legacy', hasConfidence: true, analysis: 'before answers' },
};

/** How many answers one completion holds. */
export function answerCount(pattern: Pattern, candidates: number | null): number {
  return pattern.family === 'multi' ? (candidates ?? 1) : 1;
}

/** `answer1` .. `answerK`, or plain `answer` when there is one. */
export function tagNames(name: 'answer' | 'confidence', count: number): string[] {
  return count === 1 ? [name] : numberedTags(name, count);
}

export function numberedTags(name: 'answer' | 'confidence', count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${name}${index + 1}`);
}
