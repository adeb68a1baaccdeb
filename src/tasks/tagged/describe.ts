/** A completion as a person is shown it: the answers that the rewards saw, marked as the rewards marked them. */
import { answerOf, comparesByValue, indexOfReference, sameAnswer } from '../matching/answers.ts';
import { parseFinite, strip } from '../python.ts';
import type { Description, StatedAnswer } from '../task.ts';
import { readCompletion, type JudgedReferences, type ReadingRules } from './reading.ts';
import { afterThinking, lastElement } from './tags.ts';

export function describeCompletion(rules: ReadingRules, completion: string, references: JudgedReferences): Description {
  const { valid, candidates, forecasts } = readCompletion(rules, completion, references);
  const byValue = comparesByValue(rules.strict_scoring, references.source);
  const accepted = references.answers.map((text) => answerOf(text, byValue));
  const answers = candidates.map(({ answer, position, confidence, correct }, rank) => {
    // The legacy patterns' confidence is read by the Brier score alone.
    const stated = Number.isNaN(confidence) ? forecasts.find((each) => each.position === position) : { confidence };
    const gold = indexOfReference(answer, accepted);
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

/** The answers in a reply that is unfinished, or not valid. */
export function answersSoFar(completion: string): StatedAnswer[] {
  const text = completion.includes('<think>') ? afterThinking(completion) : completion;
  return [...text.matchAll(/<answer(\d*)>([^<]*)<\/answer\1>/g)].map(([, number, answer]) => {
    const confidence = parseFinite(lastElement(text, `confidence${number}`));
    return {
      text: strip(answer),
      ...(confidence !== undefined && confidence >= 0 && confidence <= 1 && { confidence }),
    };
  });
}
