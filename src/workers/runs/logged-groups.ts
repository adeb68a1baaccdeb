/** The groups of a run that came with `rollouts.jsonl` and no samples. That log has token ids, and no reference answers. */
import { z } from 'zod';
import { ignoreInputError } from '../../base/errors.ts';
import { taskFor, type TrainConfig } from '../../methods/registry.ts';
import { checked, parseJson } from '../../model/file-contents.ts';
import { openTokenizer } from '../../model/tokenizer.ts';
import type { Tokenizer } from '../../model/types.ts';
import { ROLLOUTS_FILE } from '../../runs/folder/logs.ts';
import { shownGroup } from '../../runs/folder/shown.ts';
import type { Database } from '../../storage/database.ts';
import { readSteps } from '../../storage/run-logs.ts';
import { getRun } from '../../storage/runs.ts';
import { turnsOf } from '../../tasks/turns/episode.ts';
import { modelFiles, type ModelAccess } from '../models/sources.ts';
import type { Origins } from '../protocol.ts';
import type { StepGroups } from './protocol.ts';

const ids = z.array(z.int());
const measure = z
  .number()
  .nullable()
  .transform((value) => value ?? NaN);

const message = z.object({ role: z.enum(['system', 'user', 'assistant', 'tool']), content: z.string() });
const episode = z.object({
  exchanges: z
    .array(
      z.object({
        text: z.string(),
        reply: message,
        answers: z.array(message.extend({ failed: z.literal(true).optional() })),
        reward: z.number().optional(),
        tokens: z.tuple([z.int(), z.int()]),
      }),
    )
    .min(1),
  ending: z.enum(['done', 'max_turns', 'max_completion_length']),
  hasTools: z.boolean(),
  success: z.boolean().optional(),
});

const lineSchema = z.object({
  group: z.int(),
  prompt_ids: ids,
  completion_ids: ids,
  logprobs: z.array(measure),
  truncated: z.boolean(),
  text: z.string(),
  rewards: z.record(z.string(), measure),
  reward: measure,
  advantage: z.number(),
  messages: z.array(message).optional(),
  episode: episode.optional(),
  allowed_ids: z.array(ids.nullable()).optional(),
});

/** A large one takes a second to open, and is wanted again for the next step. */
let opened: { readonly model: string; readonly tokenizer: Tokenizer } | undefined;

/** Refuses unless this browser has it already: looking at rollouts downloads nothing. */
async function tokenizerAtHand(config: TrainConfig, access: ModelAccess): Promise<Tokenizer> {
  const model = `${config.model_name_or_path}@${config.model_revision}`;
  if (opened?.model !== model) {
    const files = await modelFiles(config.model_name_or_path, { ...access, cachedOnly: true }, config.model_revision);
    opened = { model, tokenizer: await openTokenizer(files) };
  }
  return opened.tokenizer;
}

export async function loggedGroups(
  database: Database,
  id: number,
  step: number,
  origins: Origins,
): Promise<StepGroups> {
  const { config } = await getRun(database, id);
  const [log = ''] = await readSteps(database, id, ROLLOUTS_FILE, [step]);
  const byGroup = new Map<number, z.output<typeof lineSchema>[]>();
  for (const text of log.split('\n').filter(Boolean)) {
    const place = `${ROLLOUTS_FILE}, step ${step}`;
    const line = checked(lineSchema, parseJson(text, place), place);
    byGroup.set(line.group, [...(byGroup.get(line.group) ?? []), line]);
  }

  const access = { ...origins, database: () => Promise.resolve(database) };
  const tokenizer = await tokenizerAtHand(config, access).catch(ignoreInputError);
  const prompts = [...byGroup.values()].map(([first]) => tokenizer?.decode(first.prompt_ids) ?? '');
  const shared = sharedLines(prompts);
  const groups = [...byGroup.values()].map((lines, index) => {
    const rollouts = lines.map((line) => ({
      ...line,
      completionIds: line.completion_ids,
      allowedIds: line.allowed_ids,
    }));
    const row = { problem: prompts[index].slice(shared), answers: [] };
    const [{ messages: whole, episode: first }] = lines;
    const messages = first && whole?.slice(0, -turnsOf(first).length);
    return shownGroup({ row, rollouts, messages }, { tokenizer, describe: taskFor(config).describe });
  });
  return { step, groups };
}

/** The length of the whole lines that all start with, such as a system prompt. None, if the texts are all alike. */
function sharedLines(texts: readonly string[]): number {
  const [first] = texts;
  if (texts.every((text) => text === first)) return 0;
  let length = 0;
  while (texts.every((text) => text[length] === first[length])) length++;
  return first.slice(0, length).lastIndexOf('\n') + 1;
}
