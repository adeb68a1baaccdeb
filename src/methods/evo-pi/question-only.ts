/** What can be answered without looking: the training rows' commonest answer to the same question, or else to any. */
import { scan, type Row, type Splits } from '../../data/dataset.ts';
import { plainGold } from './reply.ts';

type Counts = Map<string, number>;

function commonest(counts: Counts | undefined): string | undefined {
  return [...(counts ?? [])].reduce<[string, number] | undefined>(
    (best, each) => (best && best[1] >= each[1] ? best : each),
    undefined,
  )?.[0];
}

export async function blindGuesser({ train, heldOut }: Splits): Promise<(row: Row) => string> {
  const byQuestion = new Map<string, Counts>();
  for await (const { problem } of scan(heldOut)) byQuestion.set(problem, new Map());
  const overall: Counts = new Map();
  for await (const { problem, answers } of scan(train)) {
    const answer = plainGold(answers[0]).toLowerCase();
    for (const counts of [overall, byQuestion.get(problem)]) counts?.set(answer, (counts.get(answer) ?? 0) + 1);
  }
  const fallback = commonest(overall) ?? '';
  return ({ problem }) => commonest(byQuestion.get(problem)) ?? fallback;
}
