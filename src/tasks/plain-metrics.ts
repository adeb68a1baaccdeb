/** What can be measured of replies of any form: whether they are right, how sure the model was, and how much they vary. */
import { transcriptOf } from '../base/chat.ts';
import { orNull, sum } from '../base/statistics.ts';
import { tokenLengths } from '../model/completion-text.ts';
import type { Tokenizer } from '../model/types.ts';
import {
  areaUnderRoc,
  expectedCalibrationError,
  pooledBrier,
  storedBins,
  type Forecast,
  type StoredBin,
} from './metrics/calibration.ts';
import { distinctCount, distinctPairs } from './metrics/diversity.ts';
import { meanOf, rowMeanOf, valuesOf, type Statistics } from './metrics/statistic.ts';
import type { Describe, Description, Evaluation, Group, HeldOutAids, Metrics, References, Rollout } from './task.ts';
import { ownLength, turnsOf } from './turns/episode.ts';

interface PlainOutput {
  readonly text: string;
  readonly tokens: number;
  readonly description: Description;
  /** See `answerProbability`. */
  readonly confidence?: number;
}

export interface PlainRow {
  readonly row: References;
  readonly outputs: readonly PlainOutput[];
}

interface ShownReply {
  readonly prompt: string;
  readonly reply: string;
  readonly references: readonly string[];
  /** Absent if the row has no reference answers. */
  readonly correct?: boolean;
  /** Null where there was no value. */
  readonly rewards: Readonly<Record<string, number | null>>;
  readonly reward: number | null;
}

export interface PlainDetail {
  /** Held-out rows. */
  readonly cases: number;
  /** Completions, over all rows. */
  readonly outputs: number;
  /** Of the answers' own probabilities. Absent if no row has reference answers. */
  readonly reliability?: readonly StoredBin[];
  /** The first sample of the first rows, which are the same at every evaluation. */
  readonly replies: readonly ShownReply[];
}

export function isRight({ answers }: Description): boolean {
  return answers.some(({ correct }) => correct);
}

