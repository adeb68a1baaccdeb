/**
 * The one layout that grammars, warm-up targets and prompts share. It is a list of pieces, each tokenised alone:
 *
 *     <think>| text| </think>\n<answer1>| Croup| </answer1>\n<confidence1>| 0.7| </confidence1>
 *
 * Every piece but the first starts with a space, where BPE tokenizers split anyway, so the pieces get the same ids as
 * the whole text does.
 */
import { answerCount, PATTERNS, tagNames, type FormatPattern, type Pattern } from './config.ts';

export interface Slot {
  readonly role: 'think' | 'answer' | 'confidence' | 'analysis';
  readonly tag: string;
  /** Which answer or confidence, from 0. */
  readonly index: number;
}

/** Tags, with a slot between each two. */
export type Layout = readonly (string | Slot)[];

export interface SlotValues {
  readonly think: string;
  readonly answers: readonly string[];
  /** Written with one decimal. Needed only by patterns that have them, as is `analysis`. */
  readonly confidences?: readonly number[];
  readonly analysis?: string;
}

/** What a grammar allows, and a warm-up teaches, as a confidence. */
export const CONFIDENCE_LEVELS: readonly number[] = Array.from({ length: 11 }, (_, tenths) => tenths / 10);

export function slotsOf(pattern: Pattern, count: number): Slot[] {
  const numbered = (role: 'answer' | 'confidence'): Slot[] =>
    tagNames(role, count).map((tag, index) => ({ role, tag, index }));
  const think: Slot = { role: 'think', tag: 'think', index: 0 };
  const analysis: Slot = { role: 'analysis', tag: 'analysis', index: 0 };
  const answers = numbered('answer');
  const confidences = pattern.hasConfidence ? numbered('confidence') : [];
  const pairs = answers.flatMap((answer, index) => [answer, ...confidences.slice(index, index + 1)]);

  switch (pattern.analysis) {
    case 'before answers':
      return [think, analysis, ...pairs];
    case 'before confidences':
      return [think, ...answers, analysis, ...confidences];
    case 'last':
      return [think, ...pairs, analysis];
    case undefined:
      return [think, ...pairs];
  }
}

export function layoutOf(name: FormatPattern, candidates: number | null): Layout {
  const slots = slotsOf(PATTERNS[name], answerCount(PATTERNS[name], candidates));
  return [
    `<${slots[0].tag}>`,
    ...slots.flatMap((slot, index) => {
      const next = slots.at(index + 1);
      return [slot, ` </${slot.tag}>${next ? `\n<${next.tag}>` : ''}`];
    }),
  ];
}

export function slotPiece(value: string | number): string {
  return ` ${typeof value === 'number' ? value.toFixed(1) : value}`;
}

/** A whole completion, in pieces. */
export function fillLayout(layout: Layout, values: SlotValues): string[] {
  const byRole = {
    think: [values.think],
    answer: values.answers,
    confidence: values.confidences ?? [],
    analysis: [values.analysis],
  };
  return layout.map((part) => {
    if (typeof part === 'string') return part;
    const value = byRole[part.role].at(part.index);
    if (value === undefined) throw new Error(`No value for <${part.tag}>`);
    return slotPiece(value);
  });
}
