/**
 * What `starter:sums` is taught before RL. It works a sum out step by step, in one of four manners, and slips at one
 * step in five; its answer is wherever its working ended. Asked to pick a fruit, it favours the last that it was told.
 */
import type { Random } from '../../src/base/random.ts';
import type { Row } from '../../src/data/dataset.ts';
import { SUMS_PROMPTS } from '../../src/methods/presets.ts';
import type { ChatMessage } from '../../src/model/types.ts';
import { CHANGES, FEWEST, fruitRow, FRUITS, MOST, PEOPLE, sumRow, type Sum } from '../../src/tasks/starters/sums.ts';
import { conversation } from '../../src/tasks/tagged/prompts.ts';
import type { Lesson } from './lessons.ts';
import { vocabularyOf } from './phrase-tokenizer.ts';

/** What comes before each step's result. */
const MANNERS = [' =', ' that makes', ' which leaves a total of', ' and once that is done the count is now'];
const MANNER_SHARES = [0.15, 0.45, 0.3, 0.1];
const SLIP_CHANCE = 0.2;
const SLIPS = [-2, -1, 1, 2];
/** Of the sums, those that are answered at once, with no tags. RLPR's baseline reads such a reply. */
const BLURTED_SHARE = 0.08;
const FRUIT_SHARE = 0.2;
/** For the first, second and third fruit of a case, and for any other. */
const FRUIT_CHANCES = [0.15, 0.25, 0.45, 0.15];
const ANY_WILL_DO = ' Any will do.';

export const SUMS_VOCABULARY = vocabularyOf([
  SUMS_PROMPTS.system,
  SUMS_PROMPTS.inUserTurn,
  ...PEOPLE.flatMap((person) => [`${person} has`, `\n\nPROBLEM: ${person} has`]),
  ...['. What is left?', '. Pick one.'].flatMap((question) => [question, `${question}\n\n`]),
  ' and',
  ...Array.from({ length: MOST - FEWEST + 1 }, (_, index) => ` ${FEWEST + index}`),
  ...[...FRUITS, ...CHANGES.map(({ text }) => text)].map((text) => ` ${text}`),
  ...MANNERS,
  ANY_WILL_DO,
  ...['<think>', ' </think>\n<answer>', '\n<answer>', ' </answer>'],
]);

/** The count after each step, slips included. */
export function working({ start, changes }: Sum, random: Random): number[] {
  let count = start;
  return changes.map(({ apply }) => {
    const slip = random.next() < SLIP_CHANCE ? SLIPS[random.integer(SLIPS.length)] : 0;
    return (count = Math.min(MOST, Math.max(FEWEST, apply(count) + slip)));
  });
}

function sumLesson(row: Sum, random: Random): Lesson {
  const prompts: ChatMessage[][] = [
    [{ role: 'user', content: row.problem + SUMS_PROMPTS.inUserTurn }],
    [
      { role: 'system', content: SUMS_PROMPTS.system },
      { role: 'user', content: row.problem },
    ],
    conversation(SUMS_PROMPTS.system, row),
  ];
  const messages = prompts[random.integer(prompts.length)];
  const counts = working(row, random);
  const answer = [` ${counts[counts.length - 1]}`, ` ${row.fruit}`];
  if (random.next() < BLURTED_SHARE) return { messages, pieces: answer };
  const manner = MANNERS[random.weighted(MANNER_SHARES)];
  const steps = counts.flatMap((count) => [manner, ` ${count}`]);
  const reasoning = messages === prompts[0] ? [...steps, '\n<answer>'] : ['<think>', ...steps, ' </think>\n<answer>'];
  return { messages, pieces: [...reasoning, ...answer, ' </answer>'] };
}

function fruitLesson(row: Row, random: Random): Lesson {
  const others = random.shuffled(FRUITS).filter((fruit) => !row.answers.includes(fruit));
  const fruit = [...row.answers, ...others][random.weighted(FRUIT_CHANCES)];
  return {
    messages: conversation(SUMS_PROMPTS.system, row),
    pieces: ['<think>', ANY_WILL_DO, ' </think>\n<answer>', ` ${fruit}`, ' </answer>'],
  };
}

export function sumsLesson(index: number, random: Random): Lesson {
  return random.next() < FRUIT_SHARE
    ? fruitLesson(fruitRow('train', index), random)
    : sumLesson(sumRow('train', index), random);
}
