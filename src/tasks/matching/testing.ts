import { readFileSync } from 'node:fs';
import { meaningOf } from '../../base/answers/key.ts';
import { matches } from './match.ts';

export interface Pair {
  readonly kind: string;
  readonly answer: string;
  readonly reference: string;
  readonly isEqual: boolean;
}

export const PAIRS: readonly Pair[] = readFileSync(new URL('pairs.txt', import.meta.url), 'utf8')
  .split(/\n\n(?=\[)/)
  .slice(1)
  .flatMap((section) => {
    const [heading, ...lines] = section.trim().split('\n');
    return lines.map((line) => {
      const [answer, sign, reference] = line.split(/ (==|!=) /);
      return { kind: heading.slice(1, -1), answer, reference, isEqual: sign === '==' };
    });
  });

export function isPaid(answer: string, reference: string): boolean {
  return matches(meaningOf(answer), meaningOf(reference));
}
