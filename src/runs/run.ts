/** A run that saves itself as it trains, and that outlives its GPU device. */
import type { OutputFile } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import type { TrainConfig } from '../config/keys.ts';
import { GpuError, NoAdapterError, type Gpu } from '../gpu/device.ts';
import type { TrainedWeights } from '../model/types.ts';
import type { Snapshot, TrainingEvent } from '../rl/events.ts';
import type { TrainingOptions } from '../rl/set-up.ts';
import { Training } from '../rl/training.ts';
import {
  checkpointFiles,
  checkpointName,
  finalFiles,
  readCheckpoint,
  type PromptAndData,
} from './folder/checkpoint.ts';
import { dataRecord } from './folder/data-digest.ts';
import type { StepEvent } from './folder/logs.ts';
import { bestMetric, namedMetric } from './folder/retention.ts';
import { SaveError, type Recorder, type Saveable } from './recorder.ts';
import { startingPointOf, withFreeChanges } from './resume.ts';

/** `rewound`: the logs have been cut back to a checkpoint, and the steps after it will come again. */
export type RunEvent = TrainingEvent | { readonly type: 'rewound' };

export interface RunOptions extends Omit<TrainingOptions, 'gpu' | 'resumeFrom'> {
  readonly requestGpu: () => Promise<Gpu>;
}

/** With no new checkpoint between them. */
const MOST_RECOVERIES = 3;
/** A failed call can come before the news of the loss, and a driver that has been reset takes a while to return. */
const PATIENCE_MILLISECONDS = 1000;
const ADAPTER_TRIES = 10;

function wait(): Promise<undefined> {
  return new Promise((resolve) => setTimeout(() => resolve(undefined), PATIENCE_MILLISECONDS));
}

async function nextGpu(request: () => Promise<Gpu>): Promise<Gpu> {
  for (let tries = 1; ; tries++) {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof NoAdapterError)) throw error;
      if (tries === ADAPTER_TRIES) throw new GpuError('The GPU device was lost, and no adapter has come back.');
      await wait();
    }
  }
}

export class SavedRun implements Saveable {
  private paused = false;
  private stopped = false;
  private holds = 0;

  private constructor(
    private readonly options: RunOptions,
    public gpu: Gpu,
    public training: Training,
  ) {}

  /** Checks and loads everything, and writes nothing. */
  static async create(options: RunOptions, resumeFrom?: Snapshot): Promise<SavedRun> {
    const gpu = await options.requestGpu();
    try {
      const training = await Training.create({ ...options, gpu, resumeFrom });
      if (training.step > training.totalSteps) {
        throw new InputError(`max_steps: the run is at step ${training.step}, past ${training.totalSteps}.`);
      }
      return new SavedRun(options, gpu, training);
    } catch (error) {
      gpu.destroy();
      throw error;
    }
  }

  get step(): number {
    return this.training.step;
  }

  get totalSteps(): number {
    return this.training.totalSteps;
  }

  get stepsPerEpoch(): number {
    return this.training.stepsPerEpoch;
  }

  get isWarmingUp(): boolean {
    return this.training.isWarmingUp;
  }

  /** With what the user has moved during the run. */
  get config(): TrainConfig {
    const { config, method } = this.options;
    return withFreeChanges(config, method.settings?.());
  }

  async checkpointFiles(): Promise<OutputFile[]> {
    return checkpointFiles(this.options.model, this.config, await this.training.snapshot(), await this.promptAndData());
  }

  async finalFiles(): Promise<OutputFile[]> {
    return finalFiles(this.options.model, this.config, await this.weights(), await this.promptAndData());
  }

  async promptAndData(): Promise<PromptAndData> {
    const { method, data } = this.options;
    return { ...method.briefing, data: await dataRecord(data) };
  }

  /** Moves what the method lets be moved, and saves that at once: a paused run may never take another step. */
  adjust(changes: Partial<TrainConfig>, recorder: Recorder): void {
    this.options.method.adjust?.(changes);
    // A store or a device that has failed fails the run at its next use.
    this.training.whenStill(() => recorder.amend(this, this.config).catch(() => undefined));
  }

