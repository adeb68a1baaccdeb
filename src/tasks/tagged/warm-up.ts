/**
 * Targets for the supervised warm-up. They teach the tags and the answers. Their confidences are random, so that RL
 * starts from every level being tried and calibration is left for it, or for self-teaching.ts, to teach.
 */
import { indices } from '../../base/lists.ts';
import { Random } from '../../base/random.ts';
import type { Row } from '../../data/dataset.ts';
import { answerOf, distinctAnswers, sameAnswer, type Answer } from '../matching/answers.ts';
import { answerCount, PATTERNS, type TaggedConfig } from './config.ts';
import { CONFIDENCE_LEVELS, fillLayout, layoutOf } from './layout.ts';
import { hasSumRule, obeysSumRule } from './reading.ts';
import { writableReferences } from './survey.ts';

const THINK_TEXT = 'Weighing the evidence.';
const ANALYSIS_TEXT = 'The evidence leaves room for doubt.';

/** Makes the function that gives a row's target, in pieces. `labels` are those of the training rows. */
export function warmUpTargets(config: TaggedConfig, labels: readonly Answer[]): (row: Row, random: Random) => string[] {
  const layout = layoutOf(config.format_pattern, config.num_candidates);
  const count = answerCount(PATTERNS[config.format_pattern], config.num_candidates);

  return (row, random) => {
    if (row.completion) return [row.completion];

    const references = distinctAnswers(
      writableReferences(config, row).map((reference) => spelling(reference, config, labels)),
    );
    let answers = row.aliases ? references.slice(0, 1) : references;
    if (answers.length < count) {
      // An answer's other names earn nothing, so they are the last resort.
      const others = random
        .shuffled(labels)
        .filter((label) => !references.some((reference) => sameAnswer(reference, label)));
      answers = distinctAnswers([...answers, ...others, ...references]);
    }
    return fillLayout(layout, {
      think: config.think_text ?? THINK_TEXT,
      analysis: config.analysis_text ?? ANALYSIS_TEXT,
      answers: answers.slice(0, count).map(({ text }) => text),
      confidences: randomConfidences(config, row, count, random),
    });
  };
}

/** A label slot allows one spelling of each answer, so that is the one to teach. */
function spelling(answer: Answer, config: TaggedConfig, labels: readonly Answer[]): Answer {
  const label = config.answer_slot === 'labels' ? labels.find((other) => sameAnswer(answer, other)) : undefined;
  return label ?? answer;
}

/** Uniform over all the lists of levels that the sum rule allows, and then sorted if the config asks. */
function randomConfidences(config: TaggedConfig, row: Row, count: number, random: Random): number[] {
  const ordered = (levels: number[]): number[] =>
    config.sft_confidences === 'random' ? levels : levels.sort((a, b) => b - a);
  if (!hasSumRule(config, row)) {
    return ordered(Array.from({ length: count }, () => random.pick(CONFIDENCE_LEVELS)));
  }

  // Ten tenths and `count` dividers in a random order: each confidence is the run of tenths before its divider.
  const places = indices(CONFIDENCE_LEVELS.length - 1 + count);
  for (;;) {
    const drawn = random.shuffled(places).slice(0, count);
    const dividers = drawn.sort((a, b) => a - b);
    const confidences = ordered(
      dividers.map((place, index) => CONFIDENCE_LEVELS[index ? place - dividers[index - 1] - 1 : place]),
    );
    // Without strict scoring, a sum of exactly 1 can round to just above it.
    if (obeysSumRule(config, confidences)) return confidences;
  }
}

/** A valid reply that gives `answers`, and fills any slots that are left with the reference answers of `others`. */
export function exampleReply(config: TaggedConfig, answers: readonly string[], others: readonly Row[]): string {
  const spare = Array.from({ length: config.num_candidates ?? 1 }, (_, index) => `Another answer ${index + 1}`);
  const known = distinctAnswers(others.flatMap((row) => row.answers).map((text) => answerOf(text)));
  const labels = known.length >= spare.length ? known : spare.map((text) => answerOf(text));
  return warmUpTargets(config, labels)({ problem: '', answers }, new Random(answers.length)).join('');
}