const ANSWER_MARK = /(?:\\(?:boxed|fbox)\s*\{|####|<answer>)\s*$/;
const LONGEST_MARK = 24;

/** The last place where the answer follows a mark, or else the last place where it stands. */
function placeOf(answer: string, text: string): number {
  const last = text.lastIndexOf(answer);
  for (let place = last; place > 0; place = text.lastIndexOf(answer, place - 1))
    if (ANSWER_MARK.test(text.slice(Math.max(0, place - LONGEST_MARK), place))) return place;
  return last;
}

/** The chance of the tokens that spell the answer, after all that came before them. Undefined if the reply does not spell it so. */
export function answerProbability(
  { decode }: Pick<Tokenizer, 'decode'>,
  rollout: Pick<Rollout, 'completionIds' | 'logprobs' | 'episode'>,
  answer: string,
): number | undefined {
  // The answer is in the last turn. A tool's result may spell it too, with no chance of its own.
  const [from] = rollout.episode?.exchanges.at(-1)?.tokens ?? [0];
  const [completionIds, logprobs] = [rollout.completionIds.slice(from), rollout.logprobs.slice(from)];
  const text = decode(completionIds);
  const start = placeOf(answer, text);
  if (start < 0 || answer === '') return undefined;
  let [offset, total] = [0, 0];
  tokenLengths(decode, completionIds, text).forEach((length, token) => {
    // A token of length 0 holds the first bytes of the next character.
    if (offset + Math.max(length, 1) > start && offset < start + answer.length) total += logprobs[token];
    offset += length;
  });
  return Math.exp(total);
}

export function forecastsOf({ outputs }: PlainRow): Forecast[] {
  return outputs.flatMap(({ confidence, description }) =>
    confidence === undefined ? [] : { confidence, correct: isRight(description) },
  );
}

const hasAnswers = ({ row }: PlainRow): boolean => row.answers.length > 0;

/** A row with no reference answers counts in none of these. */
function answerStatistics(rows: readonly PlainRow[], samples: number): Statistics {
  const marked = rows.map((row) => (hasAnswers(row) ? row.outputs.map(({ description }) => description) : []));
  const wholeRows = marked.map((each) => (each.length > 0 ? [each] : []));
  const forecasts = rows.map(forecastsOf);
  return {
    accuracy: meanOf(marked, isRight),
    format_rate: meanOf(marked, ({ valid }) => valid),
    ...(samples > 1 && { [`pass@${samples}`]: meanOf(wholeRows, (each) => each.some(isRight)) }),
    ...(forecasts.some(({ length }) => length > 0) && {
      answer_confidence: meanOf(forecasts, ({ confidence }) => confidence),
      answer_brier: pooledBrier(forecasts),
      answer_ece: expectedCalibrationError(forecasts),
      answer_auroc: areaUnderRoc(forecasts),
    }),
  };
}

/** What cannot be measured has no key. */
export function plainStatistics(rows: readonly PlainRow[]): Statistics {
  const samples = rows.at(0)?.outputs.length ?? 0;
  const texts = rows.map(({ outputs }) => outputs.map(({ text }) => text.trim()));
  return {
    ...(rows.some(hasAnswers) && answerStatistics(rows, samples)),
    ...(samples > 1 && { distinct_completions: rowMeanOf(texts.map((each) => distinctCount(each) / each.length)) }),
    ...(texts.flat().some((text) => /\s/.test(text)) && { distinct_2: distinctPairs(texts) }),
    mean_length: meanOf(
      rows.map(({ outputs }) => outputs),
      ({ tokens }) => tokens,
    ),
  };
}

/** With no tokenizer, the answers have no confidence. */
export function readGroups(
  describe: Describe,
  groups: readonly Group[],
  tokenizer?: Pick<Tokenizer, 'decode'>,
): PlainRow[] {
  return groups.map(({ row, rollouts }) => ({
    row,
    outputs: rollouts.map((rollout) => {
      const description = describe(rollout.text, row);
      const answer = description.answers.at(0)?.text;
      const confidence = tokenizer && answer ? answerProbability(tokenizer, rollout, answer) : undefined;
      return { text: rollout.text, tokens: ownLength(rollout), description, confidence };
    }),
  }));
}

const OF_A_BATCH = ['accuracy', 'distinct_completions', 'distinct_2'];

export function batchMetrics(describe: Describe, groups: readonly Group[]): Metrics {
  const values = valuesOf(plainStatistics(readGroups(describe, groups)), groups.length);
  return Object.fromEntries(Object.entries(values).filter(([name]) => OF_A_BATCH.includes(name)));
}

const REPLIES_SHOWN = 8;
const LONGEST_SHOWN = 2000;

/** Both ends, since the question and the answer come last. */
function shortened(text: string): string {
  const characters = [...text];
  if (characters.length <= LONGEST_SHOWN) return text;
  return [...characters.slice(0, LONGEST_SHOWN / 2), ' … ', ...characters.slice(-LONGEST_SHOWN / 2)].join('');
}

export function evaluatePlain(
  describe: Describe,
  groups: readonly Group[],
  { tokenizer, scores }: HeldOutAids,
): Evaluation<PlainDetail> {
  const rows = readGroups(describe, groups, tokenizer);
  const replies = groups.slice(0, REPLIES_SHOWN).map(({ row, messages = row.messages }, index): ShownReply => {
    const [{ text, description }] = rows[index].outputs;
    const [{ rewards, reward }] = scores[index];
    const [{ episode }] = groups[index].rollouts;
    return {
      prompt: shortened(messages?.findLast(({ role }) => role === 'user')?.content ?? row.problem),
      reply: shortened(episode ? transcriptOf(turnsOf(episode)) : text),
      references: row.answers.slice(0, REPLIES_SHOWN).map(shortened),
      ...(row.answers.length > 0 && { correct: isRight(description) }),
      rewards: Object.fromEntries(Object.entries(rewards).map(([name, value]) => [name, orNull(value)])),
      reward: orNull(reward),
    };
  });
  return {
    metrics: valuesOf(plainStatistics(rows), rows.length),
    detail: {
      cases: rows.length,
      outputs: sum(rows.map(({ outputs }) => outputs.length)),
      ...(rows.some(hasAnswers) && { reliability: storedBins(rows.flatMap(forecastsOf)) }),
      replies,
    },
  };
}
