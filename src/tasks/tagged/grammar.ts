/** The layout as an output grammar, with its free slots sized so that no rollout is ever cut short. */
import { InputError } from '../../base/errors.ts';
import { sum } from '../../base/statistics.ts';
import type { GrammarPart, Tokenizer } from '../../model/types.ts';
import type { TaggedConfig } from './config.ts';
import { CONFIDENCE_LEVELS, layoutOf, slotPiece, type Slot } from './layout.ts';

/** A free slot whose cap is not yet known. */
type OpenSlot = 'answer' | 'prose';

type GrammarRules = Pick<
  TaggedConfig,
  | 'format_pattern'
  | 'num_candidates'
  | 'answer_slot'
  | 'think_text'
  | 'analysis_text'
  | 'max_completion_length'
  | 'max_think_tokens'
  | 'max_answer_tokens'
>;

type Encoder = Pick<Tokenizer, 'encode'>;

export function grammarOf(config: GrammarRules, labels: readonly string[], tokenizer: Encoder): GrammarPart[] {
  const options = labels.map(slotPiece);
  const draft = layoutOf(config.format_pattern, config.num_candidates).map((part): GrammarPart | OpenSlot =>
    typeof part === 'string' ? { kind: 'literal', text: part } : partOf(part, config, options),
  );
  const caps = capsOf(draft, config, tokenizer);
  return draft.map((part) => (typeof part === 'string' ? { kind: 'free', maxTokens: caps[part] } : part));
}

function partOf({ role }: Slot, config: GrammarRules, labels: readonly string[]): GrammarPart | OpenSlot {
  if (role === 'confidence') return { kind: 'choice', options: CONFIDENCE_LEVELS.map(slotPiece) };
  if (role === 'answer') {
    return config.answer_slot === 'labels' ? { kind: 'choice', options: labels, distinct: true } : 'answer';
  }
  const fixed = role === 'think' ? config.think_text : config.analysis_text;
  return fixed === null ? 'prose' : { kind: 'literal', text: slotPiece(fixed) };
}

/** Answers get their share first, up to `max_answer_tokens`. Think and analysis split what is left. */
function capsOf(
  draft: readonly (GrammarPart | OpenSlot)[],
  config: GrammarRules,
  tokenizer: Encoder,
): Record<OpenSlot, number> {
  const answers = draft.filter((part) => part === 'answer').length;
  const prose = draft.filter((part) => part === 'prose').length;
  const stopToken = 1;
  const closed = draft.filter((part) => typeof part !== 'string');
  const taken = mostTokens(closed, tokenizer) + stopToken;
  const spare = config.max_completion_length - taken;
  if (spare < answers + prose) {
    throw new InputError(
      `max_completion_length is ${config.max_completion_length}, but with this tokenizer a completion of ` +
        `format_pattern ${config.format_pattern} can need ${taken + answers + prose} tokens under ` +
        'constrained_decoding. Raise it to at least that.',
    );
  }

  const answer = Math.min(config.max_answer_tokens, Math.floor(spare / Math.max(1, answers + prose)));
  const share = Math.floor((spare - answers * answer) / Math.max(1, prose));
  return { answer, prose: Math.min(config.max_think_tokens ?? share, share) };
}

/** The literals and the longest choices. Distinct slots cannot all take the one longest option. */
function mostTokens(parts: readonly GrammarPart[], tokenizer: Encoder): number {
  const longestFirst = (texts: readonly string[]): number[] =>
    texts.map((text) => tokenizer.encode(text).length).sort((a, b) => b - a);
  let unused: number[] | undefined;
  return sum(
    parts.map((part) => {
      if (part.kind === 'free') return part.maxTokens;
      if (part.kind === 'literal') return tokenizer.encode(part.text).length;
      if (!part.distinct) return longestFirst(part.options)[0];
      unused ??= longestFirst(part.options);
      return unused.shift() ?? 0;
    }),
  );
}
