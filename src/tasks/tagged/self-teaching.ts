/**
 * `sft_confidences: self`, which is ours and not the paper's. It has two stages, on the model's own samples.
 *
 * First each confidence is taught as a bet: 1.0 with the chance that its answer is right, and otherwise 0.0. A small
 * model learns that one choice much sooner than a choice among eleven levels. Then it is distilled: taught to state the
 * mean of what it would have stated, since any spread in a sampled confidence adds to its Brier score.
 */
import { sum } from '../../base/statistics.ts';
import type { Group, Lesson, SelfTeaching, WeightedText } from '../task.ts';
import { distillingSteps, MOST_SELF_TAUGHT, selfSteps, type TaggedConfig } from './config.ts';
import { CONFIDENCE_LEVELS, slotPiece } from './layout.ts';
import { readOutputs, type ReadRow } from './outputs.ts';
import { hasSumRule, obeysSumRule, type Candidate } from './reading.ts';
import { fitChance, outcomesIn, pooled, sharesIn, type Outcome } from './shares.ts';
import { afterThinking } from './tags.ts';

/** Of all a row's samples together, against 1 for their right answers and 1 for its target's. */
const CONFIDENCE_WEIGHT = 20;
/** How much of a bet's chance is the truth, which has what the samples do not know. The rest is the fit's, with less noise. */
const TRUTH_SHARE = 0.5;
/** What is left of an outcome after a step, so that the fit follows the model as it learns. */
const DECAY = 0.98;

const SLOT = /(?<=<(answer|confidence)(\d*)>)[^<]*?(?= ?<\/\1\2>)/g;

/** An answer, its confidence, or what lies between those. */
interface Piece {
  readonly text: string;
  readonly answerOf?: Candidate;
  readonly confidenceOf?: Candidate;
}

interface Replies {
  readonly samples: ReadRow['outputs'];
  /** The valid samples that are taught. */
  readonly taught: readonly (readonly Piece[])[];
  readonly target: readonly Piece[];
}

/** With the blank ones. Of answers that repeat one reference, the first is right, whichever was given more confidence. */
function slotsIn({ reading, candidates }: ReadRow['outputs'][number]): Candidate[] {
  const blank = reading.candidates.filter(({ answer }) => answer.text === '');
  const inOrder = [...candidates, ...blank].sort((a, b) => a.position - b.position);
  return inOrder.map((candidate) => {
    const same = inOrder.filter(({ answer }) => answer === candidate.answer);
    return { ...candidate, correct: candidate === same[0] && same.some(({ correct }) => correct) };
  });
}

function piecesOf(reply: string, candidates: readonly Candidate[]): Piece[] {
  const start = reply.length - afterThinking(reply).length;
  const pieces: Piece[] = [];
  let place = 0;
  for (const { 0: text, 1: tag, 2: number, index } of reply.matchAll(SLOT)) {
    const candidate = candidates.find(({ position }) => position === Number(number || 1) - 1);
    if (index < start || !candidate) continue;
    pieces.push(
      { text: reply.slice(place, index) },
      tag === 'answer' ? { text, answerOf: candidate } : { text, confidenceOf: candidate },
    );
    place = index + text.length;
  }
  return [...pieces, { text: reply.slice(place) }];
}

function repliesOf(config: TaggedConfig, groups: readonly Group[], targets: readonly string[]): Replies[] {
  const sampled = groups.map(({ row, rollouts }, g) => ({
    row,
    outputs: [targets[g], ...rollouts.map(({ text }) => text)].map((text) => ({ text, tokens: 0 })),
  }));
  return readOutputs(config, sampled).map(({ outputs }, g) => {
    const [target, ...cut] = outputs.map((output, i) => piecesOf(sampled[g].outputs[i].text, slotsIn(output)));
    const valid = cut.filter((pieces) => pieces.some(({ confidenceOf }) => confidenceOf));
    return { samples: outputs.slice(1), taught: valid.slice(0, MOST_SELF_TAUGHT), target };
  });
}

/** Wrong answers are never taught. A target has some too: random ones, in the slots that the references do not fill. */
function weighted(pieces: readonly Piece[], right: number, confidence: number, rest: number): WeightedText[] {
  return pieces.map(({ text, answerOf, confidenceOf }) => ({
    text,
    weight: answerOf ? right * Number(answerOf.correct) : confidenceOf ? confidence : rest,
  }));
}

