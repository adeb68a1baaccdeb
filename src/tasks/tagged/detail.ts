/** What an evaluation holds besides its metrics. Plain data, with no NaN, so it survives JSON. */

export interface MultiAnswerDetail {
  /** Held-out rows. */
  readonly cases: number;
  /** Completions, over all rows. */
  readonly outputs: number;
  /** Whether a grammar guided them. If so, `format_rate` says nothing about the model. */
  readonly guided: boolean;
  /** Always ten bins, lowest first. All are empty under a pattern without confidences. */
  readonly reliability: readonly ReliabilityBin[];
  /** `distinctAnswers[n]` cases had n different answers over all of their samples. */
  readonly distinctAnswers: readonly number[];
  /** The answers given most often over all cases, most frequent first. */
  readonly answerMass: readonly AnswerMass[];
  /** The share of all answers that `answerMass` leaves out. */
  readonly otherMass: number;
  /** The mean share, within a case, of its most frequent answer, its second, and so on. */
  readonly massByRank: readonly number[];
}

export interface ReliabilityBin {
  readonly lower: number;
  readonly upper: number;
  readonly count: number;
  /** The mean stated confidence; null in an empty bin. */
  readonly confidence: number | null;
  /** The share that was correct; null in an empty bin. */
  readonly accuracy: number | null;
}

export interface AnswerMass {
  /** As it was first spelled, by the model or in a gold. */
  readonly answer: string;
  /** Its share of all answers given. */
  readonly share: number;
  /** The part of `share` where it was correct. */
  readonly correctShare: number;
  /** Its share of all golds in the same rows. */
  readonly goldShare: number;
}