  /** `recorder` has begun. An event is in the logs by the time that `onEvent` hears of it. */
  async train(recorder: Recorder, onEvent: (event: RunEvent) => void | Promise<void>): Promise<'finished' | 'stopped'> {
    const report = async (event: TrainingEvent): Promise<void> => {
      await recorder.log(event);
      await onEvent(event);
    };
    let loss: { readonly cause: string; readonly step: number | undefined; readonly count: number } | undefined;
    for (;;) {
      try {
        if (loss) {
          await this.recover(recorder, loss.step);
          await onEvent({ type: 'rewound' });
          const from = loss.step === undefined ? 'started again' : `went on from ${checkpointName(loss.step)}`;
          await report({ type: 'notice', text: `The GPU device was lost${loss.cause}. The run ${from}.` });
        }
        return await this.trainOnDevice(recorder, report);
      } catch (error) {
        const lost = error instanceof GpuError && (await Promise.race([this.gpu.device.lost, wait()]));
        if (!lost) throw error;
        const step = (await recorder.store.checkpoints()).at(-1)?.step;
        const cause = lost.message ? ` (${lost.message.trim().replace(/\.$/, '')})` : '';
        loss = { cause, step, count: loss && loss.step === step ? loss.count + 1 : 1 };
        if (loss.count > MOST_RECOVERIES) {
          throw new GpuError(
            `The GPU device was lost ${loss.count} times in a row${cause}. ` +
              'Close other programs that use it, or lower gpu_memory_gib, and then resume.',
          );
        }
      }
    }
  }

  pause(): void {
    this.paused = true;
    this.steer();
  }

  resume(): void {
    this.paused = false;
    this.steer();
  }

  stop(): void {
    this.stopped = true;
    this.steer();
  }

  /** Holds the loop for as long as the reading takes, so that all of the weights are from one step. */
  async weights(): Promise<{ step: number; weights: TrainedWeights }> {
    const { training } = this;
    this.holds++;
    this.steer();
    try {
      return { weights: await training.trainedWeights(), step: training.step };
    } finally {
      this.holds--;
      this.steer();
    }
  }

  dispose(): void {
    this.training.dispose();
    this.gpu.destroy();
  }

  private steer(): void {
    if (this.stopped) this.training.stop();
    else if (this.paused || this.holds > 0) this.training.pause();
    else this.training.resume();
  }

  private async trainOnDevice(
    recorder: Recorder,
    report: (event: TrainingEvent) => Promise<void>,
  ): Promise<'finished' | 'stopped'> {
    const { training, gpu } = this;
    // A paused loop is not waiting for the GPU, and would not notice.
    void gpu.device.lost.then(() => training.stop());
    try {
      for await (const event of training.run()) {
        await report(event);
        const unranked = event.type === 'step' && this.unrankedNotice(event);
        if (unranked) await report({ type: 'notice', text: unranked });
        await recorder.saveIfDue(event, this);
      }
    } catch (error) {
      // Such as a reward that throws. The weights are those of the last whole step.
      if (error instanceof InputError && !(error instanceof SaveError)) await recorder.stop(this);
      throw error;
    }
    await gpu.finish();
    await (training.isComplete ? recorder.finish(this) : recorder.stop(this));
    return training.isComplete ? 'finished' : 'stopped';
  }

  private unrankedNotice({ step, metrics, evaluation }: StepEvent): string | undefined {
    const { config } = this.options;
    const name = namedMetric(config);
    if (step > 0 || evaluation === undefined || name in metrics) return undefined;
    const outcome =
      bestMetric(config) in metrics
        ? `the best checkpoint is the one with the highest ${bestMetric(config)}`
        : `no checkpoint is kept as the best. There are ${Object.keys(metrics).join(', ')}`;
    return `metric_for_best_model: there is no ${name}, so ${outcome}.`;
  }

  private async recover(recorder: Recorder, step: number | undefined): Promise<void> {
    const { options } = this;
    this.gpu = await nextGpu(options.requestGpu);
    const resumeFrom =
      step === undefined ? undefined : await readCheckpoint(await recorder.store.openCheckpoint(step), options.model);
    this.training = await Training.create({ ...options, gpu: this.gpu, resumeFrom });
    this.steer();
    await recorder.begin(this, startingPointOf(resumeFrom));
  }
}
