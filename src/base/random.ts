/**
 * Seeded randomness. A stream is named by a list of integers (seed, purpose, step, ...), so nothing
 * about a generator has to be saved to reproduce a run.
 */
import { sum } from './statistics.ts';

/** A 32-bit mixer with full avalanche. The sampling shader has the same one. */
function mix(value: number): number {
  let x = Math.imul(value ^ (value >>> 16), 0x7feb352d);
  x = Math.imul(x ^ (x >>> 15), 0x846ca68b);
  return (x ^ (x >>> 16)) >>> 0;
}

/** Folds integers into one well-mixed 32-bit key. */
export function hashKey(...parts: readonly number[]): number {
  return parts.reduce((key, part) => mix((key + 0x9e3779b9) ^ mix(part)), 0);
}

/** Tells texts apart, short of an effort to make two collide. */
export function hashText(text: string): number {
  let key = 0;
  for (let i = 0; i < text.length; i++) key = mix((key + 0x9e3779b9) ^ text.charCodeAt(i));
  return key;
}

export class Random {
  private readonly key: number;
  private draws = 0;

  constructor(...name: readonly number[]) {
    this.key = hashKey(...name);
  }

  /** Uniform in [0, 1). */
  next(): number {
    return mix(this.key ^ mix(++this.draws)) / 2 ** 32;
  }

  /** Uniform over 0 .. count - 1. */
  integer(count: number): number {
    return Math.floor(this.next() * count);
  }

  pick<T>(items: readonly T[]): T {
    return items[this.integer(items.length)];
  }

  /** An index, drawn in proportion to its weight. */
  weighted(weights: readonly number[]): number {
    let remaining = this.next() * sum(weights);
    const index = weights.findIndex((weight) => (remaining -= weight) < 0);
    // Rounding can leave a sliver past the last weight.
    return index >= 0 ? index : weights.findLastIndex((weight) => weight > 0);
  }

  normal(): number {
    return Math.sqrt(-2 * Math.log(1 - this.next())) * Math.cos(2 * Math.PI * this.next());
  }

  /** A shuffled copy. */
  shuffled<T>(items: readonly T[]): T[] {
    const result = [...items];
    for (let i = result.length - 1; i > 0; i--) {
      const j = this.integer(i + 1);
      [result[i], result[j]] = [result[j], result[i]];
    }
    return result;
  }
}
