/** Two kinds of generated case about fruit: sums that take three steps, and choices that have three right answers. */
import { hashKey, Random } from '../../base/random.ts';
import type { GeneratedSplit, Row } from '../../data/dataset.ts';

export const PEOPLE = ['A baker', 'A farmer', 'A grocer', 'A cook'] as const;
export const FRUITS = ['apples', 'pears', 'plums', 'figs', 'limes', 'dates', 'lemons', 'peaches'] as const;
export const [FEWEST, MOST] = [2, 15];

export interface Change {
  readonly text: string;
  readonly apply: (count: number) => number;
}

export const CHANGES: readonly Change[] = [
  ...[1, 2, 3, 4].flatMap((by) => [
    { text: `buys ${by}`, apply: (count: number) => count + by },
    { text: `sells ${by}`, apply: (count: number) => count - by },
  ]),
  { text: 'doubles them', apply: (count) => 2 * count },
];

export interface Sum extends Row {
  readonly start: number;
  readonly changes: readonly Change[];
  readonly fruit: string;
}

const STEPS = 3;
const HELD_OUT_EVERY = 4;
const STREAM = { sums: 0x5a1, fruit: 0x5a2 };

export function splitOf(...key: number[]): GeneratedSplit {
  return hashKey(...key) % HELD_OUT_EVERY === 0 ? 'held-out' : 'train';
}

/** The arithmetic decides the split, so a held-out sum is never seen with another person or fruit. */
export function sumRow(split: GeneratedSplit, index: number): Sum {
  const random = new Random(STREAM.sums, Number(split === 'train'), index);
  for (;;) {
    const start = FEWEST + random.integer(MOST - FEWEST + 1);
    const changes = Array.from({ length: STEPS }, () => random.pick(CHANGES));
    let count = start;
    const staysInRange = changes.every(({ apply }) => (count = apply(count)) >= FEWEST && count <= MOST);
    if (!staysInRange || splitOf(start, ...changes.map((change) => CHANGES.indexOf(change))) !== split) continue;
    const fruit = random.pick(FRUITS);
    const [first, second, third] = changes.map(({ text }) => text);
    const problem = `${random.pick(PEOPLE)} has ${start} ${fruit}, ${first}, ${second} and ${third}. What is left?`;
    return { problem, answers: [`${count} ${fruit}`], start, changes, fruit };
  }
}

/** The reference answers are in the order in which the row names them. */
export function fruitRow(split: GeneratedSplit, index: number): Row {
  const random = new Random(STREAM.fruit, Number(split === 'train'), index);
  for (;;) {
    const answers = random.shuffled(FRUITS).slice(0, 3);
    if (splitOf(...answers.map((fruit) => FRUITS.indexOf(fruit))) !== split) continue;
    const problem = `${random.pick(PEOPLE)} has ${answers[0]}, ${answers[1]} and ${answers[2]}. Pick one.`;
    return { problem, answers };
  }
}
