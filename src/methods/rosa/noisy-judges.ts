/** Simulated judges, each of which holds one answer to a row and pays for no other. Only some hold the true one. */
import { hashKey, Random } from '../../base/random.ts';
import type { Row } from '../../data/dataset.ts';
import type { RosaConfig } from './config.ts';

const NEAR_MISSES = [-2, -1, 1, 2];
const WHOLE_NUMBER = /(?<![\d.,])\d{1,12}(?![.,]?\d)/;

/** A wrong answer has no effect unless the policy might give it: so a number that is a little off, or another row's reference answer. */
function wrongAnswers({ answers }: Row, labels: readonly string[]): string[] {
  const [reference] = answers;
  const number = Number(WHOLE_NUMBER.exec(reference)?.[0]);
  const misses = NEAR_MISSES.filter((by) => number + by >= 0).map((by) =>
    reference.replace(WHOLE_NUMBER, String(number + by)),
  );
  return (misses.length > 0 ? misses : labels).filter((answer) => !answers.includes(answer));
}

/** What each judge accepts. It follows from the row's text, so it is the same in every epoch and for every seed. */
export function judgesTargets(
  { rosa_noisy_judges: judges, rosa_right_judges: right }: Pick<RosaConfig, 'rosa_noisy_judges' | 'rosa_right_judges'>,
  row: Row,
  labels: readonly string[],
): (readonly string[])[] {
  const random = new Random([...row.problem].reduce((key, character) => hashKey(key, character.charCodeAt(0)), 0));
  const wrong = wrongAnswers(row, labels);
  const targets = Array.from({ length: judges }, (_, judge) => {
    const pick = random.integer(wrong.length);
    return judge < right ? row.answers : wrong.slice(pick, pick + 1);
  });
  return random.shuffled(targets);
}
