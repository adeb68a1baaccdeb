/** A completion as a person is shown it: the answers that the rewards saw, marked as the rewards marked them. */
import type { Description } from '../../methods/description.ts';
import { answerOf, comparesByValue, goldIndex, sameAnswer } from '../matching/answers.ts';
import { readCompletion, type Golds, type ReadingRules } from './reading.ts';

export function describeCompletion(rules: ReadingRules, completion: string, golds: Golds): Description {
  const { valid, candidates, forecasts } = readCompletion(rules, completion, golds);
  const byValue = comparesByValue(rules.strict_scoring, golds.source);
  const goldAnswers = golds.answers.map((text) => answerOf(text, byValue));
  const answers = candidates.map(({ answer, position, confidence, correct }, rank) => {
    // The legacy patterns' confidence is read by the Brier score alone.
    const stated = Number.isNaN(confidence) ? forecasts.find((each) => each.position === position) : { confidence };
    const gold = goldIndex(answer, goldAnswers);
    const repeats = candidates.slice(0, rank).some((earlier) => sameAnswer(answer, earlier.answer));
    return {
      position,
      text: answer.text,
      correct,
      ...(stated && { confidence: stated.confidence }),
      ...(gold >= 0 && { gold }),
      ...(repeats && { repeats }),
    };
  });
  return { valid, answers: answers.sort((a, b) => a.position - b.position).map(({ position, ...answer }) => answer) };
}
