/** Replies to one prompt. The package and the command line come in at `generate`; the playground shares its steps. */
import { InputError } from '../base/errors.ts';
import { hashKey } from '../base/random.ts';
import { isStarterModel } from '../base/starters.ts';
import { PASSED_FUNCTION } from '../config/custom-rewards.ts';
import type { Row } from '../data/dataset.ts';
import { usingGpu } from '../gpu/device.ts';
import { pinVariants } from '../gpu/variants.ts';
import { ownPresetName, taskFor, type TrainConfig } from '../methods/registry.ts';
import { TextStream } from '../model/completion-text.ts';
import { stoppingAt } from '../model/engine/draft.ts';
import { budgetOn } from '../model/engine/budget.ts';
import {
  checkGeneratorFitsOn,
  TextGenerator,
  type GenerateOptions as Sampling,
  type Generation,
} from '../model/generator.ts';
import { withTemplate } from '../model/own-template.ts';
import type { ChatMessage, GrammarPart, ImageFeatures, PromptMessage, ResolveModel } from '../model/types.ts';
import type { ImageFile } from '../model/vision/decode.ts';
import { withImages } from '../model/vision/messages.ts';
import { seeOnce } from '../model/vision/sight.ts';
import type { Tools } from '../rewards/sandbox/script.ts';
import { playEpisodes, writerOf, type Opening, type Player } from '../rl/episodes.ts';
import type { Progress } from '../rl/events.ts';
import { samplingSettings } from '../rl/rollouts.ts';
import type { Rollout, StatedAnswer, Task } from '../tasks/task.ts';
import { turnsOf } from '../tasks/turns/episode.ts';
import { withFiles } from './config/files.ts';
import { choosesTask, presetLayer, type ConfigLayer } from './config/layers.ts';
import { resolveConfig } from './config/resolve.ts';
import type { Host } from './host.ts';
import { describeModel, openNamedModel, type OpenedModel, type TrainedWith } from './open-model.ts';
import type { ConfigValues } from './train.ts';
import { withTurns, type TurnInputs } from './turns.ts';

export interface GenerateOptions {
  /** A run's weights, a folder, a starter or a Hub id. */
  readonly model: string;
  /** It is put to the model as a row was in training. A last turn of the assistant's is the start of the reply. */
  readonly prompt: string | readonly ChatMessage[];
  /** 1 by default. */
  readonly samples?: number;
  /** Over what the model was trained with. Here `temperature` may be 0. */
  readonly config?: ConfigValues;
  /** The bytes of JPEG or PNG files, for a vision model. */
  readonly images?: readonly (Uint8Array | ImageFile)[];
  /** An adapter's base model, in place of the one that it names. */
  readonly base?: string;
  /** In place of the tools that the model was trained with. */
  readonly tools?: Tools;
  /** The call then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
  /** Hears each new piece of a sample's text. The pieces add up to the reply's `text`. */
  readonly onText?: (piece: string, sample: number) => void;
  readonly onProgress?: (progress: Progress) => void;
}

/** What the command line needs besides. */
export interface GenerateClientOptions {
  /** Given the model's own settings, the layers that go under `config`. */
  readonly layers?: (own: ConfigLayer) => readonly ConfigLayer[];
  /** The settings of a model that brings none, in place of the plain task. */
  readonly untrained?: ConfigLayer;
  /** Called once every check has passed, before a GPU is opened. `source` names the first layer. */
  readonly onRequest?: (request: ReplyRequest, source: string) => void;
}

export interface GeneratedReply {
  /** Without the stop token. */
  readonly text: string;
  /** Whether it has the format that its task asks for. Any reply to the plain task has. */
  readonly valid: boolean;
  /** Those that its task reads in it, in the order in which they were written. */
  readonly answers: readonly StatedAnswer[];
  /** With tools: every turn after the prompt, of which `text` is the last. */
  readonly messages?: readonly ChatMessage[];
  /** It reached `max_completion_length`. */
  readonly truncated: boolean;
  readonly promptIds: readonly number[];
  /** Forced tokens and the stop id included. */
  readonly completionIds: readonly number[];
  /** One for each of them, under the temperature and the grammar. A forced token has 0. */
  readonly logprobs: readonly number[];
}

/** One prompt, ready for the engine. */
export interface ReplyRequest {
  readonly config: TrainConfig;
  readonly task: Task;
  /** Of an episode, which all samples play. */
  readonly opening?: Omit<Opening, 'promptIds'>;
  readonly messages: readonly PromptMessage[];
  readonly promptIds: readonly number[];
  readonly grammar?: readonly GrammarPart[];
  readonly samples: number;
  readonly sequenceLength: number;
}

const PLAIN_TASK: ConfigLayer = { source: 'the plain task', values: { method: 'grpo' } };

/** A starter knows only its own preset's prompt. Weights may have come from a machine with other devices. */
export function ownSettings(model: string, trainedWith: TrainedWith | undefined, untrained = PLAIN_TASK): ConfigLayer {
  if (trainedWith) return { source: model, values: { ...trainedWith.config, device: 'auto' } };
  return isStarterModel(model) ? presetLayer(ownPresetName(model)) : untrained;
}

