/** Scores a model's results on labelled rows, and gathers their decision paths for a flow diagram. */
import { groupBy, indices, tally } from '../../../base/lists.ts';
import { mean } from '../../../base/statistics.ts';
import {
  areaUnderRoc,
  brierScore,
  brierSkill,
  expectedCalibrationError,
  reliabilityBins,
} from '../../../tasks/metrics/calibration.ts';
import type { Flow, FlowLink, FlowNode, Label, PathCount, QueryResult, TableEvaluation } from '../types.ts';
import type { Fitted } from '../weights.ts';
import { qualityOf } from './quality.ts';

const MOST_SLOTS_A_STEP = 6;
const MOST_PATHS = 12;

/** The largest first. */
function groupsOf<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[][] {
  return [...groupBy(items, keyOf).values()].sort((a, b) => b.length - a.length);
}

function pathsOf(results: readonly QueryResult[], labels?: Uint8Array): PathCount[] {
  const groups = groupsOf(indices(results.length), (row) => JSON.stringify(results[row].slotsUsed));
  return groups.slice(0, MOST_PATHS).map((rows) => ({
    slots: results[rows[0]].slotsUsed,
    count: rows.length,
    cost: results[rows[0]].cost,
    predictedPositive: rows.filter((row) => results[row].prediction === 1).length,
    ...(labels && { correct: rows.filter((row) => results[row].prediction === labels[row]).length }),
    example: rows[0],
  }));
}

export function flowOf(results: readonly QueryResult[], label: Label, labels?: Uint8Array): Flow {
  const steps = results.reduce((most, { slotsUsed }) => Math.max(most, slotsUsed.length), 0);
  const shown = indices(steps).map((step) => {
    const commonestFirst = tally(results.flatMap(({ slotsUsed }) => slotsUsed.at(step) ?? []));
    return commonestFirst.slice(0, MOST_SLOTS_A_STEP).map(([slot]) => slot);
  });
  const routes = results.map(({ slotsUsed, prediction }): Omit<FlowNode, 'count'>[] => {
    const outcome = prediction === 1 ? 'positive' : 'negative';
    return [
      { kind: 'start', name: 'start', step: 0 },
      ...slotsUsed.map((name, index) =>
        shown[index].includes(name)
          ? ({ kind: 'slot', name, step: index + 1 } as const)
          : ({ kind: 'other', name: 'other slots', step: index + 1 } as const),
      ),
      { kind: outcome, name: label[outcome], step: steps + 1 },
    ];
  });

  const keyOf = ({ kind, name, step }: Omit<FlowNode, 'count'>): string => `${step} ${kind} ${name}`;
  const nodes = groupsOf(routes.flat(), keyOf)
    .map((visits): FlowNode => ({ ...visits[0], count: visits.length }))
    .sort((a, b) => a.step - b.step);
  const places = new Map(nodes.map((node, index) => [keyOf(node), index]));
  const moves = routes.flatMap((route) => {
    const stops = route.map((node) => places.get(keyOf(node))!);
    return stops.slice(1).map((target, index) => ({ source: stops[index], target }));
  });
  const alike = groupsOf(moves, ({ source, target }) => `${source} ${target}`);
  const links = alike.map((same): FlowLink => ({ ...same[0], count: same.length }));
  return { nodes, links, paths: pathsOf(results, labels) };
}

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
