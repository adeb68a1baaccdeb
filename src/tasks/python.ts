/** The rewards were defined in Python. These are the three places where JavaScript's own behaviour differs. */
import { sum } from '../base/statistics.ts';

/** Python also counts U+001C to U+001F as white space, and does not count the byte-order mark. */
// eslint-disable-next-line no-control-regex
const SPACE = /[\p{White_Space}\x1c-\x1f]/u;

/** `str.strip()` */
export function strip(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && SPACE.test(text[start])) start++;
  while (end > start && SPACE.test(text[end - 1])) end--;
  return text.slice(start, end);
}

/** `str.split()` */
export function words(text: string): string[] {
  return text.split(SPACE).filter((word) => word !== '');
}

const DIGITS = String.raw`\d+(?:_\d+)*`;
const FLOAT = new RegExp(String.raw`^[+-]?(?:${DIGITS}(?:\.(?:${DIGITS})?)?|\.${DIGITS})(?:e[+-]?${DIGITS})?$`, 'i');

/** `float(text)` of a numeral, which is infinite if it overflows. Undefined for anything else. */
export function parseNumeral(text: string): number | undefined {
  const ascii = strip(text).replace(/\p{Nd}/gu, asciiDigit);
  return FLOAT.test(ascii) ? Number(ascii.replaceAll('_', '')) : undefined;
}

/** `float(text)`, or undefined where that fails or is not finite. */
export function parseFinite(text: string): number | undefined {
  const value = parseNumeral(text);
  return Number.isFinite(value) ? value : undefined;
}

/** Unicode keeps every script's digits in a run from 0 to 9, and some runs are adjacent. */
function asciiDigit(digit: string): string {
  const code = digit.codePointAt(0) ?? 0;
  let first = code;
  while (/\p{Nd}/u.test(String.fromCodePoint(first - 1))) first--;
  return String((code - first) % 10);
}

const LANES = 8;

/** `numpy.sum` of up to 128 numbers, which adds in eight lanes from eight numbers up. The last bit decides a reward. */
export function numpySum(values: readonly number[]): number {
  const inLanes = values.length - (values.length % LANES);
  const lanes = new Float64Array(LANES);
  for (let index = 0; index < inLanes; index++) lanes[index % LANES] += values[index];
  const four = (first: number): number => lanes[first] + lanes[first + 1] + (lanes[first + 2] + lanes[first + 3]);
  return sum([four(0) + four(4), ...values.slice(inLanes)]);
}
