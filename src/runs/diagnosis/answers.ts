/** Troubles of the plain task with finding an answer in a reply of no fixed form. */
import { methodOf, type TrainConfig } from '../../methods/registry.ts';
import { extractAnswer, EXTRACTORS, type Extractor } from '../../tasks/extract.ts';
import { answerOf } from '../../tasks/matching/answers.ts';
import {
  latestShare,
  NEARLY_NONE,
  ofThe,
  paysFor,
  recently,
  type Finding,
  type LoggedRun,
  type Remedy,
} from './finding.ts';
import { longerCompletions } from './remedies.ts';

/** Another extractor is named only if it finds this many right answers, and in this share of the replies. */
const [LEAST_FOUND, LEAST_SHARE] = [3, 0.15];

const ASK_FOR: Readonly<Partial<Record<Extractor, string>>> = {
  boxed: 'the answer in \\boxed{}',
  hashes: 'the answer after ####',
  tag: 'the answer between <answer> and </answer>',
  last_number: 'a number',
};

function paysForAnswers(config: TrainConfig): boolean {
  const isPaid = (name: string): boolean => paysFor(config, name) && !Object.hasOwn(config.custom_rewards, name);
  return 'answer_extractor' in (methodOf(config).keys ?? {}) && ['accuracy', 'cosine'].some(isPaid);
}

/** It counts only answers that are written as a reference is, since the rest of the matcher must first be loaded. */
function betterExtractor({
  config,
  groups = [],
}: LoggedRun): { name: Extractor; found: number; of: number } | undefined {
  const replies = groups.flatMap(({ answers, rollouts }) => {
    const keys = new Set(answers.map((answer) => answerOf(answer).key));
    return keys.size > 0 ? rollouts.map(({ text }) => ({ text, keys })) : [];
  });
  const foundBy = (name: Extractor): number =>
    replies.filter(({ text, keys }) => {
      const answer = extractAnswer(text, name);
      return answer !== undefined && keys.has(answerOf(answer).key);
    }).length;
  // Of equals, the first: `auto`, which takes any mark.
  const [best] = EXTRACTORS.map((name) => ({ name, found: foundBy(name) })).sort((a, b) => b.found - a.found);
  const gain = best.found - foundBy(config.answer_extractor);
  return gain >= Math.max(LEAST_FOUND, LEAST_SHARE * replies.length) ? { ...best, of: replies.length } : undefined;
}

function markRemedy(run: LoggedRun): Remedy {
  if ((recently(run, 'completions/clipped_ratio')?.mean ?? 0) > 0.5) {
    const { advice, changes } = longerCompletions(run.config);
    return { advice: `Most replies are cut off before they answer. ${advice}`, changes };
  }
  const form = ASK_FOR[run.config.answer_extractor];
  return {
    advice: form
      ? `Have the prompt or system_prompt ask for ${form}, or set answer_extractor to the form that the replies use.`
      : 'The replies are empty, or never end their <think>. Raise max_completion_length, or set enable_thinking to false in chat_template_kwargs.',
    changes: {},
  };
}

export function answersNotFound(run: LoggedRun): Finding | undefined {
  const right = paysForAnswers(run.config) ? latestShare(run, 'accuracy', 'eval_accuracy') : undefined;
  if (!right || !(right.most <= NEARLY_NONE)) return undefined;
  const { answer_extractor: extractor } = run.config;
  const title = 'Answers are not found';
  const better = betterExtractor(run);
  if (better) {
    return {
      title,
      evidence:
        `${ofThe(right)} were marked right under answer_extractor ${extractor}, but ${better.name} finds the right ` +
        `answer in ${better.found} of the latest ${better.of}.`,
      advice: `Set answer_extractor to ${better.name}.`,
      changes: { answer_extractor: better.name },
    };
  }
  const found = latestShare(run, undefined, 'eval_format_rate');
  if (!found || !(found.most <= NEARLY_NONE)) return undefined;
  return {
    title,
    evidence: `${ofThe(found)} had an answer that answer_extractor ${extractor} could find, so they earn no accuracy.`,
    ...markRemedy(run),
  };
}
