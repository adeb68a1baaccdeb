/** The answer that TRL's accuracy rewards read: a box, or else typeset maths after the word "answer". A bare number is none. */
import { boxesIn } from '../../base/answers/marks.ts';

const TYPESET = String.raw`\$\$([^$]+)\$\$|\\\[(.+?)\\\]|(?<![\\\d])\$((?:\\\$|[^\n$])+?)(?<!\\)\$|\\\(([^\n]+?)\\\)`;
const MATHS = String.raw`(?:${TYPESET}|(-?\\frac\{-?[\d.,]+\}\{-?[\d.,]+\}))`;
const LIST = String.raw`${MATHS}(?:\s*(?:,?and|,?or|,)\s*${MATHS})*`;
/** Most telling first. */
const ANCHORED = [String.raw`final answer.{0,100}?\s+is:?\s*`, 'answer:.{0,50}?', 'answer.{0,50}?'].map(
  (anchor) => new RegExp(`${anchor}(${LIST})`, 'gis'),
);

function formulasIn(text: string): string[] {
  return Array.from(text.matchAll(new RegExp(MATHS, 'gs')), (match) => match.slice(1).join(''));
}

/** The last box, and those before it that stand close, or are joined to it by a comma or a conjunction. */
function closingBoxes(text: string): string[] {
  const boxes = boxesIn(text);
  const first = boxes.findLastIndex(({ start }, i) => {
    const gap = i > 0 ? text.slice(boxes[i - 1].end, start) : '';
    return i === 0 || (gap.length >= 10 && (gap.length >= 70 || !/\b(?:and|or)\b|[,;]/.test(gap)));
  });
  return boxes.slice(first).map(({ content }) => content.trim());
}

/** Several values make a list, so a reply cannot hedge by boxing each. */
export function typesetAnswer(reply: string): string | undefined {
  const lists = reply.match(new RegExp(LIST, 'gs')) ?? [];
  const boxed = lists.findLast((list) => boxesIn(list).length > 0);
  const isLastTypeset = boxed !== undefined && !reply.slice(reply.lastIndexOf(boxed) + boxed.length).includes('}');
  const boxes = closingBoxes(isLastTypeset ? boxed : reply);
  const anchored = (): string[] =>
    formulasIn(ANCHORED.map((pattern) => [...reply.matchAll(pattern)].at(-1)?.[1]).find(Boolean) ?? '');
  return [...new Set(boxes.length > 0 ? boxes : anchored())].join(', ') || undefined;
}
