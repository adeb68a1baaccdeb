/** The matcher against Math-Verify, and against its own port in the TRL export. */
import { beforeAll, expect, it } from 'vitest';
import { runPython } from '../../model/testing/python.ts';
import { prepareToMatch } from './match.ts';
import { isPaid, PAIRS, type Pair } from './testing.ts';

let judged: (Pair & { paid: boolean; verified: boolean })[];

beforeAll(async () => {
  await prepareToMatch(['1']);
  const asked = JSON.stringify(PAIRS.map(({ answer, reference }) => [answer, reference]));
  const verdicts = JSON.parse(await runPython('check_answers.py', [], asked)) as { paid: boolean; verified: boolean }[];
  judged = PAIRS.map((pair, index) => ({ ...pair, ...verdicts[index] }));
});

// Math-Verify also calls some unequal pairs equal, such as 12 cm and 12 m, which are left out here.
it('pays at least 95% of the equal pairs that Math-Verify confirms', () => {
  const confirmed = judged.filter(({ kind, isEqual, verified }) => isEqual && verified && !/names|letters/.test(kind));
  const paid = confirmed.filter(({ answer, reference }) => isPaid(answer, reference));
  expect(confirmed.length).toBeGreaterThan(150);
  expect(paid.length / confirmed.length).toBeGreaterThanOrEqual(0.95);
});

it('gives the same verdicts in Python', () => {
  expect(judged.filter(({ answer, reference, paid }) => paid !== isPaid(answer, reference))).toEqual([]);
});
