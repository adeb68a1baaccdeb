/**
 * What the starter is taught before RL: a diagnostician who knows the clinic well and is far too sure of itself.
 * Its confidences rise with the true probability, as a real base model's do, but no example is marked as calibrated
 * and no prompt asks for that, so there is no honest mode for RL to switch on.
 */
import type { Random } from '../../src/base/random.ts';
import { STARTER_PROMPTS } from '../../src/methods/presets.ts';
import type { ChatMessage } from '../../src/model/types.ts';
import type { ClinicCase } from '../../src/tasks/starters/clinic.ts';
import type { FormatPattern } from '../../src/tasks/tagged/config.ts';
import { fillLayout, layoutOf } from '../../src/tasks/tagged/layout.ts';
import { conversation } from '../../src/tasks/tagged/prompts.ts';

export const THINK_TEXT = 'Weighing the evidence.';
export const ANALYSIS_TEXT = 'The evidence leaves room for doubt.';

export interface Format {
  readonly prompt: string;
  readonly pattern: FormatPattern;
  readonly candidates: number;
  /** Its relative share of the lessons. */
  readonly weight: number;
}

const { withConfidences, answersOnly, single } = STARTER_PROMPTS;

export const FORMATS: readonly Format[] = [
  { prompt: withConfidences, pattern: 'multi_answer_no_analysis', candidates: 1, weight: 1 },
  { prompt: withConfidences, pattern: 'multi_answer_no_analysis', candidates: 2, weight: 1 },
  { prompt: withConfidences, pattern: 'multi_answer_no_analysis', candidates: 3, weight: 10 },
  { prompt: withConfidences, pattern: 'multi_answer_no_analysis', candidates: 4, weight: 2 },
  { prompt: single, pattern: 'rlcr_single_answer', candidates: 1, weight: 2 },
  { prompt: answersOnly, pattern: 'rlvr_single_answer', candidates: 1, weight: 1 },
  { prompt: answersOnly, pattern: 'multi_answer_rlvr', candidates: 2, weight: 1 },
  { prompt: answersOnly, pattern: 'multi_answer_rlvr', candidates: 3, weight: 1 },
  { prompt: answersOnly, pattern: 'multi_answer_rlvr', candidates: 4, weight: 1 },
];

/** Stated log-odds = slope x true log-odds + boldness + noise. Boldness is drawn once a completion, noise once an answer. */
const OVERCONFIDENCE = { slope: 0.6, meanBoldness: 2.1, boldnessSpread: 0.9, noise: 0.2 };

export interface Lesson {
  readonly messages: ChatMessage[];
  /** Ids of generated scans. */
  readonly images?: readonly string[];
  /** The completion, without its stop token. */
  readonly pieces: string[];
  /** In place of `pieces`, a completion of several turns. */
  readonly replies?: readonly ChatMessage[];
}

function messagesFor({ prompt, candidates }: Format, row: ClinicCase): ChatMessage[] {
  return conversation(prompt.replace('{K}', String(candidates)), row);
}

/** Drawn from the posterior without replacement, so the likeliest is not always first, or even there. */
function drawAnswers({ posterior }: ClinicCase, count: number, random: Random): string[] {
  const [names, chances] = [Object.keys(posterior), Object.values(posterior)];
  return Array.from({ length: count }, () => {
    const index = random.weighted(chances);
    chances[index] = 0;
    return names[index];
  });
}

function overstate(chances: readonly number[], random: Random): number[] {
  const { slope, meanBoldness, boldnessSpread, noise } = OVERCONFIDENCE;
  const boldness = meanBoldness + boldnessSpread * random.normal();
  return chances.map((chance) => {
    const logOdds = slope * Math.log(chance / (1 - chance)) + boldness + noise * random.normal();
    return 1 / (1 + Math.exp(-logOdds));
  });
}

export function lessonOn(row: ClinicCase, random: Random): Lesson {
  const weights = FORMATS.map(({ weight }) => weight);
  const format = FORMATS[random.weighted(weights)];
  const answers = drawAnswers(row, format.candidates, random);
  const chances = answers.map((answer) => row.posterior[answer]);
  const values = { think: THINK_TEXT, analysis: ANALYSIS_TEXT, answers, confidences: overstate(chances, random) };
  return {
    messages: messagesFor(format, row),
    pieces: fillLayout(layoutOf(format.pattern, format.candidates), values),
  };
}
