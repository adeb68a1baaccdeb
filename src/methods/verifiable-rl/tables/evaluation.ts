/** Scores a model's results on labelled rows. */
import { mean } from '../../../base/statistics.ts';
import {
  areaUnderRoc,
  brierScore,
  brierSkill,
  expectedCalibrationError,
  reliabilityBins,
} from '../../../tasks/metrics/calibration.ts';
import type { Label, QueryResult, TableEvaluation } from '../types.ts';
import type { Fitted } from '../weights.ts';
import { flowOf } from './flow.ts';
import { qualityOf } from './quality.ts';

export function evaluationOf(
  results: readonly QueryResult[],
  labels: Uint8Array,
  label: Label,
  { layout, config }: Fitted,
): TableEvaluation {
  const probabilities = results.map(({ probability }) => probability);
  const { counts, errorCost, ...quality } = qualityOf(probabilities, labels, config.predict_threshold, config);
  const forecasts = probabilities.map((confidence, row) => ({ confidence, correct: labels[row] === 1 }));
  const whole = Float64Array.of(1);
  return {
    metrics: {
      ...quality,
      mean_cost: mean(results.map(({ cost }) => cost)),
      mean_slots: mean(results.map(({ slotsUsed }) => slotsUsed.length)),
      error_cost: errorCost,
      brier: brierScore(forecasts),
      brier_skill: brierSkill([forecasts])(whole),
      ece: expectedCalibrationError([forecasts])(whole),
      auroc: areaUnderRoc([forecasts])(whole),
      threshold: config.predict_threshold,
    },
    counts,
    bins: reliabilityBins(forecasts),
    flow: flowOf(results, label, labels),
    slotUse: layout.names.map((slot) => ({
      slot,
      share: mean(results.map(({ slotsUsed }) => Number(slotsUsed.includes(slot)))),
    })),
  };
}
