/** Generates the outputs of a few rows. */
import { hashKey } from '../base/random.ts';
import { cellOf, shortCellsOf, type Row } from '../data/dataset.ts';
import type { TextGenerator } from '../model/generator.ts';
import type { OnProgress } from '../model/policy.ts';
import type { ImageFeatures } from '../model/types.ts';
import { showing } from '../model/vision/messages.ts';
import type { Sight } from '../model/vision/sight.ts';
import { STREAM } from '../rl/schedule.ts';
import { followUp } from './follow-ups.ts';
import { digestOf, type Job } from './set-up.ts';
import type { EvaluatedRow } from './types.ts';

/** As upstream: the SHA-256 of the text as an integer, modulo 10^10. */
export async function rowIdOf(text: string): Promise<number> {
  return Number(BigInt(`0x${await digestOf(text)}`) % 10n ** 10n);
}

/** A draw depends on the seed, the row's place and the sample, and on nothing that came before it. */
export async function generateRows(
  job: Job,
  generator: TextGenerator,
  indices: readonly number[],
  {
    sight,
    signal,
    onProgress,
  }: { readonly sight: Sight; readonly signal?: AbortSignal; readonly onProgress: OnProgress },
): Promise<EvaluatedRow[]> {
  const { samples, seed, temperature, maxTokens, followUps } = job.setUp;
  const { tokenizer } = generator;
  const rows = await job.rows.rows(indices);
  const seen: (ImageFeatures[] | undefined)[] = [];
  for (const { images } of rows) seen.push(await sight.see(images, job.rows));
  // Greedy samples are all the same, so one is enough.
  const draws = temperature === 0 ? 1 : samples;
  const requests = rows.map((row, place) => {
    const promptIds = tokenizer.encodeChat(showing(tokenizer, job.task.messages(row), row));
    return Array.from({ length: promptIds.length > job.promptLimit ? 0 : draws }, (_, sample) => ({
      promptIds,
      images: seen[place],
      key: hashKey(seed, STREAM.evaluation, indices[place], sample),
    }));
  });

  const flat = requests.flat();
  const generations = await generator.generate(flat, {
    temperature,
    maxTokens,
    grammar: job.grammar,
    signal,
    onProgress,
  });
  const answered = flat.map(({ promptIds, images }, index) => ({ promptIds, images, generation: generations[index] }));
  const outputs = await followUp(generator, followUps, answered, signal);

  return Promise.all(
    rows.map(async (row, place): Promise<EvaluatedRow> => {
      const own = outputs.splice(0, requests[place].length);
      return {
        index: indices[place],
        id: await rowIdOf(cellOf(row, job.hashKey) ?? row.problem),
        ...keptOf(row),
        prompt: tokenizer.chatText(showing(tokenizer, job.task.messages(row), row)),
        outputs: own.flatMap((output) => Array.from({ length: samples / draws }, () => output)),
      };
    }),
  );
}

function keptOf(row: Row): Pick<EvaluatedRow, (keyof Row & keyof EvaluatedRow) | 'extra'> {
  const { problem, answers, aliases, source, posterior, images } = row;
  return { problem, answers, aliases, source, posterior, extra: shortCellsOf(row), images };
}
