/** RLPR's prompt, and the layout that its grammar and its warm-up share. */
import { PROBLEM_PLACE } from './config.ts';
import type { TrainConfig } from '../../config/keys.ts';
import type { Asking } from '../asking.ts';
import { grammarOf } from '../../tasks/tagged/grammar.ts';
import { fillLayout, layoutOf } from '../../tasks/tagged/layout.ts';
import { ownAnswer } from './format.ts';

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

/** A literal of the think-and-answer layout, as the format mode writes it. */
function inMode({ rlpr_format_mode: mode }: TrainConfig, literal: string): string {
  return mode === 'R1' ? literal : literal.replace(/<think>| <\/think>/, '');
}

/** A well-formed reply, in pieces. */
export function replyPieces(config: TrainConfig, reasoning: string, answer: string): string[] {
  const layout = layoutOf('ta', 1).map((part) => (typeof part === 'string' ? inMode(config, part) : part));
  return fillLayout(layout, { think: reasoning, answers: [answer] });
}

export function askRlpr(config: TrainConfig): Asking {
  const prompts = PROMPTS[config.rlpr_format_mode];
  const system = config.system_prompt ?? prompts.system;
  const template = (config.rlpr_template ?? prompts.template).split(PROBLEM_PLACE);
  // Fixed reasoning would give every rollout the same reward.
  const layout = { format_pattern: 'ta', num_candidates: 1, answer_slot: 'free', think_text: null } as const;
  const guided = { ...config, ...layout };
  return {
    systemPrompt: system,
    asPattern: {
      values: { ...layout, system_prompt: system, sys_prompt_name: null },
      notice:
        config.rlpr_format_mode === 'R1'
          ? undefined
          : 'This model was trained to write no think tags (R1_nothink), and every format pattern needs them.',
    },
    grammarNote: config.constrained_decoding ? 'Grammar on, with a free answer' : 'Grammar off',
    grammar: (tokenizer) =>
      config.constrained_decoding
        ? grammarOf(guided, [], tokenizer).map((part) =>
            part.kind === 'literal' ? { ...part, text: inMode(config, part.text) } : part,
          )
        : undefined,
    messages: ({ problem }) => [
      ...(system === '' ? [] : [{ role: 'system', content: system } as const]),
      { role: 'user', content: template.join(problem) },
    ],
    answersSoFar: (text) => (ownAnswer(text) === '' ? [] : [{ text: ownAnswer(text) }]),
  };
}
