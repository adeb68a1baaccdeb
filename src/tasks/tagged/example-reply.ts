import { Random } from '../../base/random.ts';
import type { TrainConfig } from '../../config/keys.ts';
import type { Row } from '../../data/dataset.ts';
import { answerOf, distinctAnswers } from '../matching/answers.ts';
import { warmUpTargets } from './warm-up.ts';

/** A valid reply that gives `answers`, and fills any slots that are left with the golds of `others`. */
export function exampleReply(config: TrainConfig, answers: readonly string[], others: readonly Row[]): string {
  const spare = Array.from({ length: config.num_candidates ?? 1 }, (_, index) => `Another answer ${index + 1}`);
  const known = distinctAnswers(others.flatMap((row) => row.answers).map((text) => answerOf(text)));
  const labels = known.length >= spare.length ? known : spare.map((text) => answerOf(text));
  return warmUpTargets(config, labels)({ problem: '', answers }, new Random(answers.length)).join('');
}
