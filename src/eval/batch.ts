/** A few rows at a time: their outputs, what the rewards pay for them, and a judge's verdicts on them. */
import { sha256 } from '../base/bytes.ts';
import { hashKey } from '../base/random.ts';
import { cellOf, shortCellsOf, type Row } from '../data/dataset.ts';
import { stoppingAt } from '../model/engine/draft.ts';
import type { TextGenerator } from '../model/generator.ts';
import type { OnProgress } from '../model/policy.ts';
import type { ImageFeatures } from '../model/types.ts';
import { showing } from '../model/vision/messages.ts';
import type { Sight } from '../model/vision/sight.ts';
import { JudgeError } from '../rewards/judge/endpoint.ts';
import type { Judge, Ruling } from '../rewards/judge/judge.ts';
import { totalUsage, type Question } from '../rewards/judge/types.ts';
import { verdictIn } from '../rewards/judge/verdict.ts';
import type { RewardContext } from '../rewards/reward.ts';
import { openEpisode, playEpisodes, writerOf } from '../rl/episodes.ts';
import { samplingSettings } from '../rl/rollouts.ts';
import { STREAM } from '../rl/schedule.ts';
import { prepareToMatch } from '../tasks/matching/match.ts';
import { readGroups } from '../tasks/plain-metrics.ts';
import { readCompletion } from '../tasks/tagged/reading.ts';
import type { Group, Rollout } from '../tasks/task.ts';
import { followUp } from './follow-ups.ts';
import { readingRules, readLeniently } from './reading.ts';
import { paid } from './rewards.ts';
import type { Job } from './set-up.ts';
import { isTagged, type EvaluatedRow, type ModelSetUp, type Verdict } from './types.ts';

/** As in the paper's code: the SHA-256 of the text as an integer, modulo 10^10. */
export async function rowIdOf(text: string): Promise<number> {
  return Number(BigInt(`0x${await sha256(text)}`) % 10n ** 10n);
}

/** A draw depends on the seed, the row's place and the sample, and on nothing that came before it. */
export async function generateRows(
  job: Job,
  generator: TextGenerator,
  indices: readonly number[],
  sight: Sight,
  onProgress: OnProgress,
  context: RewardContext,
): Promise<EvaluatedRow[]> {
  const { signal } = context;
  const { samples, seed, temperature, maxTokens, followUps } = job.setUp;
  const { tokenizer } = generator;
  const { config, task, grammar } = job;
  const rows = await job.rows.rows(indices);
  const seen: (ImageFeatures[] | undefined)[] = [];
  for (const { images } of rows) seen.push(await sight.see(images, job.rows));
  // Greedy samples are all the same, so one is enough.
  const draws = temperature === 0 ? 1 : samples;
  const { turns } = task;
  const openings = turns
    ? await Promise.all(
        rows.map((row, place) => openEpisode(turns, tokenizer, row, hashKey(seed, STREAM.evaluation, indices[place]))),
      )
    : [];
  const chats = rows.map((row, place) => showing(tokenizer, openings.at(place)?.messages ?? task.messages(row), row));
  const requests = chats.map((chat, place) => {
    const promptIds = tokenizer.encodeChat(chat);
    return Array.from({ length: promptIds.length > job.promptLimit ? 0 : draws }, (_, sample) => ({
      ...openings[place],
      promptIds,
      images: seen[place],
      key: hashKey(seed, STREAM.evaluation, indices[place], sample),
    }));
  });

  const flat = requests.flat();
  const sampling = {
    ...samplingSettings(config),
    temperature,
    maxTokens,
    hasEnded: stoppingAt(tokenizer, config.stop),
  };
  const options = { ...sampling, grammar, signal, onProgress };
  const generations: Omit<Rollout, 'lossMask'>[] = await (turns
    ? playEpisodes({ ...job, turns, tokenizer, maxTokens, signal, write: writerOf(generator, options) }, flat)
    : generator.generate(flat, options));
  const answered = flat.map(({ promptIds, images }, index) => ({ promptIds, images, generation: generations[index] }));
  const outputs = await followUp(generator, followUps, answered, signal);

  const next = <Item>(items: Item[], place: number): Item[] =>
    items.splice(0, requests[place].length).flatMap((item) => Array.from({ length: samples / draws }, () => item));
  const groups = rows.map((row, place): Group => ({
    row,
    promptIds: requests[place].at(0)?.promptIds ?? [],
    messages: openings.at(place)?.messages,
    images: seen[place],
    rollouts: next(generations, place).map((generation) => ({ ...generation, lossMask: [] })),
  }));
  await prepareToMatch(rows.flatMap(({ answers }) => answers));
  const readings = isTagged(job.setUp) ? [] : readGroups(task.describe, groups, tokenizer);
  const evaluated = await Promise.all(
    rows.map(async (row, place): Promise<EvaluatedRow> => {
      const own = next(outputs, place).map((output, i) => {
        const { episode } = groups[place].rollouts[i];
        return { ...output, ...readings.at(place)?.outputs[i], ...(episode && { episode }) };
      });
      return {
        index: indices[place],
        id: await rowIdOf(cellOf(row, job.hashKey) ?? row.problem),
        ...keptOf(row),
        prompt: tokenizer.chatText(chats[place]),
        outputs: own,
      };
    }),
  );
  return job.rewards ? paid(job.rewards, evaluated, groups, context) : evaluated;
}

