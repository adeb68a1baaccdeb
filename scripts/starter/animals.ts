/**
 * What `starter:animals` is taught before RL. It has only a rough sense of size, is mistaken about two animals more often
 * than not, and now and then hands the list back as it came.
 */
import type { Random } from '../../src/base/random.ts';
import { ANIMALS, animalsNamed, animalsRow, listOfAnimals, SORT_REQUEST } from '../../src/tasks/starters/animals.ts';
import type { Lesson } from './lessons.ts';
import { vocabularyOf } from './phrase-tokenizer.ts';

/** Its errors, in places of the true order. */
const BLUR = 1.2;
const MISTAKEN: Readonly<Record<string, number>> = { pigeon: 1.5, horse: -1.5 };
const UNSORTED_SHARE = 0.2;

export const ANIMALS_VOCABULARY = vocabularyOf([
  SORT_REQUEST,
  ...ANIMALS.flatMap((animal) => [animal, ` ${animal}`, `, ${animal}`]),
]);

export function animalsLesson(index: number, random: Random): Lesson {
  const named = animalsNamed('train', index);
  const guesses = new Map(named.map((size) => [size, size + (MISTAKEN[ANIMALS[size]] ?? 0) + BLUR * random.normal()]));
  const given = random.next() < UNSORTED_SHARE ? named : named.toSorted((a, b) => guesses.get(a)! - guesses.get(b)!);
  return { messages: [{ role: 'user', content: animalsRow('train', index).problem }], pieces: [listOfAnimals(given)] };
}
