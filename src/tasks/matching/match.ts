/** Whether an answer earns a reference answer: only if a person would say that the two are the same. */
import { meaningOf, type Meaning } from '../../base/answers/key.ts';
import {
  isUnordered,
  isVariable,
  shorterForms,
  solutionOf,
  type Compound,
  type Maths,
  type Scalar,
} from '../../base/answers/maths.ts';
import { isAtMost, minus, powerOfTen, size, times, type Ratio } from '../../base/answers/numbers.ts';
import { loadAlgebra, valuesOf, type Value } from './algebra.ts';

/** Must come before `matches`. It loads the algebra library, which is large, if these references may need it. */
export async function prepareToMatch(references: readonly string[]): Promise<void> {
  if (references.some((text) => meaningOf(text).maths)) await loadAlgebra();
}

export function matches(answer: Meaning, reference: Meaning): boolean {
  const [given, wanted] = [answer.maths, reference.maths];
  if (!given || !wanted) return answer.spellings.some((text) => text !== '' && reference.spellings.includes(text));
  return (
    [given, ...shorterForms(given, false)].some((form) => same(form, wanted)) ||
    shorterForms(wanted, !reference.isTypeset).some((form) => same(given, form))
  );
}

function same(a: Maths, b: Maths): boolean {
  if (a.key === b.key) return true;
  if ('latex' in a || 'latex' in b) return 'latex' in a && 'latex' in b && sameScalar(a, b);
  if ((a.mark === '∈') !== (b.mark === '∈')) return a.mark === '∈' ? isSameRange(a, b) : isSameRange(b, a);
  if (a.kind !== b.kind || a.mark !== b.mark || a.members.length !== b.members.length) return false;
  const countIn = ({ members }: Compound, member: Maths): number => members.filter((each) => same(member, each)).length;
  const sameMembers = isUnordered(a)
    ? a.members.every((member) => countIn(a, member) === countIn(b, member))
    : a.members.every((member, index) => same(member, b.members[index]));
  return sameMembers || isRearranged(a, b);
}

/** `x ∈ (1, 2]` is `1 < x ≤ 2`. */
function isSameRange({ members: [name, range] }: Compound, other: Compound): boolean {
  const solution = other.members.some(({ key }) => key === name.key) && solutionOf(other);
  return !!solution && same(range, solution);
}

const ZERO: Ratio = [0n, 1n];
/** f(x + y) is not f times x + y, and 52_8 is not 52. */
const UNKNOWN_NOTATION = /(?<![a-zA-Z])[fgh] ?\(|\d_/;

function valuePairs(a: string, b: string): Iterable<[Value, Value]> {
  return UNKNOWN_NOTATION.test(`${a} ${b}`) ? [] : valuesOf(a, b);
}

function sameScalar(a: Scalar, b: Scalar): boolean {
  if (a.isReading && b.isReading) return false;
  // A long decimal is the fraction or the formula that rounds to it, but never another decimal.
  const places = [a, b].every(({ latex }) => /^[+-]?[\d.]+(?:e[+-]?\d+)?$/i.test(latex))
    ? undefined
    : (a.places ?? b.places);
  const rounding = places === undefined ? ZERO : times([1n, 2n], powerOfTen(-places));
  if (a.value && b.value) return isAtMost(size(minus(a.value, b.value)), rounding);
  let agreed = false;
  for (const [x, y] of valuePairs(a.latex, b.latex)) {
    if (!isClose(x, y, rounding)) return false;
    agreed = true;
  }
  return agreed;
}

function isClose(a: Value, b: Value, rounding = ZERO): boolean {
  const digits = Math.min(a.digits, b.digits);
  const scale = isAtMost(size(a.real), size(a.imaginary)) ? size(a.imaginary) : size(a.real);
  const error = digits === Infinity ? ZERO : times(scale, powerOfTen(-digits));
  return [minus(a.real, b.real), minus(a.imaginary, b.imaginary)].every(
    (gap) => isAtMost(size(gap), error) || isAtMost(size(gap), rounding),
  );
}

/** `y = 2x + 1` is `4x - 2y + 2 = 0`. But `x = 2` is a solution, and `2x = 4` only its question. */
function isRearranged(a: Compound, b: Compound): boolean {
  const [first, second] = [a, b].map(({ kind, mark, members }) => {
    const sides = members.flatMap((member) => ('latex' in member ? [member.latex] : []));
    const isSolved = members.some(isVariable) && sides.some((side) => !/(?<![\\a-zA-Z])[a-zA-Z]/.test(side));
    const isPlain = kind === 'relation' && /^[=≠<≤]$/.test(mark) && sides.length === 2 && !isSolved;
    return isPlain ? `(${sides[0]})-(${sides[1]})` : undefined;
  });
  if (first === undefined || second === undefined) return false;
  const pairs = [...valuePairs(first, second)].filter((pair) => pair.every(({ imaginary }) => imaginary[0] === 0n));
  if (pairs.length < 2) return false;
  const [x0, y0] = pairs[0];
  const sign = x0.real[0] * y0.real[0];
  const product = (x: Value, y: Value): Value => ({
    ...x,
    real: times(x.real, y.real),
    digits: Math.min(x.digits, y.digits),
  });
  return (isUnordered(a) ? sign !== 0n : sign > 0n) && pairs.every(([x, y]) => isClose(product(x, y0), product(y, x0)));
}
