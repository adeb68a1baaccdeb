/** One model's answer to a question, from opening the model to its last token. */
import { messageOf } from '../../base/errors.ts';
import { taskFor } from '../../methods/registry.ts';
import { TextStream } from '../../model/completion-text.ts';
import type { TextGenerator } from '../../model/generator.ts';
import { showing } from '../../model/vision/messages.ts';
import { drawSamples, lengthNeeded, resolveAskConfig, type Question } from '../../runs/generate.ts';
import { MissingBaseError, type OpenedModel } from '../../runs/open-model.ts';
import { prepareToMatch } from '../../tasks/matching/match.ts';
import type { Description, Task } from '../../tasks/task.ts';
import type { Activity } from '../protocol.ts';
import type { AskRequest, Sample, Side } from './protocol.ts';
import type { Inheritance } from './settings.ts';

const TENTHS = 10;

export class SideAnswer {
  model?: OpenedModel;
  activity?: Activity = { label: 'waiting' };
  private failure?: unknown;
  private posed?: { readonly asking: Task; readonly question: Question; readonly prompt: string };
  private streams: TextStream[] = [];
  private readonly finished = new Map<TextStream, { sample: Sample; description: Description }>();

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

  pose(model: OpenedModel, { config: inherited, trainedWith }: Inheritance): Question & { sequenceLength: number } {
    const { row, pictures, samples, overrides } = this.request;
    const config = resolveAskConfig([
      { source: this.name, values: inherited },
      { source: 'Playground', values: overrides },
    ]);
    const { tokenizer } = model.base;
    const asking = taskFor(config, trainedWith);
    const messages = showing(tokenizer, asking.messages(row), { images: pictures ?? row.images });
    const question = { config, samples, promptIds: tokenizer.encodeChat(messages), grammar: asking.grammar(tokenizer) };
    this.posed = { asking, question, prompt: tokenizer.chatText(messages) };
    return { ...question, sequenceLength: lengthNeeded(model, question) };
  }

  async draw(generator: TextGenerator, question: Question, onChange: () => void): Promise<void> {
    const { config, samples } = question;
    const describe = taskFor(config).describe;
    await prepareToMatch(this.request.row.answers);
    this.streams = Array.from({ length: samples }, () => new TextStream(generator.tokenizer));
    const onTokens = (sample: number, ids: readonly number[]): void => {
      const stream = this.streams[sample];
      stream.add(ids);
      if (!stream.hasStopped && stream.ids.length < config.max_completion_length) return;
      const description = describe(stream.text, this.request.row);
      this.finished.set(stream, { description, sample: this.finishedSample(stream, description) });
    };
    const onProgress = (): void => {
      this.activity = undefined;
      onChange();
    };
    await drawSamples(generator, question, { signal: this.signal, onTokens, onProgress });
  }

  view(): Side {
    const { name, activity, failure, posed } = this;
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
      settings: posed && {
        grammarNote: posed.asking.grammarNote,
        temperature: posed.question.config.temperature,
        inFourBits: posed.question.config.load_in_4bit,
        prompt: posed.prompt,
      },
      samples: this.streams.map((stream) => this.finished.get(stream)?.sample ?? this.sampleSoFar(stream)),
      topConfidences,
    };
  }

  private get isBlind(): boolean {
    const { row, pictures } = this.request;
    return !!(pictures ?? row.images)?.length && this.model !== undefined && !this.model.base.architecture.vision;
  }

  private sampleSoFar({ text }: TextStream): Sample {
    return { text, answers: this.posed?.asking.answersSoFar(text) ?? [] };
  }

  private finishedSample(stream: TextStream, { valid, answers }: Description): Sample {
    if (!valid) return { ...this.sampleSoFar(stream), verdict: stream.hasStopped ? 'invalid' : 'cut off' };
    return { text: stream.text, answers, verdict: 'valid' };
  }
}
