/** One model's answer to a question, from opening the model to its last token. */
import { messageOf, MissingBaseError } from '../../base/errors.ts';
import { rewardsNeedAnswers } from '../../methods/registry.ts';
import { TextStream } from '../../model/completion-text.ts';
import { stoppingAt } from '../../model/engine/draft.ts';
import type { Generation, TextGenerator } from '../../model/generator.ts';
import type { ImageFeatures } from '../../model/types.ts';
import type { Payment } from '../../rewards/score.ts';
import { drawSamples, playingRequest, resolveSamplingConfig, type ReplyRequest } from '../../runs/generate.ts';
import type { Host } from '../../runs/host.ts';
import type { OpenedModel } from '../../runs/open-model.ts';
import { prefillOf } from '../../tasks/chat.ts';
import { extractAnswer } from '../../tasks/extract.ts';
import { prepareToMatch } from '../../tasks/matching/match.ts';
import { hasTags, type Description } from '../../tasks/task.ts';
import type { Activity } from '../protocol.ts';
import { showEpisodes } from './episodes.ts';
import type { LoadedModels } from './loaded-models.ts';
import type { AskRequest, ShownSample, Side } from './protocol.ts';
import { payReplies } from './rewards.ts';
import type { Inheritance } from './settings.ts';

const TENTHS = 10;

export class SideAnswer {
  model?: OpenedModel;
  activity?: Activity = { label: 'waiting' };
  private failure?: unknown;
  private prepared?: ReplyRequest & { readonly prompt: string };
  private episodes?: readonly ShownSample[];
  private streams: TextStream[] = [];
  private generations: readonly Generation[] = [];
  private paid: { payments: readonly Payment[]; notes: readonly string[] } = { payments: [], notes: [] };
  private readonly finished = new Map<TextStream, { sample: ShownSample; description: Description }>();

  constructor(
    readonly name: string,
    private readonly request: AskRequest,
    private readonly signal: AbortSignal,
  ) {}

  /** Of the finished samples. */
  get descriptions(): Description[] {
    return [...this.finished.values()].map(({ description }) => description);
  }

  /** Does nothing once this side has failed or been stopped. */
  async attempt<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    try {
      if (this.failure === undefined && !this.signal.aborted) return await work();
    } catch (error) {
      if (!this.signal.aborted) this.failure = error;
    }
    this.activity = undefined;
    return undefined;
  }

  /** From here on, `model` has the chat template of the settings that it is asked with. */
  async prepare(
    opened: OpenedModel,
    { config: inherited, trainedWith }: Inheritance,
    models: LoadedModels,
    host: Host,
  ): Promise<ReplyRequest> {
    const { row, pictures, samples, overrides } = this.request;
    const config = resolveSamplingConfig([
      { source: this.name, values: inherited },
      { source: 'Playground', values: overrides },
    ]);
    const model = (this.model = await models.withTemplate(opened, config));
    const imageCount = this.isBlind ? 0 : ((pictures ?? row.images)?.length ?? 0);
    const request = await playingRequest(host, model, { config, trainedWith }, { row, imageCount, samples });
    this.prepared = { ...request, prompt: model.base.tokenizer.chatText(request.messages) };
    return request;
  }

  async draw(
    generator: TextGenerator,
    request: ReplyRequest,
    images: readonly ImageFeatures[],
    onChange: () => void,
  ): Promise<void> {
    const { config, samples } = request;
    const hasEnded = stoppingAt(generator.tokenizer, config.stop);
    await prepareToMatch(this.request.row.answers);
    if (request.opening) {
      this.generations = await showEpisodes(
        generator,
        request,
        this.request.row,
        { images, signal: this.signal },
        (episodes) => {
          [this.episodes, this.activity] = [episodes, undefined];
          onChange();
        },
      );
      return;
    }
    this.streams = Array.from({ length: samples }, () => new TextStream(generator.tokenizer, request.promptIds));
    const onTokens = (sample: number, ids: readonly number[]): void => {
      const stream = this.streams[sample];
      stream.add(ids);
      const isWhole = stream.hasStopped || (hasEnded?.(stream.ids) ?? false);
      if (!isWhole && stream.ids.length < config.max_completion_length) return;
      const description = this.describe(request, stream.text);
      this.finished.set(stream, { description, sample: this.finishedSample(request, stream, description, isWhole) });
    };
    const onProgress = (): void => {
      this.activity = undefined;
      onChange();
    };
    this.generations = await drawSamples(generator, request, { images, signal: this.signal, onTokens, onProgress });
  }

  /** Answers between tags are marked, and other replies are scored. */
  async pay(host: Host): Promise<void> {
    const { prepared, model, generations } = this;
    if (!prepared || !model || hasTags(prepared.task)) return;
    this.paid = await payReplies(
      host,
      this.request,
      { ...prepared, opening: prepared.opening?.messages, tokenizer: model.base.tokenizer, generations },
      this.signal,
    );
  }

  view(): Side {
    const { name, activity, failure, prepared } = this;
    const topConfidences = new Array<number>(TENTHS + 1).fill(0);
    for (const { answers } of this.descriptions) {
      const stated = answers.flatMap(({ confidence }) => confidence ?? []);
      if (stated.length > 0) topConfidences[Math.round(Math.max(...stated) * TENTHS)]++;
    }
    return {
      model: name,
      activity,
      error: failure === undefined ? undefined : messageOf(failure),
      lacksBase: failure instanceof MissingBaseError,
      notices: [
        ...(this.model?.notices ?? []),
        ...(this.isBlind ? ['This model reads text only, so it does not see the image.'] : []),
        ...this.paid.notes,
      ],
      settings: prepared && {
        grammarNote: hasTags(prepared.task) ? prepared.task.grammarNote : undefined,
        temperature: prepared.config.temperature,
        inFourBits: prepared.config.load_in_4bit,
        prompt: prepared.prompt,
      },
      samples:
        this.episodes?.map((sample, index) => ({ ...sample, ...this.paid.payments.at(index) })) ??
        this.streams.map((stream, index) => ({
          ...(this.finished.get(stream)?.sample ?? this.sampleSoFar(stream)),
          // A stream holds back a character that was cut off.
          text: this.generations.at(index)?.text ?? stream.text,
          ...this.paid.payments.at(index),
        })),
      topConfidences,
    };
  }

  private get isBlind(): boolean {
    const { row, pictures } = this.request;
    return !!(pictures ?? row.images)?.length && this.model !== undefined && !this.model.base.architecture.vision;
  }

  private sampleSoFar({ text }: TextStream): ShownSample {
    return { text, answers: this.prepared?.task.answersSoFar(text) ?? [] };
  }

  /** The plain task looks for an answer only in a row that has right ones. A model that was paid for answers gives one anyway. */
  private describe({ config, task }: ReplyRequest, text: string): Description {
    const { row } = this.request;
    if (hasTags(task) || row.answers.length > 0 || !rewardsNeedAnswers(config)) return task.describe(text, row);
    const answer = extractAnswer(text, config.answer_extractor, prefillOf(row));
    return answer === undefined
      ? { valid: false, answers: [] }
      : { valid: true, answers: [{ text: answer, correct: false }] };
  }

  private finishedSample(
    { task }: ReplyRequest,
    stream: TextStream,
    { valid, answers }: Description,
    isWhole: boolean,
  ): ShownSample {
    if (!valid) return { ...this.sampleSoFar(stream), verdict: isWhole ? 'invalid' : 'cut off' };
    return { text: stream.text, answers, verdict: isWhole || hasTags(task) ? 'valid' : 'cut off' };
  }
}
