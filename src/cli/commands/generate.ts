/** `rollout generate`: one case, with the prompt, grammar and sampling settings that the model was trained with. */
import { text as readAllText } from 'node:stream/consumers';
import { InputError } from '../../base/errors.ts';
import { isStarterModel } from '../../base/starters.ts';
import { pinVariants } from '../../gpu/tuning.ts';
import { ownPresetName, taskFor, type TrainConfig } from '../../methods/registry.ts';
import { TextStream } from '../../model/completion-text.ts';
import { checkGeneratorFits, TextGenerator } from '../../model/generator.ts';
import type { ImageFile } from '../../model/vision/decode.ts';
import { withImages } from '../../model/vision/messages.ts';
import { seeOnce } from '../../model/vision/sight.ts';
import { presetLayer, type ConfigLayer } from '../../runs/config/resolve.ts';
import { parseOverride } from '../../runs/config/yaml.ts';
import { drawSamples, lengthNeeded, resolveAskConfig, type Question } from '../../runs/generate.ts';
import type { TrainedWith } from '../../runs/open-model.ts';
import { configLayers, type ConfigOptions } from '../config-options.ts';
import { withGpu } from '../gpu.ts';
import { sightAids } from '../images.ts';
import { inputFile } from '../input-file.ts';
import { describeNamed, openNamed } from '../models.ts';
import { printPiece, printResult, say, showProgress } from '../terminal.ts';

export interface GenerateOptions extends ConfigOptions {
  readonly model: string;
  readonly prompt: string;
  readonly image?: readonly string[];
  readonly base?: string;
  readonly samples: number;
  readonly temperature?: string;
  readonly json?: boolean;
}

function ownLayer(model: string, trainedWith: TrainedWith | undefined): ConfigLayer {
  if (trainedWith) return { source: model, values: trainedWith.config };
  if (isStarterModel(model)) return presetLayer(ownPresetName(model));
  return { source: 'the defaults', values: {} };
}

async function readConfig(options: GenerateOptions, trainedWith: TrainedWith | undefined): Promise<TrainConfig> {
  const { config, preset, set = [], temperature } = options;
  const layers =
    (config ?? preset)
      ? await configLayers(options)
      : [ownLayer(options.model, trainedWith), ...set.map(parseOverride)];
  if (temperature !== undefined)
    layers.push({ ...parseOverride(`temperature=${temperature}`), source: '--temperature' });
  const resolved = resolveAskConfig(layers);
  say(`Settings from ${layers[0].source}: ${formatNamed(resolved)}, temperature ${resolved.temperature}.`);
  return resolved;
}

function formatNamed(config: TrainConfig): string {
  return taskFor(config).asPattern ? `method ${config.method}` : `format ${config.format_pattern}`;
}

async function printStreaming(generator: TextGenerator, question: Question): Promise<boolean> {
  const stream = new TextStream(generator.tokenizer);
  let printed = 0;
  const catchUp = (text: string): void => {
    printPiece(text.slice(printed));
    printed = Math.max(printed, text.length);
  };
  const onTokens = (_: number, ids: readonly number[]): void => {
    stream.add(ids);
    catchUp(stream.text);
  };
  const [{ text, truncated }] = await drawSamples(generator, question, { onTokens });
  catchUp(`${text}\n`);
  return truncated;
}

async function printSamples(generator: TextGenerator, question: Question, json?: boolean): Promise<boolean> {
  const onProgress = (done: number, total: number): void => showProgress(`generating: ${done}/${total}`);
  const samples = await drawSamples(generator, question, { onProgress });
  const describe = taskFor(question.config).describe;
  for (const [index, { text, completionIds, logprobs, truncated }] of samples.entries()) {
    if (!json) {
      printPiece(`${index > 0 ? '\n' : ''}${text}\n`);
      continue;
    }
    const { valid, answers } = describe(text, { answers: [] });
    const line = {
      text,
      valid,
      answers: answers.map(({ text: answer, confidence = null }) => ({ answer, confidence })),
      truncated,
      grammar: question.grammar !== undefined,
      prompt_ids: question.promptIds,
      completion_ids: completionIds,
      logprobs,
    };
    printResult(JSON.stringify(line));
  }
  return samples.some(({ truncated }) => truncated);
}

async function readImage(path: string): Promise<ImageFile> {
  const file = await inputFile(path);
  return { name: file.name, bytes: await file.read(0, file.size) };
}

export async function generate(options: GenerateOptions): Promise<void> {
  const { base, samples, json } = options;
  if (samples < 1) throw new InputError('--samples must be at least 1.');
  const problem = options.prompt === '-' ? (await readAllText(process.stdin)).trim() : options.prompt;
  if (problem.trim() === '') throw new InputError('--prompt is empty. Give the text of a case.');

  const pictures = await Promise.all((options.image ?? []).map(readImage));
  const { trainedWith, architecture } = await describeNamed(options.model, { base });
  const config = await readConfig(options, trainedWith);
  const budgetBytes = config.gpu_memory_gib * 2 ** 30;
  checkGeneratorFits(architecture, budgetBytes, config.load_in_4bit);
  const model = await openNamed(options.model, { base });
  const { tokenizer } = model.base;
  const asking = taskFor(config, trainedWith);
  const promptIds = tokenizer.encodeChat(withImages(asking.messages({ problem }), pictures.length, '--prompt'));
  const posed = { config, promptIds, grammar: asking.grammar(tokenizer), samples };
  const sequenceLength = lengthNeeded(model, posed);
  say(`System prompt: ${JSON.stringify(asking.systemPrompt)}\n${asking.grammarNote}.`);

  await withGpu(async (gpu) => {
    pinVariants(gpu, config.kernel_variants);
    const question = { ...posed, images: await seeOnce(gpu, model.base, pictures, { ...sightAids(), budgetBytes }) };
    const onLoadProgress = (done: number, total: number): void => showProgress(`loading weights: ${done}/${total}`);
    const generator = await TextGenerator.create(gpu, model, {
      sequenceLength,
      rollouts: samples,
      budgetBytes,
      inFourBits: config.load_in_4bit,
      onLoadProgress,
    });
    const wasCut = await (samples === 1 && !json
      ? printStreaming(generator, question)
      : printSamples(generator, question, json));
    if (wasCut) say(`Cut off at ${config.max_completion_length} tokens. For more, add --set max_completion_length=N.`);
  });
}
