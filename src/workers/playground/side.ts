/** One model's answer to a question, from opening the model to its last token. */
import { messageOf, MissingBaseError } from '../../base/errors.ts';
import { TextStream } from '../../model/completion-text.ts';
import type { TextGenerator } from '../../model/generator.ts';
import type { ImageFeatures } from '../../model/types.ts';
import { drawSamples, replyRequest, resolveSamplingConfig, type ReplyRequest } from '../../runs/generate.ts';
import type { OpenedModel } from '../../runs/open-model.ts';
import { prepareToMatch } from '../../tasks/matching/match.ts';
import type { Description } from '../../tasks/task.ts';
import type { Activity } from '../protocol.ts';
import type { AskRequest, ShownSample, Side } from './protocol.ts';
import type { Inheritance } from './settings.ts';

const TENTHS = 10;

export class SideAnswer {
  model?: OpenedModel;
  activity?: Activity = { label: 'waiting' };
  private failure?: unknown;
  private prepared?: ReplyRequest & { readonly prompt: string };
  private streams: TextStream[] = [];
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

  prepare(model: OpenedModel, { config: inherited, trainedWith }: Inheritance): ReplyRequest {
    const { row, pictures, samples, overrides } = this.request;
    const config = resolveSamplingConfig([
      { source: this.name, values: inherited },
      { source: 'Playground', values: overrides },
    ]);
    const imageCount = this.isBlind ? 0 : ((pictures ?? row.images)?.length ?? 0);
    const request = replyRequest(model, { config, trainedWith }, { row, imageCount, samples });
    this.prepared = { ...request, prompt: model.base.tokenizer.chatText(request.messages) };
    return request;
  }

  async draw(
    generator: TextGenerator,
    request: ReplyRequest,
    images: readonly ImageFeatures[],
    onChange: () => void,
  ): Promise<void> {
    const { config, samples, task } = request;
    await prepareToMatch(this.request.row.answers);
    this.streams = Array.from({ length: samples }, () => new TextStream(generator.tokenizer));
    const onTokens = (sample: number, ids: readonly number[]): void => {
      const stream = this.streams[sample];
      stream.add(ids);
      if (!stream.hasStopped && stream.ids.length < config.max_completion_length) return;
      const description = task.describe(stream.text, this.request.row);
      this.finished.set(stream, { description, sample: this.finishedSample(stream, description) });
    };
    const onProgress = (): void => {
      this.activity = undefined;
      onChange();
    };
    await drawSamples(generator, request, { images, signal: this.signal, onTokens, onProgress });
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
      ],
      settings: prepared && {
        grammarNote: prepared.task.grammarNote,
        temperature: prepared.config.temperature,
        inFourBits: prepared.config.load_in_4bit,
        prompt: prepared.prompt,
      },
      samples: this.streams.map((stream) => this.finished.get(stream)?.sample ?? this.sampleSoFar(stream)),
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

  private finishedSample(stream: TextStream, { valid, answers }: Description): ShownSample {
    if (!valid) return { ...this.sampleSoFar(stream), verdict: stream.hasStopped ? 'invalid' : 'cut off' };
    return { text: stream.text, answers, verdict: 'valid' };
  }
}
