/** The page that goes with exported weights: what they are, their prompt, and code that runs them. */
import { textFile, type OutputFile } from '../../base/bytes.ts';
import { isHubId } from '../../base/hub.ts';
import type { ExportFormat } from '../../config/formats.ts';
import type { TrainConfig } from '../../config/keys.ts';
import { askerFor } from '../../methods/registry.ts';
import type { PretrainedModel } from '../../model/types.ts';
import type { TrainedWith } from '../folder/trained-with.ts';
import { codeBlock, inlineCode, paragraphs, quoted } from './markdown.ts';
import { CASE, pythonSnippet } from './snippets.ts';

/** The name under which the Hub shows it. */
export const MODEL_CARD_FILE = 'README.md';

export interface CardSubject {
  readonly trainedWith: TrainedWith;
  readonly format: ExportFormat;
  readonly seesImages: boolean;
  /** What an adapter goes on. */
  readonly base?: Pick<PretrainedModel, 'commit' | 'hasOwnTokenizer'>;
}

function origin({ config, step }: TrainedWith): string {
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

function networksCard(trainedWith: TrainedWith): string {
  return paragraphs(
    '# A classifier that decides which test to order next',
    `A policy and a classifier, ${origin(trainedWith)}. They take a table's rows, and no prompt.`,
    '## Use',
    'Drop this folder on Rollout Studio, or score a table with the same columns:',
    codeBlock('sh', 'rollout eval --model . --dataset cases.csv --output scores'),
  );
}

function languageCard({ trainedWith, format, seesImages, base }: CardSubject): string {
  const config = { ...trainedWith.config, model_revision: base?.commit ?? trainedWith.config.model_revision };
  const isAdapter = format === 'adapter';
  const messages = askerFor(config, trainedWith).messages({ problem: CASE });
  return paragraphs(
    frontMatter(config, isAdapter),
    `# ${isAdapter ? 'A LoRA adapter for' : 'A fine-tune of'} ${inlineCode(config.model_name_or_path)}`,
    `It was ${origin(trainedWith)}. The licences of that model and that data apply to it. ` +
      '`rollout_studio.json` has every setting.',
    '## Prompt',
    'It expects these messages, with your text in place of `{case}`.',
    ...messages.flatMap(({ role, content }) => [`**${role}**`, codeBlock('text', content.replaceAll(CASE, '{case}'))]),
    '## Use',
    codeBlock(
      'python',
      pythonSnippet({ config, messages, isAdapter, seesImages, hasOwnTokenizer: base?.hasOwnTokenizer }),
    ),
    isAdapter &&
      config.load_in_4bit &&
      'It was trained on a base that was rounded to 4 bits, and on the unrounded one it answers differently. ' +
        'The merged export is the model that was trained.',
    config.constrained_decoding &&
      'It was trained under a grammar, which this code does not apply, so check the form of each reply. ' +
        '`rollout generate` applies it.',
  );
}

export function modelCard(subject: CardSubject, path = MODEL_CARD_FILE): OutputFile {
  return textFile(path, subject.format === 'networks' ? networksCard(subject.trainedWith) : languageCard(subject));
}
