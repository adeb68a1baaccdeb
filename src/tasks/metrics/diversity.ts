/** How varied answers are. An answer is any value that is equal exactly when two answers are the same. */

/** Each answer with its count, most frequent first, and in order of first appearance among equals. */
export function tally<Answer>(answers: Iterable<Answer>): [answer: Answer, count: number][] {
  const counts = new Map<Answer, number>();
  for (const answer of answers) counts.set(answer, (counts.get(answer) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a);
}

export function distinctCount(answers: Iterable<unknown>): number {
  return new Set(answers).size;
}

/** Entry n is the number of cases with n distinct answers. */
export function distinctHistogram(cases: readonly (readonly unknown[])[]): number[] {
  const histogram: (number | undefined)[] = [];
  for (const count of cases.map(distinctCount)) histogram[count] = (histogram[count] ?? 0) + 1;
  return Array.from(histogram, (count) => count ?? 0);
}

/** The mean share of a case's most frequent answer, its second, and so on, over the cases that have answers. */
export function massByRank(cases: readonly (readonly unknown[])[]): number[] {
  const answered = cases.filter(({ length }) => length > 0);
  const mass: number[] = [];
  for (const answers of answered) {
    tally(answers).forEach(([, count], rank) => {
      mass[rank] = (mass.at(rank) ?? 0) + count / answers.length / answered.length;
    });
  }
  return mass;
}