/** A config of one method, for a tool of that method's. `layers` go over the model's own settings, if those are of it. */
export async function settingsUnder(
  method: string,
  model: string,
  resolve: ResolveModel,
  layers: readonly ConfigLayer[] = [],
): Promise<TrainConfig> {
  const own = ownSettings(model, (await describeModel(model, resolve)).trainedWith);
  const inherited = (own.values as Partial<TrainConfig>).method === method ? [own] : [];
  return resolveConfig([...inherited, ...layers, { source: method, values: { method } }], { checkConflicts: false })
    .config;
}

/** As `resolveConfig`, but with no use for rewards. The temperature may be 0, and any model may be in 4 bits. */
export function resolveSamplingConfig(layers: readonly ConfigLayer[]): TrainConfig {
  let isGreedy = false;
  const allowed = layers.map((layer) => {
    const values = layer.values as { readonly temperature?: unknown } | null;
    if (values?.temperature === undefined) return layer;
    isGreedy = values.temperature === 0;
    return isGreedy ? { ...layer, values: { ...values, temperature: undefined } } : layer;
  });
  const frozen = { source: 'a model that is only asked', values: { use_peft: true } };
  const { config } = resolveConfig([...allowed, frozen], { unused: ['reward_funcs'] });
  return { ...config, ...(isGreedy ? { temperature: 0 } : {}) };
}

/** A prompt that needs more positions than the model has is refused here, before the model is loaded. */
export function replyRequest(
  { name, base: { tokenizer, architecture } }: OpenedModel,
  {
    config,
    trainedWith,
    task = taskFor(config, trainedWith),
    opening,
  }: Pick<ReplyRequest, 'config'> &
    Partial<Pick<ReplyRequest, 'task' | 'opening'>> & { readonly trainedWith?: TrainedWith },
  { row, imageCount, samples }: { readonly row: Omit<Row, 'answers'>; imageCount: number; samples: number },
): ReplyRequest {
  const messages = withImages(opening?.messages ?? task.messages(row), imageCount, 'The prompt');
  const promptIds = tokenizer.encodeChat(messages);
  const sequenceLength = promptIds.length + config.max_completion_length;
  if (sequenceLength > architecture.maxPositions) {
    throw new InputError(
      `${name}: the prompt has ${promptIds.length} tokens and max_completion_length is ${config.max_completion_length}, ` +
        `but the model has ${architecture.maxPositions} positions. Shorten one of them.`,
    );
  }
  return { config, task, opening, messages, promptIds, grammar: task.grammar(tokenizer), samples, sequenceLength };
}

/** The same, with the config's tools and environment, whose code it runs. */
export async function playingRequest(
  host: Pick<Host, 'startReward'>,
  model: OpenedModel,
  { config, trainedWith, passed }: Parameters<typeof replyRequest>[1] & Pick<TurnInputs, 'passed'>,
  asked: Parameters<typeof replyRequest>[2],
): Promise<ReplyRequest> {
  const { toolFormat } = model.base.tokenizer;
  const task = await withTurns(taskFor(config, trainedWith), config, { ...host, toolFormat, passed });
  const opening = await task.turns?.open({ answers: [], ...asked.row }, config.seed);
  return replyRequest(model, { config, task, opening }, asked);
}

/** A sample depends on the seed and its number, and not on how many are drawn. */
export function drawSamples(
  generator: TextGenerator,
  { config, promptIds, grammar, samples }: ReplyRequest,
  { images, ...listeners }: Pick<Sampling, 'signal' | 'onTokens' | 'onProgress'> & { images: readonly ImageFeatures[] },
): Promise<Generation[]> {
  const requests = Array.from({ length: samples }, (_, sample) => ({
    promptIds,
    images,
    key: hashKey(config.seed, sample),
  }));
  const maxTokens = config.max_completion_length;
  return generator.generate(requests, {
    ...samplingSettings(config),
    maxTokens,
    hasEnded: stoppingAt(generator.tokenizer, config.stop),
    grammar,
    ...listeners,
  });
}

/** The same, for a request that has an `opening`. */
export function playSamples(
  generator: TextGenerator,
  { config, task, opening, promptIds, samples, sequenceLength }: ReplyRequest,
  {
    images,
    onTurn,
    ...listeners
  }: Pick<Sampling, 'signal' | 'onProgress'> & Pick<Player, 'onTurn'> & { images?: readonly ImageFeatures[] },
): Promise<Rollout[]> {
  const [{ tokenizer }, turns, maxTokens] = [generator, task.turns!, config.max_completion_length];
  const hasEnded = stoppingAt(tokenizer, config.stop);
  const write = writerOf(generator, { ...samplingSettings(config), maxTokens, hasEnded, ...listeners });
  return playEpisodes(
    { turns, tokenizer, maxTokens, sequenceLength, write, onTurn, signal: listeners.signal },
    Array.from({ length: samples }, (_, sample) => ({
      ...opening!,
      promptIds,
      images,
      key: hashKey(config.seed, sample),
    })),
  );
}

