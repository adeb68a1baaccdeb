/** Generated rows for a small real model: a note says who has how many of what, and the question asks for one of them. */
import { Random } from '../../base/random.ts';
import type { GeneratedSplit, Row } from '../../data/dataset.ts';
import { FRUITS } from './sums.ts';

/** No held-out note has a name that was trained on. */
const NAMES: Readonly<Record<GeneratedSplit, readonly string[]>> = {
  // eslint-disable-next-line studio/method-in-its-folder -- These are people.
  train: ['Mia', 'Tom', 'Ana', 'Raj', 'Eva', 'Sam', 'Lena', 'Omar', 'Kim', 'Paul', 'Rosa', 'Ivan'],
  'held-out': ['Nina', 'Ben', 'Sara', 'Ali', 'Lucy', 'Hugo'],
};

const STREAM = 0x5a4;
const COUNTS = Array.from({ length: 38 }, (_, index) => index + 2);

/** Each person has both fruits, so neither the name nor the fruit alone gives the answer. */
export function notesRow(split: GeneratedSplit, index: number): Row {
  const random = new Random(STREAM, Number(split === 'train'), index);
  const [names, fruits] = [NAMES[split], FRUITS].map((all) => random.shuffled(all).slice(0, 2));
  const counts = random.shuffled(COUNTS);
  const facts = random
    .shuffled(names.flatMap((name) => fruits.map((fruit) => ({ name, fruit }))))
    .map((fact, place) => ({ ...fact, count: counts[place] }));
  const note = facts.map(({ name, count, fruit }) => `${name} has ${count} ${fruit}.`).join(' ');
  const asked = random.pick(facts);
  const question = `How many ${asked.fruit} does ${asked.name} have?`;
  return { problem: `${note} ${question} Answer in one short sentence.`, answers: [String(asked.count)] };
}
