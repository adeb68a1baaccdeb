import type { ModelResult, Scores } from '../../../eval/results.ts';
import { lineStyle, type LineStyle } from '../../charts/style.ts';

/** A model that has scores, with its look in the table and the charts. */
export interface Scored extends ModelResult {
  readonly scores: Scores;
  readonly look: LineStyle & { readonly label: string };
}

export function scoredOf(results: readonly ModelResult[]): Scored[] {
  return results.flatMap((result, index) =>
    result.scores
      ? [{ ...result, scores: result.scores, look: { ...lineStyle(index), label: result.setUp.name } }]
      : [],
  );
}
