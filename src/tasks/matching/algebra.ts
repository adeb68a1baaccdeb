/**
 * The values of formulas, from the Compute Engine. Two formulas are the same if they agree wherever they are tried.
 *
 * The points are fixed, and the work is bounded by the size of the numbers, so a verdict is the same on every machine.
 * The time limit is only a guard: a formula within the bounds takes milliseconds.
 */
import type * as Library from '@cortex-js/compute-engine';
import { decimalOf, type Ratio } from '../../base/answers/numbers.ts';

export interface Value {
  readonly real: Ratio;
  readonly imaginary: Ratio;
  /** How many of its digits can be trusted. Infinite for a fraction. */
  readonly digits: number;
}

const TIME_LIMIT_MS = 10_000;
const PRECISION = 60;
/** Complex numbers, and factorials between the whole numbers, are worked out in floating point. */
const TRUSTED_DIGITS = { realConstant: 40, other: 11 };
const MOST_DIGITS = 3000;
const LARGEST_ARGUMENT = 1000;

/** In hundredths. Some are far out, since |x - 90| is 90 - x up to there. The eight have every mix of three signs. */
const POINTS = [61, 173, 737, 29, 19_141, 23_357, 1319, 283];

const ARITHMETIC = /^(?:Add|Subtract|Negate|Multiply|Divide|Rational|Abs|Floor|Ceil|Sqrt|Ln|Log|Lb|Lg|Degrees)$/;
/** These are slow, or huge, at a large argument. */
const GROWING = /^(?:Root|Exp|Factorial|Binomial|(?:Arc)?(?:[Ss]in|[Cc]os|[Tt]an)h?|Sec|Csc|Cot)$/;
/** The parser tries each of these as an opening and as a closing, so its time doubles with every few. */
const AMBIGUOUS_BRACKET = /[|[]|\\(?:[lr]?[vV]ert|mid|lbrack)/g;
const MOST_AMBIGUOUS_BRACKETS = 8;
const CONSTANTS = new Map(Object.entries({ Pi: 'Pi', e: 'ExponentialE', i: 'ImaginaryUnit' }));

type Tree = Library.MathJsonExpression;

let loaded: { readonly library: typeof Library; readonly engine: Library.ComputeEngine } | undefined;

export async function loadAlgebra(): Promise<void> {
  const library = await import('@cortex-js/compute-engine');
  loaded ??= { library, engine: new library.ComputeEngine({ precision: PRECISION }) };
}

function algebra(): NonNullable<typeof loaded> {
  if (!loaded) throw new Error('A formula was compared before prepareToMatch.');
  return loaded;
}

function isCall(tree: Tree): tree is readonly [string, ...Tree[]] {
  return Array.isArray(tree);
}

function variablesOf(tree: Tree): string[] {
  if (isCall(tree)) return tree.slice(1).flatMap(variablesOf);
  return typeof tree === 'string' && !CONSTANTS.has(tree) ? [tree] : [];
}

function ratioOf(tree: Tree): Ratio | undefined {
  if (!isCall(tree)) return decimalOf(typeof tree === 'object' && 'num' in tree ? tree.num : JSON.stringify(tree));
  const [top, bottom] = tree[0] === 'Rational' ? tree.slice(1).map(ratioOf) : [];
  return top && bottom && [top[0] * bottom[1], top[1] * bottom[0]];
}

function fractionOf(number: Library.Expression): Ratio | undefined {
  return algebra().library.isNumber(number) && number.isExact ? ratioOf(number.json) : undefined;
}

function valueOf(number: Library.Expression, isConstant: boolean): Value | undefined {
  const fraction = fractionOf(number);
  if (fraction) return { real: fraction, imaginary: [0n, 1n], digits: Infinity };
  const [real, imaginary] = [number.bignumRe ?? number.re, number.im].map((part) => decimalOf(String(part)));
  const digits = isConstant && number.im === 0 ? TRUSTED_DIGITS.realConstant : TRUSTED_DIGITS.other;
  return real && imaginary && { real, imaginary, digits };
}

/** The digits that it takes to write. */
function lengthOf(number: Library.Expression): number {
  const { real = [], imaginary = [] } = valueOf(number, false) ?? {};
  return Math.max(...[...real, ...imaginary].map((part) => String(part).length));
}

function isBounded(operator: string, operands: readonly Library.Expression[]): boolean {
  const sizes = operands.map(({ re, im }) => Math.hypot(re, im));
  if (operator === 'Power') return sizes[1] * lengthOf(operands[0]) <= 10 * MOST_DIGITS;
  return ARITHMETIC.test(operator) || (GROWING.test(operator) && Math.max(...sizes) <= LARGEST_ARGUMENT);
}

/** One operation at a time, so that each can be refused before it takes long. Fractions stay exact. */
function evaluate(tree: Tree, variables: ReadonlyMap<string, Ratio>): Library.Expression | undefined {
  const { engine, library } = algebra();
  if (!isCall(tree)) {
    const constant = typeof tree === 'string' && CONSTANTS.get(tree);
    if (constant) return engine.symbol(constant).N();
    const ratio = typeof tree === 'string' ? variables.get(tree) : ratioOf(tree);
    return ratio && engine.number([...ratio]);
  }
  const [head, ...rest] = tree;
  const operands = rest.map((operand) => evaluate(operand, variables));
  if (!operands.every((operand) => operand !== undefined)) return undefined;
  if (head === 'Delimiter' || (head === 'List' && operands.length === 1)) return operands[0];
  const operator = head === 'InvisibleOperator' ? 'Multiply' : head;
  if (!isBounded(operator, operands)) return undefined;

  const call = engine.function(operator, operands);
  // An exact root would look for factors.
  const isExact = operands.every(fractionOf) && !/Sqrt|Root|L/.test(operator);
  const exact = isExact && (operator !== 'Power' || operands[1].isInteger) ? call.evaluate() : call;
  const result = fractionOf(exact) ? exact : call.N();
  return library.isNumber(result) && Math.abs(lengthOf(result)) <= MOST_DIGITS ? result : undefined;
}

/** The two formulas' values at each point where both have one. */
export function* valuesOf(first: string, second: string): Generator<[Value, Value]> {
  if ([first, second].some((latex) => (latex.match(AMBIGUOUS_BRACKET)?.length ?? 0) > MOST_AMBIGUOUS_BRACKETS)) return;
  const { engine, library } = algebra();
  const limited = <Result>(work: () => Result): Result | undefined => {
    try {
      return engine.withTimeLimit(TIME_LIMIT_MS, () => ({ result: work() })).result;
    } catch (error) {
      if (error instanceof library.CancellationError) return undefined;
      throw error;
    }
  };
  // A raw tree declares nothing, so no formula changes how a later one is read.
  const trees = limited(() => [first, second].map((latex) => engine.parse(latex, { form: 'raw' }).json)) ?? [];
  const names = [...new Set(trees.flatMap(variablesOf))].sort();
  for (const point of names.length > 0 ? POINTS.keys() : [0]) {
    const at = (index: number): Ratio => {
      const hundredths = POINTS[(point + 3 * index) % POINTS.length] + 2 * index * index;
      return [BigInt((point >> (index % 3)) & 1 ? -hundredths : hundredths), 100n];
    };
    const variables = new Map(names.map((name, index) => [name, at(index)]));
    const [a, b] = trees.map((tree) => {
      const number = limited(() => evaluate(tree, variables));
      return number && valueOf(number, names.length === 0);
    });
    if (a && b) yield [a, b];
  }
}
