/** What a round has shown of one bank so far: how often each principle was followed, and the latest failures. */
import { z } from 'zod';
import { SHOWN, type Failure } from './questions.ts';

export const ledgerSchema = z.object({
  tallies: z.array(z.tuple([z.string(), z.number(), z.int()]).readonly()).readonly(),
  /** Oldest first. */
  failures: z
    .array(z.object({ question: z.string(), reasoning: z.string(), answer: z.string(), reference: z.string() }))
    .readonly(),
});

/** A tally is a principle's id, the sum of its scores and their number. */
export type Ledger = Readonly<z.output<typeof ledgerSchema>>;

export const EMPTY_LEDGER: Ledger = { tallies: [], failures: [] };

/** As the editor is shown it. */
export function shortened({ question, reasoning, answer, reference }: Failure): Failure {
  return {
    question: question.slice(-SHOWN.question),
    reasoning: reasoning.slice(0, SHOWN.failedReasoning),
    answer: answer.slice(0, SHOWN.answer),
    reference: reference.slice(0, SHOWN.answer),
  };
}

export function joined(earlier: Ledger, later: Ledger, mostFailures: number): Ledger {
  const totals = new Map<string, readonly [string, number, number]>();
  for (const [id, total, count] of [...earlier.tallies, ...later.tallies]) {
    const [, soFar = 0, counted = 0] = totals.get(id) ?? [];
    totals.set(id, [id, soFar + total, counted + count]);
  }
  return { tallies: [...totals.values()], failures: [...earlier.failures, ...later.failures].slice(-mostFailures) };
}

export function passRates({ tallies }: Ledger): Map<string, number> {
  return new Map(tallies.map(([id, total, count]) => [id, total / count]));
}
