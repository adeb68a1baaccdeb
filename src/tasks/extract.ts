/** Finds the answer in a reply of no fixed form. */
import { afterHashes, lastBox } from '../base/answers/marks.ts';

export const EXTRACTORS = ['auto', 'boxed', 'hashes', 'tag', 'last_number', 'whole'] as const;

export type Extractor = (typeof EXTRACTORS)[number];

/** What follows the reasoning. A reply that never ends its reasoning has said nothing. */
export function afterThinking(reply: string): string {
  const rest = reply.split('</think>').at(-1) ?? '';
  return rest.includes('<think>') ? '' : rest.trim();
}

function inTag(text: string): string | undefined {
  const end = text.lastIndexOf('</answer>');
  const start = text.lastIndexOf('<answer>', end);
  return start >= 0 && end > start ? text.slice(start + '<answer>'.length, end) : undefined;
}

const DECIMAL = String.raw`(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)`;
/** A dash after a word, a number or a bracket is no sign: 3-5, x-2. Nor is an exponent a number of its own. */
const NUMBER = new RegExp(
  String.raw`(?:(?<![\w)\]}])[-−]\\?[$€£]?)?(?:\\[dt]?frac\{\d+\}\{\d+\}|(?<!\^\{?|\d)${DECIMAL}(?:e[+-]?\d+|\/\d+)?)`,
  'g',
);

function lastNumber(text: string): string | undefined {
  const number = text.replaceAll('{,}', ',').match(NUMBER)?.at(-1);
  return number?.replace(/\\?[$€£]/, '');
}

const FINDERS: Readonly<Record<Extractor, (text: string) => string | undefined>> = {
  auto: (text) => lastBox(text) ?? afterHashes(text) ?? inTag(text) ?? text,
  boxed: lastBox,
  hashes: afterHashes,
  tag: inTag,
  last_number: lastNumber,
  whole: (text) => text,
};

const OPEN_MARK = /(?:<think>|<answer>|\\(?:boxed|fbox)\{|####)[ \n]*$/;

/** Undefined if the reply has no answer of that form. Of a prefill, only a mark that it ends with is read. */
export function extractAnswer(reply: string, extractor: Extractor, prefill = ''): string | undefined {
  const opened = extractor === 'whole' ? '' : (OPEN_MARK.exec(prefill)?.[0] ?? '');
  return FINDERS[extractor](afterThinking(opened + reply))?.trim() || undefined;
}

/** The shortest reply in which the extractor finds this answer. */
export function replyWith(answer: string, extractor: Extractor): string {
  const marked = { boxed: `\\boxed{${answer}}`, hashes: `#### ${answer}`, tag: `<answer>${answer}</answer>` };
  return extractor in marked ? marked[extractor as keyof typeof marked] : answer;
}
