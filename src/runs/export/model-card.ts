/** The page that goes with exported weights: what they are, their prompt, and code that runs them. */
import { textFile, type OutputFile } from '../../base/bytes.ts';
import { isHubId } from '../../base/hub.ts';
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

export interface CardSubject {
  readonly trainedWith: TrainedWith;
  readonly format: 'adapter' | 'merged';
  readonly seesImages: boolean;
  /** The chat template that goes with the weights, if one does. */
  readonly template?: string;
  /** What an adapter goes on. */
  readonly base?: Pick<PretrainedModel, 'commit' | 'hasOwnTokenizer'>;
}

export function originOf({ config, step }: TrainedWith): string {
  const steps = step === undefined ? '' : ` for ${step} step${step === 1 ? '' : 's'}`;
  return `trained in Rollout Studio${steps} of ${inlineCode(config.method)} on ${inlineCode(config.dataset_name)}`;
}

function frontMatter({ model_name_or_path: base }: TrainConfig, isAdapter: boolean): string {
  const lines = [
    `library_name: ${isAdapter ? 'peft' : 'transformers'}`,
    ...(isHubId(base) ? [`base_model: ${quoted(base)}`] : []),
    'tags: [rollout-studio, grpo]',
  ];
  return ['---', ...lines, '---'].join('\n');
}

function promptSection(config: TrainConfig, messages: readonly ChatMessage[], rawText?: string): (string | false)[] {
  const { chat_template: own, chat_template_kwargs: kwargs, stop } = config;
  const shown = (text: string): string => codeBlock('text', text.replaceAll(PROMPT, '{prompt}'));
  const ending = !!stop && `A reply ends at ${stop.map((text) => inlineCode(quoted(text))).join(' or ')}.`;
  if (rawText !== undefined)
    return ['It expects raw text, with no chat template, and yours in place of `{prompt}`.', shown(rawText), ending];
  return [
    'It expects these messages, with your text in place of `{prompt}`.',
    ...messages.flatMap(({ role, content }) => [`**${role}**`, shown(content)]),
    "If its rows were chats, it expects their turns instead. Where those end with the start of the assistant's reply, " +
      'pass `continue_final_message=True` in place of `add_generation_prompt=True`.',
    own !== null && "The chat template in this folder is the run's own, and not the base model's.",
    kwargs !== null && `The chat template in this folder has the defaults ${inlineCode(JSON.stringify(kwargs))}.`,
    ending,
  ];
}

export function modelCard(subject: CardSubject, path = MODEL_CARD_FILE): OutputFile {
  const { trainedWith, format, seesImages, template, base } = subject;
  const config = { ...trainedWith.config, model_revision: base?.commit ?? trainedWith.config.model_revision };
  const isAdapter = format === 'adapter';
  const messages = taskFor(config, trainedWith).messages({ problem: PROMPT });
  const rawText = template === RAW_TEMPLATE ? messages.map(({ content }) => content).join('\n\n') : undefined;
  const hasOwnTokenizer = base?.hasOwnTokenizer;
  const code = pythonSnippet({ config, messages, isAdapter, seesImages, hasOwnTokenizer, rawText });
  const rewards = methodOf(config).whyUnpaid?.(config) ? [] : config.reward_funcs.map(inlineCode);
  const text = paragraphs(
    frontMatter(config, isAdapter),
    `# ${isAdapter ? 'A LoRA adapter for' : 'A fine-tune of'} ${inlineCode(config.model_name_or_path)}`,
    `It was ${originOf(trainedWith)}${rewards.length > 0 ? `, and paid by ${rewards.join(', ')}` : ''}. ` +
      'The licences of that model and that data apply to it. `rollout_studio.json` has every setting.',
    '## Prompt',
    ...promptSection(config, messages, rawText),
    '## Use',
    codeBlock('python', code),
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

/** A model as PEFT or transformers reads it, with what it was trained with and its card. */
export async function cardedWeights(
  { base, adapter }: LoadedModel,
  trainedWith: TrainedWith,
  format: 'adapter' | 'merged',
  options: { requestGpu?: (choice: DeviceChoice) => Promise<Gpu>; cardName?: string; baseName?: string } = {},
): Promise<OutputFile[]> {
  const { config } = trainedWith;
  const trained = adapter ?? (await readTrainedWeights(base.files));
  const { requestGpu } = options;
  const device = config.device === 'cpu' ? 'cpu' : 'auto';
  const fourBitGpu = adapter && config.load_in_4bit && requestGpu ? () => requestGpu(device) : undefined;
  const files = await (format === 'adapter' ? adapterFiles(base, trained) : mergedFiles(base, trained, fourBitGpu));
  const { baseName = config.model_name_or_path, cardName } = options;
  const carded = { ...trainedWith, config: { ...config, model_name_or_path: baseName } };
  const [seesImages, template] = [!!base.architecture.vision, await savedTemplate(base.files)];
  const card = modelCard({ trainedWith: carded, format, base, seesImages, template }, cardName);
  return [...files, exportedWithFile(trainedWith, format), card];
}
