/** A run from its first step to its last export. The loop here waits only for the GPU, so a hidden tab keeps going. */
import { messageOf } from '../../base/errors.ts';
import type { TrainConfig } from '../../config/schema.ts';
import type { CaseText } from '../../methods/cases.ts';
import { adapterFiles, mergedFiles } from '../../model/export.ts';
import type { ScoredGroup } from '../../rl/events.ts';
import type { Recorder, Subject } from '../../run-folder/recorder.ts';
import type { RunEvent, SavedRun } from '../../run-folder/saved-run.ts';
import { exportedWithFile } from '../../run-folder/trained-with.ts';
import { weightsZip } from './downloads.ts';
import type { Keeping } from './keeping.ts';
import { Pace } from './pace.ts';
import type { ExportedZip, ExportFormat, JudgeKeys, RunInfo, RunUpdate } from './protocol.ts';

export interface PreparedRun {
  readonly info: RunInfo;
  readonly subject: Subject;
  readonly run: SavedRun;
  readonly recorder: Recorder;
  readonly keeping: Keeping;
  /** The method reads it before each request. */
  readonly keys: { current: JudgeKeys };
  readonly casesOf: (groups: readonly ScoredGroup[]) => readonly CaseText[];
}

export class Session {
  private readonly pace = new Pace();
  /** The weights as the loop left them, kept on the CPU so that the GPU can be given back. */
  private lastWeights?: ReturnType<SavedRun['weights']>;
  private fault?: string;
  private reading: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly parts: PreparedRun,
    private readonly send: (update: RunUpdate) => void,
  ) {}

  async train(): Promise<void> {
    const { run, recorder, keeping } = this.parts;
    let outcome: 'finished' | 'stopped' | 'failed' = 'failed';
    try {
      outcome = await run.train(recorder, async (event) => this.send(await this.updateOf(event)));
    } catch (failure) {
      this.fault ??= messageOf(failure);
    }
    const error = this.fault;
    if (error !== undefined) outcome = 'failed';

    this.lastWeights = this.reading.then(() => run.weights());
    const unsaved = await this.lastWeights.then(
      ({ step }) => keeping.id < 0 || (outcome === 'failed' && !recorder.hasSaved(step)),
      // They went down with the device.
      () => false,
    );
    run.dispose();
    await keeping.end(outcome, error);
    this.send({ type: 'ended', outcome, error, unsaved });
  }

  pause(): void {
    this.pace.pause();
    this.parts.run.pause();
  }

  resume(judgeKeys = this.parts.keys.current): void {
    this.parts.keys.current = judgeKeys;
    this.pace.resume();
    this.parts.run.resume();
  }

  stop(fault?: string): void {
    this.fault ??= fault;
    this.parts.run.stop();
  }

  adjust(changes: Partial<TrainConfig>): void {
    this.parts.subject.method.adjust?.(changes);
  }

  async export(format: ExportFormat, onProgress: (bytes: number) => void): Promise<ExportedZip> {
    const { subject, run, keeping } = this.parts;
    const { config, model, method } = subject;
    const reading = this.lastWeights ?? run.weights();
    this.reading = reading.catch(() => undefined);
    const { step, weights } = await reading;
    const files = [
      ...(await (format === 'adapter' ? adapterFiles : mergedFiles)(model, weights)),
      exportedWithFile({ config, step, ...method.briefing }, format),
    ];
    const { folder } = keeping;
    return weightsZip({ folder, config, step, format, files, metrics: keeping.metricsLines() }, onProgress);
  }

  private async updateOf(event: RunEvent): Promise<RunUpdate> {
    const { info, keeping, casesOf } = this.parts;
    switch (event.type) {
      case 'hold':
        this.pause();
        return event;
      case 'notice':
      case 'interlude':
        return event;
      case 'rewound':
        return { type: 'rewound', history: await keeping.history() };
      case 'warm-up':
        return { type: 'warm-up', step: event.step, metrics: { loss: event.loss, grad_norm: event.gradNorm } };
      case 'step': {
        const { step, metrics, groups, evaluation, tokensPerSecond } = event;
        const secondsLeft = this.pace.step(info.totalSteps - step);
        return { type: 'step', step, metrics, cases: casesOf(groups), evaluation, tokensPerSecond, secondsLeft };
      }
    }
  }
}
