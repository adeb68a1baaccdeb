/** The page that goes with exported weights: what they are, their prompt, and code that runs them. */
import { textFile, type OutputFile } from '../../base/bytes.ts';
import { isHubId } from '../../base/hub.ts';
import { hasTurns } from '../../config/turns.ts';
import type { DeviceChoice, Gpu } from '../../gpu/device.ts';
import { methodOf, taskFor, type TrainConfig } from '../../methods/registry.ts';
import { readTrainedWeights } from '../../model/adapter.ts';
import { RAW_TEMPLATE } from '../../model/chat-template.ts';
import { adapterFiles, mergedFiles } from '../../model/export.ts';
import { readText } from '../../model/file-contents.ts';
import type { ChatMessage, LoadedModel, ModelFiles, PretrainedModel } from '../../model/types.ts';
import { exportedWithFile, type TrainedWith } from '../folder/trained-with.ts';
import { codeBlock, inlineCode, paragraphs, quoted } from './markdown.ts';
import { PROMPT, pythonSnippet } from './snippets.ts';

/** The name under which the Hub shows it. */
export const MODEL_CARD_FILE = 'README.md';

type RequestGpu = (choice: DeviceChoice) => Promise<Gpu>;

const LIBRARIES = { adapter: 'peft', merged: 'transformers', gguf: 'gguf' };

interface CardSubject {
  readonly trainedWith: TrainedWith;
  readonly format: keyof typeof LIBRARIES;
  readonly seesImages: boolean;
  /** The chat template that goes with the weights, if one does. */
  readonly template?: string;
  /** What an adapter goes on. */
  readonly base?: Pick<PretrainedModel, 'commit' | 'hasOwnTokenizer'>;
  /** Where the snippet finds a base that is not on the Hub. */
  readonly basePath?: string;
  /** Paragraphs in place of the snippet in Python. */
  readonly usage?: readonly string[];
}

/** The messages that the weights expect, with `PROMPT` for the user's text. */
export function promptOf(trainedWith: TrainedWith): ChatMessage[] {
  return taskFor(trainedWith.config, trainedWith).messages({ problem: PROMPT });
}

export function originOf({ config, step }: TrainedWith): string {
  const steps = step === undefined ? '' : ` for ${step} step${step === 1 ? '' : 's'}`;
  return `trained in Rollout Studio${steps} of ${inlineCode(config.method)} on ${inlineCode(config.dataset_name)}`;
}

function frontMatter({ trainedWith, format, basePath }: CardSubject): string {
  const base = trainedWith.config.model_name_or_path;
  const lines = [
    `library_name: ${LIBRARIES[format]}`,
    ...(isHubId(base) && !basePath ? [`base_model: ${quoted(base)}`] : []),
    'tags: [rollout-studio, grpo]',
  ];
  return ['---', ...lines, '---'].join('\n');
}

function promptSection(
  { trainedWith, format }: CardSubject,
  messages: readonly ChatMessage[],
  rawText?: string,
): (string | false)[] {
  const { chat_template: own, chat_template_kwargs: kwargs, stop } = trainedWith.config;
  const shown = (text: string): string => codeBlock('text', text.replaceAll(PROMPT, '{prompt}'));
  const ending = !!stop && `A reply ends at ${stop.map((text) => inlineCode(quoted(text))).join(' or ')}.`;
  if (rawText !== undefined)
    return ['It expects raw text, with no chat template, and yours in place of `{prompt}`.', shown(rawText), ending];
  return [
    'It expects these messages, with your text in place of `{prompt}`.',
    ...messages.flatMap(({ role, content }) => [`**${role}**`, shown(content)]),
    'If its rows were chats, it expects their turns instead.' +
      (format === 'gguf'
        ? ''
        : " Where those end with the start of the assistant's reply, pass `continue_final_message=True` in place of `add_generation_prompt=True`."),
    hasTurns(trainedWith.config) &&
      'It was trained over several turns. `tools` and `environment` in `rollout_studio.json` have the code that opened its chats and answered it, which the example below does not run.',
    own !== null && "The chat template in this folder is the run's own, and not the base model's.",
    kwargs !== null && `The chat template in this folder has the defaults ${inlineCode(JSON.stringify(kwargs))}.`,
    ending,
  ];
}

export function modelCard(subject: CardSubject, path = MODEL_CARD_FILE): OutputFile {
  const { trainedWith, format, seesImages, template, base, basePath, usage } = subject;
  const config = { ...trainedWith.config, model_revision: base?.commit ?? trainedWith.config.model_revision };
  const isAdapter = format === 'adapter';
  const messages = promptOf(trainedWith);
  const rawText = template === RAW_TEMPLATE ? messages.map(({ content }) => content).join('\n\n') : undefined;
  const hasOwnTokenizer = base?.hasOwnTokenizer;
  const code = pythonSnippet({ config, messages, isAdapter, seesImages, hasOwnTokenizer, rawText, basePath });
  const rewards = methodOf(config).whyUnpaid?.(config) ? [] : config.reward_funcs.map(inlineCode);
  const text = paragraphs(
    frontMatter(subject),
    `# ${isAdapter ? 'A LoRA adapter for' : 'A fine-tune of'} ${inlineCode(config.model_name_or_path)}`,
    `It was ${originOf(trainedWith)}${rewards.length > 0 ? `, and paid by ${rewards.join(', ')}` : ''}. ` +
      'The licences of that model and that data apply to it. `rollout_studio.json` has every setting.',
    '## Prompt',
    ...promptSection(subject, messages, rawText),
    '## Use',
    ...(usage ?? [codeBlock('python', code)]),
    isAdapter &&
      config.load_in_4bit &&
      'It was trained on a base that was rounded to 4 bits, and on the unrounded one it answers differently. ' +
        'The merged export is the model that was trained.',
    config.constrained_decoding &&
      'It was trained under a grammar, which this code does not apply, so check the form of each reply. ' +
        '`rollout generate` applies it.',
  );
  return textFile(path, text);
}

export async function savedTemplate(files: ModelFiles): Promise<string | undefined> {
  const source = await files.open('chat_template.jinja');
  return source && readText(source);
}

/** For a run that learned on a base in 4 bits, the device that rounds it again. */
export function fourBitGpuOf(config: TrainConfig, requestGpu?: RequestGpu): (() => Promise<Gpu>) | undefined {
  return config.load_in_4bit && requestGpu ? () => requestGpu(config.device === 'cpu' ? 'cpu' : 'auto') : undefined;
}

/** A model as PEFT or transformers reads it, with what it was trained with and its card. */
export async function cardedWeights(
  { base, adapter }: LoadedModel,
  trainedWith: TrainedWith,
  format: 'adapter' | 'merged',
  options: { requestGpu?: RequestGpu; cardName?: string; basePath?: string } = {},
): Promise<OutputFile[]> {
  const { requestGpu, cardName, basePath } = options;
  const trained = adapter ?? (await readTrainedWeights(base.files));
  const fourBitGpu = adapter && fourBitGpuOf(trainedWith.config, requestGpu);
  const files = await (format === 'adapter' ? adapterFiles(base, trained) : mergedFiles(base, trained, fourBitGpu));
  const [seesImages, template] = [!!base.architecture.vision, await savedTemplate(base.files)];
  const card = modelCard({ trainedWith, format, base, basePath, seesImages, template }, cardName);
  return [...files, exportedWithFile(trainedWith, format), card];
}
