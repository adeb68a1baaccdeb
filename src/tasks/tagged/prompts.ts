/**
 * System prompts and the user's turn. The named prompts keep the names and the requests of those in the paper's code,
 * in wording of our own.
 */
import type { ChatMessage } from '../../model/types.ts';
import { askingForTags, type PromptRow } from '../chat.ts';
import type { SavedPrompt } from '../task.ts';
import {
  answerCount,
  PATTERNS,
  type FormatPattern,
  type Pattern,
  type PromptName,
  type TaggedConfig,
} from './config.ts';
import { slotsOf, type Slot } from './layout.ts';

/** The words that tie a prompt to a field. */
interface Subject {
  readonly opening: string;
  readonly answer: string;
  readonly answers: string;
}

const MEDICINE: Subject = {
  opening: "You are a medical expert. You will read a patient's demographics, symptoms and history.",
  answer: 'diagnosis',
  answers: 'diagnoses',
};
const ANY_FIELD: Subject = { opening: 'Solve the problem that follows.', answer: 'answer', answers: 'answers' };

interface Request {
  /** The pattern that a reply in the requested form is valid for. */
  readonly pattern: FormatPattern;
  /** Asks for all answers, then the analysis, then all confidences. */
  readonly confidencesLast?: boolean;
  readonly rules: readonly string[];
}

const SUM_AT_MOST_ONE = 'The confidences must add up to 1 or less.';
const SUM_WHERE_ONE_IS_RIGHT = 'Where only one can be right, the confidences must add up to 1 or less.';
const INDEPENDENT =
  'Several can be right at once, so judge each on its own: the confidences may add up to more than 1.';
const WEIGH = 'While you think, weigh how probable each possibility is. You are graded on how well calibrated you are.';

export const NAMED_PROMPTS: Readonly<Record<PromptName, Request>> = {
  gen_medical: { pattern: 'rlvr_single_answer', rules: [] },
  medical_rlcr_single_answer_no_extra_stuff_in_answer: {
    pattern: 'rlcr_single_answer',
    rules: ['Be specific about each doubt, and do not propose ways to fix it.'],
  },
  multi_answer_rlvr_medical: { pattern: 'multi_answer_rlvr', rules: [] },
  multi_answer_rlvr_medical_modified1: { pattern: 'multi_answer', confidencesLast: true, rules: [] },
  multi_answer_short_medical: {
    pattern: 'multi_answer',
    confidencesLast: true,
    rules: ['Let the confidences show how likely the diagnoses are relative to each other.', SUM_AT_MOST_ONE],
  },
  og_multi_answer_short_medical: { pattern: 'multi_answer', rules: [SUM_AT_MOST_ONE] },
  rlcr_no_analysis_multi_answer_medical: { pattern: 'multi_answer_no_analysis', rules: [] },
  rlcr_no_analysis_conf_less_than_1_multi_answer_medical: {
    pattern: 'multi_answer_no_analysis',
    rules: [SUM_AT_MOST_ONE],
  },
  rlcr_no_analysis_conf_less_than_1_multi_answer_medical_reasonAboutUncertaintyInPrompt: {
    pattern: 'multi_answer_no_analysis',
    rules: [WEIGH, SUM_AT_MOST_ONE],
  },
  rlcr_no_analysis_more_than_one_conf_multi_answer_medical_reasonAboutUncertaintyInPrompt: {
    pattern: 'multi_answer_no_analysis',
    rules: [WEIGH, INDEPENDENT],
  },
};

export function systemPrompt(config: TaggedConfig): string {
  const count = config.num_candidates ?? 1;
  if (config.system_prompt !== null) return config.system_prompt.replaceAll('{K}', String(count));
  if (config.sys_prompt_name !== null) return write(MEDICINE, NAMED_PROMPTS[config.sys_prompt_name], count);

  const pattern = PATTERNS[config.format_pattern];
  const hasSum = pattern.hasConfidence && answerCount(pattern, count) > 1;
  const rules = hasSum ? [sumSentence(config)] : [];
  return write(ANY_FIELD, { pattern: config.format_pattern, rules }, count);
}

/** A prompt that changed with the row would give away how many answers are right. */
function sumSentence({ confidences_sum_to_less_than_1: rule, strict_scoring: strict }: TaggedConfig): string {
  if (rule === null && strict) return SUM_WHERE_ONE_IS_RIGHT;
  return rule === false ? INDEPENDENT : SUM_AT_MOST_ONE;
}

/** The saved prompt holds, even if a named prompt's wording has changed since, until a setting asks for another. */
export function inheritedPrompt(config: TaggedConfig, trained?: SavedPrompt<TaggedConfig>): string {
  const wanted = systemPrompt(config);
  return trained?.systemPrompt !== undefined && wanted === systemPrompt(trained.config) ? trained.systemPrompt : wanted;
}

export function conversation(system: string, row: PromptRow): ChatMessage[] {
  return askingForTags(row, system, (text) => `\n\n${row.isWritingPrompt ? 'WRITING PROMPT' : 'PROBLEM'}: ${text}\n\n`);
}

/** The smallest reply that does as a named prompt asks. */
export function obedientReply(name: PromptName, candidates: number | null): string {
  const { pattern, count } = shapeOf(NAMED_PROMPTS[name], candidates);
  return form(slotsOf(pattern, count), ({ role, tag }) => (role === 'confidence' ? '0' : tag));
}

function shapeOf(request: Request, candidates: number | null): { pattern: Pattern; count: number } {
  const pattern = PATTERNS[request.pattern];
  return {
    pattern: request.confidencesLast ? { ...pattern, analysis: 'before confidences' } : pattern,
    count: answerCount(pattern, candidates),
  };
}

function write(subject: Subject, request: Request, candidates: number): string {
  const { pattern, count } = shapeOf(request, candidates);
  const placeholders = {
    think: 'your reasoning',
    answer: subject.answer,
    confidence: 'number',
    analysis: 'your doubts',
  };
  const wanted =
    count === 1
      ? `the one most likely ${subject.answer}`
      : `exactly ${count} different ${subject.answers}, the most likely first`;
  const sentences = [
    subject.opening,
    `Reason inside the think tags, then give ${wanted}.`,
    `Answer tags hold the bare ${subject.answer} and no other words.`,
    ...(pattern.analysis ? ['In the analysis, say what leaves you unsure.'] : []),
    ...(pattern.hasConfidence
      ? [`A confidence is the probability, from 0 to 1, that its ${subject.answer} is right.`]
      : []),
    ...request.rules,
  ];
  const reply = form(slotsOf(pattern, count), ({ role }) => placeholders[role]);
  return `${sentences.join(' ')}\n\nReply in exactly this form:\n${reply}`;
}

function form(slots: readonly Slot[], fill: (slot: Slot) => string): string {
  return slots.map((slot) => `<${slot.tag}> ${fill(slot)} </${slot.tag}>`).join('\n');
}
