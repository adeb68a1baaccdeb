/** Reads a log that came from outside, and checks every line, so that what is stored can be trusted. */
import { z } from 'zod';
import type { OutputFile } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { METHOD_FILES } from '../../methods/registry.ts';
import { checked, parseJson } from '../../model/file-contents.ts';
import {
  HELD_OUT_FILE,
  logEntry,
  METRICS_FILE,
  ROLLOUTS_FILE,
  ROUNDS_FILE,
  SAMPLES_FILE,
  stepOfLine,
  WARM_UP_FILE,
  type LogEntry,
  type LogFile,
} from './logs.ts';

const MOST_CHARACTERS_A_LINE = 2 ** 24;
const MOST_CHARACTERS_A_STEP = 2 ** 28;
const MOST_METRICS = 1000;

const step = z.int().nonnegative();
const measure = z.number().nullable();
const numbers = z.object({ step }).catchall(measure.or(z.array(measure)));

const shownRollout = z.looseObject({
  text: z.string(),
  rewards: z.record(z.string(), measure),
  reward: measure,
  advantage: measure,
  tokens: z.object({ lengths: z.array(step), logprobs: z.array(measure) }).optional(),
  probed: z.array(z.object({ text: z.string(), probability: z.number() })).optional(),
  reading: z.looseObject({ answers: z.array(z.looseObject({ text: z.string() })) }).optional(),
});
const shownGroup = z.looseObject({
  problem: z.string(),
  answers: z.array(z.string()),
  messages: z.array(z.object({ role: z.string(), content: z.string() })).optional(),
  images: z.array(z.string()).optional(),
  rollouts: z.array(shownRollout),
});

const SCHEMAS: Readonly<Record<LogFile, z.ZodType<{ step: number }>>> = {
  [METRICS_FILE]: numbers,
  [WARM_UP_FILE]: numbers,
  [HELD_OUT_FILE]: z.looseObject({ step, detail: z.looseObject({}) }),
  [SAMPLES_FILE]: z.looseObject({ step, cases: z.array(shownGroup) }),
  [ROLLOUTS_FILE]: z.looseObject({ step }),
  [ROUNDS_FILE]: z.looseObject({
    step,
    round: step.optional(),
    files: z.looseObject(
      Object.fromEntries(
        Object.entries(METHOD_FILES).map(([name, { schema = z.unknown() }]) => [name, schema.optional()]),
      ),
    ),
  }),
};

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Less a last line that a crash tore, which is later than any checkpoint. */
async function* linesOf(source: Pick<OutputFile, 'chunks'>, name: string): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let [unfinished, endedInReturn] = ['', false];
  for await (const chunk of source.chunks()) {
    const text = decoder.decode(chunk, { stream: true });
    // The first half of a CRLF has already ended the line.
    const lines = text.slice(endedInReturn && text.startsWith('\n') ? 1 : 0).split(/\r\n?|\n/);
    endedInReturn = text.endsWith('\r');
    lines[0] = unfinished + lines[0];
    if (lines[0].length > MOST_CHARACTERS_A_LINE) {
      throw new InputError(`${name}: a line is longer than ${MOST_CHARACTERS_A_LINE} characters.`);
    }
    unfinished = lines.pop()!;
    yield* lines;
  }
  if (isJson(unfinished)) yield unfinished;
}

export async function* readLogEntries(
  file: LogFile,
  source: Pick<OutputFile, 'chunks'>,
  name: string,
): AsyncGenerator<LogEntry> {
  const metrics = new Set<string>();
  let entry: LogEntry | undefined;
  let number = 0;
  for await (const untrimmed of linesOf(source, name)) {
    const [line, place] = [untrimmed.trim(), `${name}, line ${++number}`];
    if (line === '') continue;
    const fields = checked(SCHEMAS[file], parseJson(line, place), place);
    const { step } = fields;
    if (SCHEMAS[file] === numbers) Object.keys(fields).forEach((key) => metrics.add(key));
    if (metrics.size > MOST_METRICS) throw new InputError(`${place}: there are over ${MOST_METRICS} metrics.`);
    const text = stepOfLine(line) === step ? `${line}\n` : logEntry(file, step, fields).text;

    if (entry?.step === step && file === ROLLOUTS_FILE) {
      entry = { ...entry, text: entry.text + text };
      if (entry.text.length <= MOST_CHARACTERS_A_STEP) continue;
      throw new InputError(`${place}: step ${step} is longer than ${MOST_CHARACTERS_A_STEP} characters.`);
    }
    if (entry && step <= entry.step) throw new InputError(`${place}: step ${step} comes after step ${entry.step}.`);
    if (entry) yield entry;
    entry = { file, step, text };
  }
  if (entry) yield entry;
}