function isChat(prompt: unknown): boolean {
  const isMessage = (message: Partial<ChatMessage> | null): boolean =>
    ['system', 'user', 'assistant', 'tool'].includes(message?.role ?? '') && typeof message?.content === 'string';
  return Array.isArray(prompt) && prompt.every(isMessage);
}

function rowOf(prompt: GenerateOptions['prompt']): Omit<Row, 'answers'> {
  if (typeof prompt === 'string') {
    if (prompt.trim() === '') throw new InputError('The prompt is empty.');
    return { problem: prompt };
  }
  const last = isChat(prompt) ? prompt.at(prompt.at(-1)?.role === 'assistant' ? -2 : -1) : undefined;
  if (last?.role === 'user' || last?.role === 'tool') return { problem: last.content, messages: prompt };
  throw new InputError(
    "prompt must be text, or a list of {role, content} that ends with a message of the role 'user', or with the start of a reply to one.",
  );
}

async function streamSamples(
  generator: TextGenerator,
  request: ReplyRequest,
  options: Parameters<typeof drawSamples>[2],
  onText: NonNullable<GenerateOptions['onText']>,
): Promise<Generation[]> {
  const streams = Array.from({ length: request.samples }, () => new TextStream(generator.tokenizer, request.promptIds));
  const sent = streams.map(() => 0);
  const catchUp = (text: string, sample: number): void => {
    if (text.length > sent[sample]) onText(text.slice(sent[sample]), sample);
    sent[sample] = Math.max(sent[sample], text.length);
  };
  const onTokens = (sample: number, ids: readonly number[]): void => {
    streams[sample].add(ids);
    catchUp(streams[sample].text, sample);
  };
  const generations = await drawSamples(generator, request, { ...options, onTokens });
  // A stream holds back a character that was cut off.
  generations.forEach(({ text }, sample) => catchUp(text, sample));
  return generations;
}

export async function generate(
  host: Host,
  options: GenerateOptions & GenerateClientOptions,
): Promise<GeneratedReply[]> {
  const { model: name, samples = 1, config: values = {}, base, signal, onText } = options;
  signal?.throwIfAborted();
  if (!Number.isInteger(samples) || samples < 1) throw new InputError('samples must be a whole number, at least 1.');
  const row = rowOf(options.prompt);
  const files = (options.images ?? []).map((image, index) =>
    'bytes' in image ? image : { name: `Image ${index + 1}`, bytes: image },
  );
  const progressOf = (phase: string) => (done: number, total: number) => {
    host.onProgress({ phase, done, total });
    options.onProgress?.({ phase, done, total });
  };

  const { trainedWith, architecture } = await describeModel(name, host.resolveModel, { base });
  const untrained = choosesTask(values) ? { source: 'config', values: {} } : options.untrained;
  const own = ownSettings(name, trainedWith, untrained);
  const layers = [...(options.layers?.(own) ?? [own]), { source: 'config', values, isWritten: true }];
  const config = resolveSamplingConfig(layers);
  const inFourBits = config.load_in_4bit;
  await checkGeneratorFitsOn(() => host.requestGpu(config.device), config.gpu_memory_gib, architecture, inFourBits);
  const opened = await openNamedModel(name, host.resolveModel, { base, onNotice: host.log });
  const model = { ...opened, base: await withTemplate(opened.base, config) };
  // The caller is the other speaker, so no environment is.
  const calling = { ...config, environment: null, ...(options.tools && { tools: PASSED_FUNCTION }) };
  const scripts = calling.tools && host.openPath ? await withFiles(calling, host.openPath) : calling;
  const request = await playingRequest(
    host,
    model,
    { config: scripts, trainedWith, passed: options },
    { row, imageCount: files.length, samples },
  );
  options.onRequest?.(request, layers[0].source);

  signal?.throwIfAborted();
  return usingGpu(host.requestGpu(config.device), async (gpu) => {
    pinVariants(gpu, config.kernel_variants);
    const budgetBytes = await budgetOn(gpu, config.gpu_memory_gib, architecture);
    const gate = (): void => signal?.throwIfAborted();
    const images = await seeOnce(gpu, model.base, files, { ...host.sightAids, budgetBytes, gate });
    const generator = await TextGenerator.create(gpu, model, {
      ...{ sequenceLength: request.sequenceLength, rollouts: samples, budgetBytes, inFourBits, signal },
      onLoadProgress: progressOf('loading weights'),
    });
    const drawing = { images, signal, onProgress: progressOf('generating') };
    const generations: Omit<Rollout, 'lossMask'>[] = await (request.opening
      ? playSamples(generator, request, drawing)
      : onText
        ? streamSamples(generator, request, drawing, onText)
        : drawSamples(generator, request, drawing));
    return generations.map(({ text, truncated, completionIds, logprobs, episode }, sample) => {
      if (episode) onText?.(text, sample);
      const { valid, answers } = request.task.describe(text, { answers: [] });
      const stated = answers.map(({ text: answer, confidence }) => ({ text: answer, confidence }));
      return {
        text,
        valid,
        answers: stated,
        truncated,
        promptIds: request.promptIds,
        completionIds,
        logprobs,
        ...(episode && { messages: turnsOf(episode) }),
      };
    });
  });
}
