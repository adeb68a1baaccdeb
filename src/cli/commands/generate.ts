/** `rollout generate`: one prompt, with the task, grammar and sampling settings that the model was trained with. */
import { text as readAllText } from 'node:stream/consumers';
import { InputError } from '../../base/errors.ts';
import type { ImageFile } from '../../model/vision/decode.ts';
import { parseOverride } from '../../runs/config/yaml.ts';
import { generate, type GeneratedReply, type ReplyRequest } from '../../runs/generate.ts';
import { hasTags } from '../../tasks/task.ts';
import { configLayers, type ConfigOptions } from '../config-options.ts';
import { nodeHost } from '../host.ts';
import { inputFile } from '../input-file.ts';
import type { RewardOptions } from '../rewards.ts';
import { adviseBase, printPiece, printResult, say } from '../terminal.ts';

export interface GenerateFlags extends ConfigOptions, RewardOptions {
  readonly model: string;
  readonly prompt: string;
  readonly image?: readonly string[];
  readonly base?: string;
  readonly samples: number;
  readonly temperature?: string;
  readonly json?: boolean;
}

async function readImage(path: string): Promise<ImageFile> {
  const file = await inputFile(path);
  return { name: file.name, bytes: await file.read(0, file.size) };
}

function saySettings({ config, task }: ReplyRequest, source: string): void {
  const format = task.formatKey === 'format_pattern' ? `format ${config.format_pattern}` : `method ${config.method}`;
  say(`Settings from ${source}: ${format}, temperature ${config.temperature}.`);
  if (task.systemPrompt !== '') say(`System prompt: ${JSON.stringify(task.systemPrompt)}`);
  if (hasTags(task)) say(`${task.grammarNote}.`);
}

function jsonLine(reply: GeneratedReply, hasGrammar: boolean): string {
  const { text, valid, answers, truncated, promptIds, completionIds, logprobs, messages } = reply;
  return JSON.stringify({
    text,
    messages,
    valid,
    answers: answers.map(({ text: answer, confidence = null }) => ({ answer, confidence })),
    truncated,
    grammar: hasGrammar,
    prompt_ids: promptIds,
    completion_ids: completionIds,
    logprobs,
  });
}

export async function generateCommand(flags: GenerateFlags): Promise<void> {
  const { model, base, samples, temperature, json } = flags;
  if (samples < 1) throw new InputError('--samples must be at least 1.');
  const prompt = flags.prompt === '-' ? (await readAllText(process.stdin)).trim() : flags.prompt;
  if (prompt.trim() === '') throw new InputError('--prompt is empty. Give the text to answer.');
  const given = await configLayers(flags);
  if (temperature !== undefined)
    given.push({ ...parseOverride(`temperature=${temperature}`), source: '--temperature' });

  const isStreamed = samples === 1 && !json;
  const host = nodeHost({ allowRewards: flags.allowRewards });
  let request: ReplyRequest | undefined;
  const replies = await generate(
    // A line of progress would wipe the words that share its line.
    {
      ...host,
      onProgress: (progress) => void ((isStreamed && progress.phase === 'generating') || host.onProgress(progress)),
    },
    {
      ...{ model, prompt, base, samples },
      images: await Promise.all((flags.image ?? []).map(readImage)),
      untrained: { source: 'the defaults', values: {} },
      layers: (own) => ((flags.config ?? flags.preset) ? given : [own, ...given]),
      onRequest: (ready, source) => saySettings((request = ready), source),
      onText: isStreamed ? printPiece : undefined,
    },
  ).catch(adviseBase);
  if (json) for (const reply of replies) printResult(jsonLine(reply, request?.grammar !== undefined));
  else printPiece(`${isStreamed ? '' : replies.map(({ text }) => text).join('\n\n')}\n`);
  if (replies.some(({ truncated }) => truncated)) {
    say(`Cut off at ${request?.config.max_completion_length} tokens. For more, add --set max_completion_length=N.`);
  }
}
