/** What the command line says of the judge's check, and of each revision of the principles. */
import type { Change, PrinciplesFile } from '../methods/evo-pi/principles.ts';
import type { JudgeFile } from '../methods/evo-pi/evolution.ts';
import type { Interlude } from '../rl/method.ts';
import { threeDigits } from './step-report.ts';

function changeLine({ op, id, before, after, reason }: Change): string {
  return `${op} ${id} ${JSON.stringify(after ?? before)}${reason && `: ${JSON.stringify(reason)}`}`;
}

export function interludeReport({
  step,
  round,
  files,
}: Pick<Interlude, 'round' | 'files'> & { step: number }): string[] {
  const { banks = [] } = (files['principles.json'] ?? {}) as Partial<PrinciplesFile>;
  const { check, usage } = (files['judge.json'] ?? {}) as Partial<JudgeFile>;
  if (step === 0 && check) {
    const { auc, traces, follows, breaks, parrots } = check;
    return [
      `Judge check: AUC ${threeDigits(auc)} on ${traces} labelled traces. Following a principle scores ${threeDigits(follows)}, ` +
        `breaking it ${threeDigits(breaks)}, and repeating it ${threeDigits(parrots)}.`,
    ];
  }
  if (round === undefined) return [];
  const spent = Object.entries(usage ?? {})
    .filter(([, { requests }]) => requests > 0)
    .map(
      ([role, used]) =>
        ` The ${role} has taken ${used.requests} requests and ${used.promptTokens + used.completionTokens} tokens.`,
    );
  const changes = banks.flatMap((bank) =>
    bank.history
      .filter((change) => change.round === bank.round)
      .map((change) => `  ${bank.modality}: ${changeLine(change)}`),
  );
  return [
    `Round ${round} has ended${changes.length > 0 ? '' : ', and the principles stay as they are'}.${spent.join('')}`,
    ...changes,
  ];
}
