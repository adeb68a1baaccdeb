/** A run from its first step to its last export. The loop here waits only for the GPU, so a hidden tab keeps going. */
import type { OutputFile } from '../../base/bytes.ts';
import { messageOf } from '../../base/errors.ts';
import type { TrainConfig } from '../../config/keys.ts';
import type { CaseText } from '../../runs/folder/shown.ts';
import type { ScoredGroup } from '../../rl/events.ts';
import type { Recorder } from '../../runs/recorder.ts';
import type { RunEvent, SavedRun } from '../../runs/run.ts';
import { weightsZip } from './downloads.ts';
import type { Keeping } from './keeping.ts';
import { Pace } from './pace.ts';
import type { ExportedZip, ExportFormat, JudgeKeys, RunInfo, RunUpdate, Steered } from './protocol.ts';

/** The weights of one step, on the CPU. */
interface Captured {
  readonly step: number;
  filesAs(format: ExportFormat): Promise<readonly OutputFile[]>;
}

export interface PreparedRun {
  readonly info: RunInfo;
  readonly run: Pick<SavedRun, 'train' | 'pause' | 'resume' | 'stop' | 'dispose'>;
  readonly capture: () => Promise<Captured>;
  readonly adjust?: (changes: Partial<TrainConfig>) => void;
  readonly steered?: () => Steered;
  readonly recorder: Recorder;
  readonly keeping: Keeping;
  /** The method reads it before each request. */
  readonly keys: { current: JudgeKeys };
  readonly casesOf: (groups: readonly ScoredGroup[]) => readonly CaseText[];
}

export class Session {
  private readonly pace = new Pace();
  /** The weights as the loop left them, kept on the CPU so that the GPU can be given back. */
  private lastWeights?: Promise<Captured>;
  private fault?: string;
  private reading: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly parts: PreparedRun,
    private readonly send: (update: RunUpdate) => void,
  ) {}

  async train(): Promise<void> {
    const { run, recorder, keeping, capture } = this.parts;
    let outcome: 'finished' | 'stopped' | 'failed' = 'failed';
    try {
      outcome = await run.train(recorder, async (event) => this.send(await this.updateOf(event)));
    } catch (failure) {
      this.fault ??= messageOf(failure);
    }
    const error = this.fault;
    if (error !== undefined) outcome = 'failed';

    this.lastWeights = this.reading.then(capture);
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

  get steered(): Steered {
    return this.parts.steered?.() ?? { info: this.parts.info };
  }

  adjust(changes: Partial<TrainConfig>): Steered {
    this.parts.adjust?.(changes);
    return this.steered;
  }

  async export(format: ExportFormat, onProgress: (bytes: number) => void): Promise<ExportedZip> {
    const { capture, keeping } = this.parts;
    const { config } = this.steered.info;
    const reading = this.lastWeights ?? capture();
    this.reading = reading.catch(() => undefined);
    const captured = await reading;
    const [{ step }, files] = [captured, await captured.filesAs(format)];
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
