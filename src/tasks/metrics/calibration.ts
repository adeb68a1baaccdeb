/** How well stated confidences match outcomes. A measure with nothing to average is NaN. */
import { mean, sum } from '../../base/statistics.ts';
import { binTotalsOf, countOf, meanOf, ratioOf, type ByRow, type Statistic } from './statistic.ts';

export interface Forecast {
  readonly confidence: number;
  readonly correct: boolean;
}

export interface Bin {
  readonly lower: number;
  readonly upper: number;
  readonly count: number;
  /** NaN in an empty bin, as is `accuracy`. */
  readonly confidence: number;
  readonly accuracy: number;
}

const BIN_COUNT = 10;

/**
 * The edges are i * 0.1 in float64, as numpy makes them. Three of those land a hair above their decimal, so exactly
 * 0.3, 0.6 and 0.7 fall in the bin below. Published ECE figures depend on this.
 */
const INNER_EDGES = Array.from({ length: BIN_COUNT - 1 }, (_, index) => (index + 1) * 0.1);

export function binOf(confidence: number): number {
  return INNER_EDGES.findLastIndex((edge) => edge <= confidence) + 1;
}

function accuracyOf(forecasts: readonly Forecast[]): number {
  return mean(forecasts.map(({ correct }) => Number(correct)));
}

export function reliabilityBins(forecasts: readonly Forecast[]): Bin[] {
  const bins = Array.from({ length: BIN_COUNT }, (): Forecast[] => []);
  for (const forecast of forecasts) bins[binOf(forecast.confidence)].push(forecast);
  return bins.map((members, index) => ({
    lower: index / BIN_COUNT,
    upper: (index + 1) / BIN_COUNT,
    count: members.length,
    confidence: mean(members.map(({ confidence }) => confidence)),
    accuracy: accuracyOf(members),
  }));
}

/** As JSON holds it: an empty bin has null for NaN. */
export interface StoredBin extends Omit<Bin, 'confidence' | 'accuracy'> {
  readonly confidence: number | null;
  readonly accuracy: number | null;
}

export function storedBins(forecasts: readonly Forecast[]): StoredBin[] {
  return reliabilityBins(forecasts).map((bin) => (bin.count > 0 ? bin : { ...bin, confidence: null, accuracy: null }));
}

function squaredError({ confidence, correct }: Forecast): number {
  return (confidence - Number(correct)) ** 2;
}

export function brierScore(forecasts: readonly Forecast[]): number {
  return mean(forecasts.map(squaredError));
}

export function pooledBrier(rows: ByRow<Forecast>): Statistic {
  return meanOf(rows, squaredError);
}

export function expectedCalibrationError(rows: ByRow<Forecast>): Statistic {
  const gaps = binTotalsOf(
    rows,
    BIN_COUNT,
    ({ confidence }) => binOf(confidence),
    ({ confidence, correct }) => confidence - Number(correct),
  );
  return ratioOf((weights) => sum(gaps(weights).map(Math.abs)), countOf(rows));
}

/** How many forecasts of each bin were right, and how many wrong. */
function outcomesOf<Each extends Forecast>(
  rows: ByRow<Each>,
  binCount: number,
  binFor: (forecast: Each) => number,
): ReturnType<typeof binTotalsOf>[] {
  return [true, false].map((outcome) => binTotalsOf(rows, binCount, binFor, ({ correct }) => correct === outcome));
}

/** The Brier score of stating, within each stratum, that stratum's own hit rate: the best that a constant can do. */
export function constantBrier<Each extends Forecast>(
  rows: ByRow<Each>,
  strata = 1,
  stratumOf: (forecast: Each) => number = () => 0,
): Statistic {
  const outcomes = outcomesOf(rows, strata, stratumOf);
  return ratioOf((weights) => {
    const [right, wrong] = outcomes.map((totals) => totals(weights));
    return sum(right.map((hits, stratum) => (hits > 0 ? (hits * wrong[stratum]) / (hits + wrong[stratum]) : 0)));
  }, countOf(rows));
}

/** 1 is perfect, and no constant confidence gets above 0. NaN when all outcomes are alike. */
export function brierSkill(rows: ByRow<Forecast>): Statistic {
  const share = ratioOf(pooledBrier(rows), constantBrier(rows));
  return (weights) => 1 - share(weights);
}

/** The chance that a right answer has more confidence than a wrong one, with ties as half. NaN without both kinds. */
export function areaUnderRoc(rows: ByRow<Forecast>): Statistic {
  const levels = [...new Set(rows.flat().map(({ confidence }) => confidence))].sort((a, b) => a - b);
  const places = new Map(levels.map((level, place) => [level, place]));
  const outcomes = outcomesOf(rows, levels.length, ({ confidence }) => places.get(confidence)!);
  return (weights) => {
    const [right, wrong] = outcomes.map((totals) => totals(weights));
    let [wins, rightSoFar, wrongSoFar] = [0, 0, 0];
    for (let level = 0; level < levels.length; level++) {
      wins += right[level] * (wrongSoFar + wrong[level] / 2);
      rightSoFar += right[level];
      wrongSoFar += wrong[level];
    }
    return wins / (rightSoFar * wrongSoFar);
  };
}

/** The confidence that some answer of a set is right: answers exclude each other only when there is one reference answer. */
export function setConfidence(confidences: readonly number[], referenceCount: number): number {
  if (referenceCount === 1) return Math.min(1, sum(confidences));
  return 1 - confidences.reduce((allWrong, confidence) => allWrong * (1 - confidence), 1);
}