/** The target goes on teaching the tags, and answers that no sample found. */
function lessonOf(
  { taught, target }: Replies,
  teachSample: (pieces: readonly Piece[], share: number) => WeightedText[][],
): Lesson {
  // A model that cannot yet write the format has to learn that a confidence is a number.
  if (taught.length === 0) return { target: target.map(({ text }) => ({ text, weight: 1 })), samples: [] };
  // Its answers were chosen for being right, so its confidences would teach nothing true.
  return {
    target: weighted(target, 1, 0, 1),
    samples: taught.flatMap((pieces) => teachSample(pieces, 1 / taught.length)),
  };
}

/** Each bet follows the reply as it was sampled, so that no earlier confidence gives the truth away. */
function bets(pieces: readonly Piece[], share: number, chanceOf: (candidate: Candidate) => number): WeightedText[][] {
  return pieces.flatMap(({ confidenceOf }, i) => {
    if (!confidenceOf) return [];
    const chance = chanceOf(confidenceOf);
    return [1 - chance, chance].map((part, level) => [
      ...weighted(pieces.slice(0, i), 0, 0, 0),
      { text: slotPiece(level), weight: CONFIDENCE_WEIGHT * share * part },
      // Or the reply would be taught to end there.
      { text: '', weight: 0 },
    ]);
  });
}

function meanLevel(logprobs: readonly number[]): number {
  const chances = logprobs.map((logprob) => Math.exp(logprob - Math.max(...logprobs)));
  return sum(chances.map((chance, i) => chance * CONFIDENCE_LEVELS[i])) / sum(chances);
}

/** In tenths. Where the sum rule holds, the one that is furthest above its chance gives way. */
function levelsOf(config: TaggedConfig, row: ReadRow['row'], chances: readonly number[]): number[] {
  const tenths = chances.map((chance) => Math.round(10 * chance));
  const levels = (): number[] => tenths.map((count) => count / 10);
  while (hasSumRule(config, row) && !obeysSumRule(config, levels())) {
    const excess = tenths.map((count, i) => (count > 0 ? count / 10 - chances[i] : -Infinity));
    tenths[excess.indexOf(Math.max(...excess))]--;
  }
  return levels();
}

export function selfTeaching(config: TaggedConfig): SelfTeaching {
  return {
    steps: selfSteps(config),
    distillingSteps: distillingSteps(config),

    teach(groups, targets, earlier) {
      const rows = repliesOf(config, groups, targets);
      const outcomes = pooled([
        ...earlier.map(([position, share, right, all]): Outcome => [position, share, DECAY * right, DECAY * all]),
        ...rows.flatMap(({ samples }) => outcomesIn(samples)),
      ]);
      const fitted = fitChance(outcomes);
      const lessons = rows.map((replies) => {
        const shareOf = sharesIn(replies.samples);
        const chanceOf = ({ answer, position, correct }: Candidate): number =>
          answer.text === ''
            ? 0
            : (1 - TRUTH_SHARE) * fitted(position, shareOf(answer)) + TRUTH_SHARE * Number(correct);
        return lessonOf(replies, (pieces, share) => [weighted(pieces, share, 0, 0), ...bets(pieces, share, chanceOf)]);
      });
      return { lessons, tallies: outcomes };
    },

    async distil(groups, targets, teacher) {
      const rows = repliesOf(config, groups, targets);
      const next = CONFIDENCE_LEVELS.map(slotPiece);
      const questions = rows.flatMap(({ taught }, group) =>
        taught.flatMap((pieces) =>
          pieces.flatMap((piece, i) =>
            piece.confidenceOf ? { piece, group, before: pieces.slice(0, i).map(({ text }) => text), next } : [],
          ),
        ),
      );
      const means = new Map((await teacher(questions)).map((logprobs, i) => [questions[i].piece, meanLevel(logprobs)]));
      return rows.map((replies, g) =>
        lessonOf(replies, (pieces, share) => {
          const stated = pieces.filter((piece) => means.has(piece));
          const levels = levelsOf(
            config,
            groups[g].row,
            stated.map((piece) => means.get(piece)!),
          );
          const restated = pieces.map((piece) =>
            means.has(piece) ? { ...piece, text: slotPiece(levels[stated.indexOf(piece)]) } : piece,
          );
          return [weighted(restated, share, CONFIDENCE_WEIGHT * share, 0)];
        }),
      );
    },
  };
}
