/** Free reasoning and then one answer, in DeepSeek-R1's tags. */
import { mean } from '../base/statistics.ts';
import type { SharedConfig } from '../config/keys.ts';
import { askingForTags } from './chat.ts';
import { isRight } from './plain-metrics.ts';
import { oneAnswer, plainTask } from './plain.ts';
import { grammarOf } from './tagged/grammar.ts';
import { fillLayout, layoutOf } from './tagged/layout.ts';
import type { Describe, Group, Metrics, Task } from './task.ts';

/** `R1_nothink` has the answer tags only. */
export type FormatMode = 'R1' | 'R1_nothink';

export const PROBLEM_PLACE = '{problem}';

const OPENING = { R1: ['<think>', '</think>', '<answer>'], R1_nothink: ['<answer>'] } as const;

const PROMPTS = {
  R1: {
    system:
      'Reason about the question first, and then answer it. Reply in exactly this form:\n' +
      '<think> your reasoning </think>\n<answer> your answer </answer>',
    template: PROBLEM_PLACE,
  },
  R1_nothink: {
    system: '',
    template: `${PROBLEM_PLACE}\n\nReason first. Then give your answer in this form: <answer> your answer </answer>`,
  },
} as const;

/** The tagged task's name for this layout. Fixed reasoning would give every rollout the same reward. */
const AS_TAGGED = { format_pattern: 'ta', num_candidates: 1, answer_slot: 'free', think_text: null } as const;

function onceEachInOrder(text: string, tags: readonly string[]): boolean {
  const places = tags.map((tag) => text.indexOf(tag));
  return places.every((place, i) => place > (places[i - 1] ?? -1) && place === text.lastIndexOf(tags[i]));
}

export function hasFormat(mode: FormatMode, text: string): boolean {
  return onceEachInOrder(text, [...OPENING[mode], '</answer>']) && (mode !== 'R1' || text.startsWith('<think>'));
}

/** Up to where the model's own answer starts. Undefined if the reply cannot be scored, a looser test than the format. */
export function leadIn(mode: FormatMode, text: string): string | undefined {
  if (!onceEachInOrder(text, OPENING[mode])) return undefined;
  const end = text.indexOf('<answer>') + '<answer>'.length;
  return text.slice(0, end) + (/^[ \t\r\n]+/.exec(text.slice(end))?.[0] ?? ' ');
}

/** Empty if there is none. */
export function ownAnswer(text: string): string {
  const start = text.indexOf('<answer>');
  const end = text.indexOf('</answer>', start);
  return start < 0 || end < 0 ? '' : text.slice(start + '<answer>'.length, end).trim();
}

function describeReply(mode: FormatMode): Describe {
  return (reply, { answers }) =>
    hasFormat(mode, reply) ? oneAnswer(ownAnswer(reply), answers) : { valid: false, answers: [] };
}

/** A literal of the layout, as the mode writes it. */
function inMode(mode: FormatMode, literal: string): string {
  return mode === 'R1' ? literal : literal.replace(/<think>| <\/think>/, '');
}

/** A well-formed reply, in pieces. */
export function replyPieces(mode: FormatMode, reasoning: string, answer: string): string[] {
  const layout = layoutOf('ta', 1).map((part) => (typeof part === 'string' ? inMode(mode, part) : part));
  return fillLayout(layout, { think: reasoning, answers: [answer] });
}

/** Its reasoning names the answer, so that after a warm-up on such replies, a group's rewards differ. */
function guessingReply(mode: FormatMode, answer: string): string[] {
  return replyPieces(mode, `I think that it is ${answer}.`, answer);
}

export interface ThinkAnswerOptions {
  readonly mode: FormatMode;
  /** The user's turn, with `PROBLEM_PLACE` in it. */
  readonly template?: string | null;
  /** In place of the usual rewards, `accuracy` and `format`. */
  readonly score?: Task['score'];
}

export function thinkAnswerTask(config: SharedConfig, options: ThinkAnswerOptions): Task {
  const { mode } = options;
  const system = config.system_prompt ?? PROMPTS[mode].system;
  const template = (options.template ?? PROMPTS[mode].template).split(PROBLEM_PLACE);
  const worded = (problem: string): string => template.join(problem);
  const [plain, describe] = [plainTask(config), describeReply(mode)];
  const score: Task['score'] =
    options.score ??
    (({ text }, references) => {
      const description = describe(text, references);
      return { accuracy: Number(isRight(description)), format: Number(description.valid) };
    });
  function metrics(groups: readonly Group[]): Metrics {
    const scores = groups.flatMap(({ row, rollouts }) => rollouts.map((rollout) => score(rollout, row)));
    return {
      accuracy: mean(scores.map(({ accuracy }) => accuracy)),
      format_rate: mean(scores.map(({ format }) => format)),
    };
  }

  return {
    systemPrompt: system,
    labels: [],
    messages: (row) => askingForTags(row, system, worded, worded),
    describe,
    score,
    grammar: (tokenizer) =>
      config.constrained_decoding
        ? grammarOf({ ...config, ...AS_TAGGED, analysis_text: null }, [], tokenizer).map((part) =>
            part.kind === 'literal' ? { ...part, text: inMode(mode, part.text) } : part,
          )
        : undefined,
    warmUpTarget: (row) => (row.completion ? [row.completion] : guessingReply(mode, row.answers[0])),
    metrics,
    evaluate: (groups) => ({ metrics: metrics(groups) }),
    exampleReply: (answers, others) => guessingReply(mode, plain.exampleReply(answers, others)).join(''),
    answersSoFar: (text) => (ownAnswer(text) === '' ? [] : [{ text: ownAnswer(text) }]),
    grammarNote: config.constrained_decoding ? 'Grammar on, with a free answer' : 'Grammar off',
    asPattern: {
      values: { ...AS_TAGGED, system_prompt: system, sys_prompt_name: null },
      notice:
        mode === 'R1'
          ? undefined
          : 'This model was trained to write no think tags (R1_nothink), and every format pattern needs them.',
    },
  };
}
