/** Finding `<name>text</name>` in a completion. Tags are exact substrings; what they hold is trimmed. */
import { strip } from '../python.ts';
import { numberedTags } from './config.ts';

/** Answers in tag order, with their confidences as written. */
export interface Extraction {
  readonly answers: readonly string[];
  readonly confidences: readonly string[];
}

interface Element {
  readonly text: string;
  /** Just past the closing tag. */
  readonly end: number;
}

function take(text: string, name: string, from = 0): Element | undefined {
  const opening = text.indexOf(`<${name}>`, from);
  if (opening < 0) return undefined;
  const start = opening + `<${name}>`.length;
  const closing = text.indexOf(`</${name}>`, start);
  if (closing < 0) return undefined;
  return { text: strip(text.slice(start, closing)), end: closing + `</${name}>`.length };
}

/** Each element after the one before, up to the first that is missing. */
function takeInOrder(text: string, names: readonly string[]): string[] {
  const found: string[] = [];
  let cursor = 0;
  for (const name of names) {
    const element = take(text, name, cursor);
    if (!element) break;
    found.push(element.text);
    cursor = element.end;
  }
  return found;
}

export function hasTags(text: string, names: readonly string[]): boolean {
  return names.every((name) => text.includes(`<${name}>`) && text.includes(`</${name}>`));
}

/** At least one think block, every one closed, and none blank. */
export function thinksProperly(text: string): boolean {
  const openings = [...text.matchAll(/<think>/g)].map(({ index }) => index + '<think>'.length);
  const closings = [...text.matchAll(/<\/think>/g)].map(({ index }) => index);
  return (
    openings.length > 0 &&
    openings.length === closings.length &&
    openings.every((start, block) => strip(text.slice(start, closings[block])) !== '')
  );
}

/** What follows the last think block; nothing, if none has ended. */
export function afterThinking(text: string): string {
  const closing = text.lastIndexOf('</think>');
  return closing < 0 ? '' : text.slice(closing + '</think>'.length);
}

/** All K numbered answers and confidences: interleaved if they can be read so, or else the first of each. */
export function extractPairs(text: string, count: number): Extraction | undefined {
  const confidenceTags = numberedTags('confidence', count);
  const names = numberedTags('answer', count).flatMap((name, index) => [name, confidenceTags[index]]);
  const interleaved = takeInOrder(text, names);
  const found = interleaved.length === names.length ? interleaved : names.flatMap((name) => takeInOrder(text, [name]));
  if (found.length < names.length) return undefined;
  return {
    answers: found.filter((_, index) => index % 2 === 0),
    confidences: found.filter((_, index) => index % 2 === 1),
  };
}

/** As many numbered answers as are in order or, with none, the first unnumbered one. */
export function extractList(text: string, count: number): Extraction | undefined {
  const numbered = takeInOrder(text, numberedTags('answer', count));
  const answers = numbered.length > 0 ? numbered : takeInOrder(text, ['answer']);
  return answers.length > 0 ? { answers, confidences: [] } : undefined;
}

/** The first unnumbered answer, and the first confidence after it. */
export function extractOne(text: string): Extraction | undefined {
  const found = takeInOrder(text, ['answer', 'confidence']);
  return found.length === 2 ? { answers: [found[0]], confidences: [found[1]] } : undefined;
}

/** Empty when there is no such element. */
export function lastElement(text: string, name: string): string {
  let last = '';
  for (let element = take(text, name); element; element = take(text, name, element.end)) last = element.text;
  return last;
}
