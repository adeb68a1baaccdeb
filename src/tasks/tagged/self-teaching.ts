/**
 * `sft_confidences: self`, which is ours and not the paper's. The model's own samples are written again, with each
 * confidence replaced by the chance that shares.ts gives, moved towards the truth. Those confidences are taught, and
 * the answers that were right. The row's ordinary target goes on teaching the tags, and answers that no sample found.
 */
import type { SelfTeaching, WeightedText } from '../task.ts';
import { answerCount, MOST_SELF_TAUGHT, PATTERNS, selfSteps, type TaggedConfig } from './config.ts';
import { slotPiece } from './layout.ts';
import { readOutputs, type ReadRow } from './outputs.ts';
import { hasSumRule, obeysSumRule } from './reading.ts';
import { fitChance, outcomesIn, pooled, sharesIn, type Outcome } from './shares.ts';
import { afterThinking } from './tags.ts';

/** Of all a row's samples together, against 1 for their right answers and 1 for its target's. */
const CONFIDENCE_WEIGHT = 10;
/**
 * How far a confidence moves from the fit's chance towards 1 if its answer is right, or 0. That teaches what the samples
 * do not know. All the way would teach only 0 and 1, and leave RL no level between them to try.
 */
const TRUTH_SHARE = 0.35;
/** What is left of an outcome after a step, so that the fit follows the model as it learns. */
const DECAY = 0.98;

const SLOT = /(?<=<(answer|confidence)(\d*)>)[^<]*?(?= ?<\/\1\2>)/g;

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

interface Weights {
  readonly confidence: number;
  /** By position. An answer that has none here is like the rest. */
  readonly answers: ReadonlyMap<number, number>;
  readonly rest: number;
}

/** The reply with `levels` as its confidences, cut into its answers, its confidences and what lies between them. */
function restated(reply: string, levels: readonly number[], { confidence, answers, rest }: Weights): WeightedText[] {
  const start = reply.length - afterThinking(reply).length;
  const pieces: WeightedText[] = [];
  let place = 0;
  for (const { 0: text, 1: tag, 2: number, index } of reply.matchAll(SLOT)) {
    const position = number === '' ? 0 : Number(number) - 1;
    if (index < start || !(position in levels)) continue;
    pieces.push(
      { text: reply.slice(place, index), weight: rest },
      tag === 'answer'
        ? { text, weight: answers.get(position) ?? rest }
        : { text: slotPiece(levels[position]), weight: confidence },
    );
    place = index + text.length;
  }
  return [...pieces, { text: reply.slice(place), weight: rest }];
}

export function selfTeaching(config: TaggedConfig): SelfTeaching {
  const count = answerCount(PATTERNS[config.format_pattern], config.num_candidates);
  return {
    steps: selfSteps(config),
    teach(groups, targets, earlier) {
      // Each target is read after its row's samples, so that an answer of both is one object.
      const replies = groups.map(({ rollouts }, g) => [...rollouts.map(({ text }) => text), targets[g]]);
      const rows = readOutputs(
        config,
        groups.map(({ row }, g) => ({ row, outputs: replies[g].map((text) => ({ text, tokens: 0 })) })),
      );
      const outcomes = pooled([
        ...earlier.map(([position, share, right, all]): Outcome => [position, share, DECAY * right, DECAY * all]),
        ...rows.flatMap(({ outputs }) => outcomesIn(outputs.slice(0, -1))),
      ]);
      const chanceOf = fitChance(outcomes);

      const lessons = rows.map(({ row, outputs }, g) => {
        const samples = outputs.slice(0, -1);
        const taught = [...samples.keys()].filter((i) => samples[i].candidates.length > 0).slice(0, MOST_SELF_TAUGHT);
        // A model that cannot yet write the format has to learn that a confidence is a number.
        if (taught.length === 0) return { target: [{ text: targets[g], weight: 1 }], samples: [] };
        const shareOf = sharesIn(samples);
        const levelsAt = (i: number, truthShare: number): number[] => {
          const chances = new Array<number>(count).fill(0);
          for (const { answer, position, correct } of outputs[i].candidates)
            chances[position] = (1 - truthShare) * chanceOf(position, shareOf(answer)) + truthShare * Number(correct);
          return levelsOf(config, row, chances);
        };
        // A target has wrong answers too: random ones, in the slots that the references do not fill.
        const rightAnswers = (i: number, weight: number): Weights['answers'] =>
          new Map(outputs[i].candidates.map(({ position, correct }) => [position, correct ? weight : 0]));
        const [target, each] = [samples.length, 1 / taught.length];
        return {
          // Its answers were chosen for being right, so its confidences would teach nothing true.
          target: restated(targets[g], levelsAt(target, 0), {
            confidence: 0,
            answers: rightAnswers(target, 1),
            rest: 1,
          }),
          samples: taught.map((i) =>
            restated(replies[g][i], levelsAt(i, TRUTH_SHARE), {
              confidence: CONFIDENCE_WEIGHT * each,
              answers: rightAnswers(i, each),
              rest: 0,
            }),
          ),
        };
      });
      return { lessons, tallies: outcomes };
    },
  };
}
