/**
 * What a config says of the chat template, as a template of the model's own. It is then saved with the weights, and
 * whatever opens them writes the prompts that they were trained on.
 */
import { blobSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { RAW_TEMPLATE } from './chat-template.ts';
import { openTokenizer, tokenizerDefinition } from './tokenizer.ts';
import type { ModelFiles, PretrainedModel } from './types.ts';
import { readVisionArchitecture } from './vision/config.ts';

export interface TemplateKeys {
  readonly apply_chat_template: boolean | null;
  readonly chat_template: string | null;
  readonly chat_template_kwargs: Readonly<Record<string, unknown>> | null;
}

/** JSON is Jinja too, but for null. */
function literal(value: unknown): string {
  return JSON.stringify(value).replace(/"(?:\\.|[^"\\])*"|null/g, (token) => (token === 'null' ? 'none' : token));
}

/** As defaults, so that whoever calls the template can still pass others. */
function withArguments(template: string, values: TemplateKeys['chat_template_kwargs']): string {
  const opening = Object.entries(values ?? {})
    .map(([name, value]) => `{%- if ${name} is not defined %}{%- set ${name} = ${literal(value)} %}{%- endif %}\n`)
    .join('');
  return template.startsWith(opening) ? template : opening + template;
}

/** The same object, if the keys change nothing. */
export async function filesWithTemplate(files: ModelFiles, keys: TemplateKeys): Promise<ModelFiles> {
  const { template: own } = await tokenizerDefinition(files);
  const given = keys.chat_template ?? own;
  const isRaw = !(keys.apply_chat_template ?? given);
  if (isRaw && (await readVisionArchitecture(files)))
    throw new InputError(`${files.name} sees images, which only a chat template can place in a prompt.`);
  const text = isRaw ? RAW_TEMPLATE : given && withArguments(given, keys.chat_template_kwargs);
  if (!text || text === own) return files;
  const source = blobSource('chat_template', new Blob([text]));
  return { ...files, open: async (path) => (path === 'chat_template.jinja' ? source : files.open(path)) };
}

export async function withTemplate(model: PretrainedModel, keys: TemplateKeys): Promise<PretrainedModel> {
  const files = await filesWithTemplate(model.files, keys);
  return files === model.files
    ? model
    : { ...model, files, tokenizer: await openTokenizer(files, model.date), hasOwnTokenizer: true };
}