function keptOf(row: Row): Pick<EvaluatedRow, (keyof Row & keyof EvaluatedRow) | 'extra'> {
  const { problem, answers, aliases, source, posterior, images } = row;
  return { problem, answers, aliases, source, posterior, extra: shortCellsOf(row), images };
}

const REPLY_TOKENS = 20;
/** In characters. The problem is only context, and its end is where the question usually stands. */
const PROBLEM_SHOWN = 2000;
const ANSWER_SHOWN = 500;

/** Every answer that either kind of metric reads, once. A blank one is wrong without asking. */
function answersIn(setUp: ModelSetUp, { outputs }: EvaluatedRow): string[] {
  const answers = outputs.flatMap(({ text, appended, description }) => {
    if (!isTagged(setUp)) return description?.answers.map((answer) => answer.text) ?? [];
    const { candidates, forecasts } = readCompletion(readingRules(setUp), text, { answers: [] });
    const strictly = [...candidates, ...forecasts].map(({ answer }) => answer.text);
    return [...readLeniently(setUp.pattern, text + appended).answers, ...strictly];
  });
  return [...new Set(answers)].filter((answer) => answer !== '');
}

function questionOf({ problem, answers }: EvaluatedRow, answer: string): Question {
  const content = [
    `Problem:\n${problem.length > PROBLEM_SHOWN ? '...' : ''}${problem.slice(-PROBLEM_SHOWN)}`,
    `Reference answers:\n${answers.map((text, index) => `${index + 1}. ${text}`).join('\n')}`,
    `Proposed answer: ${JSON.stringify(answer.slice(0, ANSWER_SHOWN))}`,
    'Does the proposed answer mean the same as one of the reference answers? Do not solve the problem yourself. ' +
      'Reply with YES and the number of that reference answer, or with NO.',
  ].join('\n\n');
  return { messages: [{ role: 'user', content }], maxTokens: REPLY_TOKENS, isYesOrNo: true, isWritten: true };
}

/** Straight after the yes, or else after a word for it: the 2 of "Yes, type 2 diabetes" names no reference. */
const REFERENCE_NUMBER = /^\W*(\d+)|(?:\b(?:reference|answer|number|matches)|#)\W*(\d+)/i;

/** The number lets each reference answer be credited once. */
function verdictOf(answer: string, { text, isCutOff }: Ruling, referenceCount: number): Verdict {
  const verdict = verdictIn(text, isCutOff);
  if (!verdict?.isYes) return { answer, correct: false, ...(!verdict && { unclear: true }) };
  const named = REFERENCE_NUMBER.exec(verdict.rest);
  const number = referenceCount === 1 ? 1 : Number(named?.at(1) ?? named?.at(2));
  return { answer, correct: true, ...(number >= 1 && number <= referenceCount && { gold: number - 1 }) };
}

/** `llm_confidence_verifier`: a judge says whether each answer means the same as a reference answer. */
export async function judgeRows(
  judge: Judge,
  setUp: ModelSetUp,
  rows: readonly EvaluatedRow[],
  signal?: AbortSignal,
): Promise<EvaluatedRow[]> {
  const answers = rows.map((row) => answersIn(setUp, row));
  const questions = rows.flatMap((row, index) => answers[index].map((answer) => questionOf(row, answer)));
  const rulings = await judge.ask(questions, signal);
  // A judge that can write nothing shows it at once. Later on, one hard question must not block the rest for ever.
  if (rows[0].index === 0 && rulings.length > 0 && rulings.every(({ text }) => text.trim() === '')) {
    throw new JudgeError(`The judge ${setUp.judge?.model} wrote nothing in any of its replies. Choose another.`);
  }
  return rows.map((row, index) => {
    const own = rulings.splice(0, answers[index].length);
    return {
      ...row,
      verdicts: own.map((ruling, place) => verdictOf(answers[index][place], ruling, row.answers.length)),
      judgeUsage: totalUsage(own.map(({ usage }) => usage)),
    };
  });
}
