import type { ModelResult } from './results.ts';
import type { ModelSetUp } from './types.ts';

/** Whether `accuracy`, `ece` and the other plain names are computed as the multi-answer paper's code does. */
export function hasPaperValues({ strict, revision }: ModelSetUp): boolean {
  return !strict || revision === undefined;
}

/** What a reader of the table must know to trust it. */
export function caveatsOf(result: ModelResult): string[] {
  const { setUp, outputs, truncated, judgeUsage: usage, unclearVerdicts: unclear, scores } = result;
  return [
    truncated > 0 && `${truncated} of ${outputs} outputs were cut off at ${setUp.maxTokens} tokens.`,
    scores?.sound.format_rate.value === 0 &&
      `No output is valid for ${setUp.pattern}. Check the prompt and the pattern, or set constrained_decoding to true.`,
    scores &&
      hasPaperValues(setUp) &&
      "accuracy, pass@k, ece and the other plain names follow the paper's code, faults included. An evaluation with strict_scoring true gives them sound values.",
    usage &&
      `The judge read ${usage.promptTokens} tokens and wrote ${usage.completionTokens}, in ${usage.requests} requests.`,
    unclear > 0 && `${unclear} of the judge's replies were neither yes nor no, and count as no.`,
  ].filter((line) => typeof line === 'string');
}
