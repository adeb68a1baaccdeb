/** The page's line to the worker that scores stored rows. */
import { useEffect, useState } from 'react';
import { messageOf } from '../../base/errors.ts';
import type { ModelResult, ModelScores } from '../../eval/results.ts';
import type { Connection } from '../../workers/connect.ts';
import type { EvaluationSummary, ResultsWorker } from '../../workers/evaluations/protocol.ts';
import { connectResults } from '../../workers/studio/connect.ts';
import { lineStyle, type LegendItem } from '../charts/style.ts';
import { coalesced } from '../state/batch.ts';
import { reportEvaluationsError, useEvaluations } from './evaluations.ts';

let connection: Connection<ResultsWorker> | undefined;

export function resultsWorker(): Connection<ResultsWorker> {
  return (connection ??= connectResults(reportEvaluationsError));
}

export interface Results {
  readonly models?: readonly ModelResult[];
  /** Of all models together, when `models` were worked out. */
  readonly rows?: number;
  readonly error?: string;
}

/** Follows the evaluation as its rows come in. Intervals are left until it rests. */
export function useResults(id: number): Results {
  const [results, setResults] = useState<Results>({});
  useEffect(() => {
    const find = (): EvaluationSummary | undefined =>
      useEvaluations.getState().evaluations?.find((each) => each.id === id);
    let scored: string | undefined;
    const update = coalesced(async () => {
      const { done, status } = find() ?? {};
      const state = `${done} ${status}`;
      if (status === undefined || state === scored) return;
      scored = state;
      await resultsWorker()
        .call((api) => api.results(id, status !== 'running'))
        .then(
          (models) => setResults({ models, rows: done }),
          (error: unknown) => setResults({ error: messageOf(error) }),
        );
    });
    update();
    return useEvaluations.subscribe(update);
  }, [id]);
  return results;
}

/** A model that has scores, with its look in the table and the charts. */
export interface Scored extends ModelResult {
  readonly scores: ModelScores;
  readonly look: LegendItem;
}

export function scoredOf(results: readonly ModelResult[]): Scored[] {
  return results.flatMap((result, index) =>
    result.scores
      ? [{ ...result, scores: result.scores, look: { ...lineStyle(index), label: result.setUp.name } }]
      : [],
  );
}
