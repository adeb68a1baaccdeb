import type { PredictedWalk } from './compute/prediction.ts';
import { costOf } from './masks.ts';
import { STOP } from './slots.ts';
import type { QueryResult } from './types.ts';
import type { Fitted } from './weights.ts';

export function resultOf(
  { queries, stopped, mask, probability }: PredictedWalk,
  { layout, config }: Fitted,
): QueryResult {
  const asked = queries.map((slot) => layout.names[slot]);
  return {
    probability,
    prediction: probability >= config.predict_threshold ? 1 : 0,
    slotsUsed: [...new Set(asked)],
    decisionPath: stopped ? [...asked, STOP] : asked,
    cost: costOf(mask, layout.costs),
  };
}
