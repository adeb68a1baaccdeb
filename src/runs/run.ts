/** Pausing, stopping, saving and outliving a lost GPU device, around any kind of run. */
import { textFile, type OutputFile } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { GpuError, NoAdapterError, type DeviceChoice, type Gpu } from '../gpu/device.ts';
import { departures, methodOf, type TrainConfig } from '../methods/registry.ts';
import type { TrainingInputs } from '../methods/training.ts';
import type { ScoredGroup, TrainingEvent } from '../rl/events.ts';
import { Gate } from '../rl/gate.ts';
import { configToYaml } from './config/yaml.ts';
import { checkpointName } from './folder/checkpoint.ts';
import { CONFIG_FILE } from './folder/logs.ts';
import { unrankedNotice } from './folder/retention.ts';
import type { RunFacts } from './folder/run-file.ts';
import { firstFew, type ShownGroup } from './folder/shown.ts';
import { trainedWithFile } from './folder/trained-with.ts';
import type { Host, RunStore } from './host.ts';
import type { LanguageModelTraining, Passed } from './language-model.ts';
import { openNamedModel } from './open-model.ts';
import { Recorder, SaveError, type Saveable } from './recorder.ts';
import { withFreeChanges } from './resume.ts';

/** `rewound`: the logs have been cut back to a checkpoint, and the steps after it will come again. */
export type RunEvent = TrainingEvent | { readonly type: 'rewound' };

export interface RunRequest extends Passed {
  readonly store: RunStore;
  readonly config: TrainConfig;
  /** The same, with its paths as they can be opened from here. */
  readonly paths: TrainConfig;
  /** The checkpoint to go on from. */
  readonly from?: number;
}

/** A run on one device. */
interface Loaded {
  readonly training: LanguageModelTraining;
  readonly gate: Gate;
  /** Once it has been asked for. */
  readonly device: { gpu?: Gpu };
}

/** With no new checkpoint between them. */
const MOST_RECOVERIES = 3;
/** A failed call can come before the news of the loss, and a driver that has been reset takes a while to return. */
const PATIENCE_MILLISECONDS = 1000;
const ADAPTER_TRIES = 10;

function wait(): Promise<undefined> {
  return new Promise((resolve) => setTimeout(() => resolve(undefined), PATIENCE_MILLISECONDS));
}

/** A card is waited for, and not traded for the CPU, on which the run might take a hundred times as long. */
async function nextGpu(host: Host, choice: DeviceChoice, wasCard: boolean): Promise<Gpu> {
  for (let tries = 0; tries < ADAPTER_TRIES; tries++) {
    const gpu = await host.requestGpu(choice).catch((error: unknown) => {
      if (!(error instanceof NoAdapterError)) throw error;
    });
    if (gpu && !(wasCard && gpu.adapter.software)) return gpu;
    gpu?.destroy();
    await wait();
  }
  throw new GpuError('The GPU device was lost, and no adapter has come back.');
}

async function load(
  host: Host,
  { store, config, from, ...rest }: RunRequest,
  earlier: RunFacts | undefined,
): Promise<Loaded> {
  const [gate, device]: [Gate, Loaded['device']] = [new Gate(), {}];
  const inputs: Host & TrainingInputs = {
    ...host,
    gate,
    checkpoint: from === undefined ? undefined : await store.openCheckpoint(from),
    requestGpu: async () => (device.gpu ??= await host.requestGpu(config.device)),
    openModel: (name, options) =>
      openNamedModel(name, host.resolveModel, { ...options, stored: from !== undefined, onNotice: host.log }),
  };
  try {
    const { kind } = methodOf(config);
    const training = kind
      ? await kind.open(rest.paths, inputs)
      : await (
          await import('./language-model.ts')
        ).openLanguageModel(config, inputs, { ...rest, earlier: inputs.checkpoint && earlier });
    if (training.step <= training.totalSteps) return { training, gate, device };
    throw new InputError(`max_steps: the run is at step ${training.step}, past ${training.totalSteps}.`);
  } catch (error) {
    device.gpu?.destroy();
    throw error;
  }
}

export class Run implements Saveable {
  readonly recorder: Recorder;
  fault?: string;
  private paused = false;
  private stopped = false;
  private holds = 0;
  private reading: Promise<unknown> = Promise.resolve();
  /** The page and the store are given the same groups, which are marked once. */
  private readonly marked = new WeakMap<readonly ScoredGroup[], ShownGroup[]>();

  private constructor(
    private readonly host: Host,
    private readonly request: RunRequest,
    private loaded: Loaded,
    notices: readonly string[],
  ) {
    const { store } = request;
    const earlier = store.saved?.facts;
    this.recorder = new Recorder(store, this.config, {
      working_directory: store.workingDirectory,
      ...earlier,
      error: undefined,
      ...loaded.training.facts,
      total_steps: this.training.totalSteps,
      notices: [...new Set([...(earlier?.notices ?? []), ...notices])],
    });
  }

  /** Checks and loads everything, and writes nothing. `notices` are to be kept with the run. */
  static async open(host: Host, request: RunRequest, notices: readonly string[]): Promise<Run> {
    return new Run(host, request, await load(host, request, request.store.saved?.facts), notices);
  }

  /** After a lost device, it is another. */
  get training(): LanguageModelTraining {
    return this.loaded.training;
  }

  get gpuBytes(): number | undefined {
    return this.loaded.device.gpu?.allocatedBytes;
  }

  /** With what the user has moved. */
  get config(): TrainConfig {
    return withFreeChanges(this.request.config, this.training.settings?.());
  }

  shown(groups: readonly ScoredGroup[]): ShownGroup[] {
    const { show } = this.training;
    if (!this.marked.has(groups)) this.marked.set(groups, show ? firstFew(groups, show) : []);
    return this.marked.get(groups)!;
  }

  async checkpointFiles(): Promise<OutputFile[]> {
    const files = await this.training.checkpointFiles();
    return [...files, await this.aboutTraining(), textFile(CONFIG_FILE, configToYaml(this.config))];
  }

  async finalFiles(): Promise<OutputFile[]> {
    return [...(await this.training.modelFiles()), await this.aboutTraining()];
  }

  /** The model at any moment. It holds the run for as long as the reading takes, so that all of it is from one step. */
  capture(): Promise<{ step: number; files: OutputFile[] }> {
    this.holds++;
    this.steer();
    const captured = this.loaded.gate
      .idle()
      .then(async () => ({ step: this.training.step, files: await this.finalFiles() }))
      .finally(() => {
        this.holds--;
        this.steer();
      });
    this.reading = Promise.allSettled([this.reading, captured]);
    return captured;
  }

  /** Takes the store back to where the run starts. `edits` are the user's changes to the method's files. */
  async begin(edits?: Partial<TrainConfig>): Promise<void> {
    if (edits) this.training.adjust?.(edits);
    await this.recorder.begin(this, this.training.start);
  }

  /** Moves what the method lets be moved, and saves that at once: a paused run may never take another step. */
  adjust(changes: Partial<TrainConfig>): void {
    this.training.adjust?.(changes);
    // A store or a device that has failed fails the run at its next use.
    this.loaded.gate.send(() => this.recorder.amend(this, this.config).catch(() => undefined));
  }

  /** An event is in the logs by the time that `onEvent` hears of it. */
  async train(onEvent: (event: RunEvent) => void | Promise<void>): Promise<'finished' | 'stopped'> {
    const report = async (event: TrainingEvent): Promise<void> => {
      await this.recorder.log(event, this);
      await onEvent(event);
    };
    for (const { text } of departures(this.config)) await report({ type: 'notice', text });
    let loss: { readonly cause: string; readonly step: number | undefined; readonly count: number } | undefined;
    for (;;) {
      try {
        if (loss) {
          await this.recover(loss.step);
          await onEvent({ type: 'rewound' });
          const from = loss.step === undefined ? 'started again' : `went on from ${checkpointName(loss.step)}`;
          await report({ type: 'notice', text: `The GPU device was lost${loss.cause}. The run ${from}.` });
        }
        return await this.trainOnDevice(report);
      } catch (error) {
        const lost = error instanceof GpuError && (await Promise.race([this.loaded.device.gpu?.lost, wait()]));
        if (!lost) throw error;
        const step = (await this.recorder.store.checkpoints()).at(-1)?.step;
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

  /** With a `fault`, the run is recorded as failed. */
  stop(fault?: string): void {
    this.fault ??= fault;
    this.stopped = true;
    this.steer();
  }

  /** Gives the GPU back, once any capture has ended. */
  async dispose(): Promise<void> {
    await this.reading;
    this.training.dispose();
    this.loaded.device.gpu?.destroy();
  }

  private steer(): void {
    const { gate } = this.loaded;
    if (this.stopped) gate.stop();
    else if (this.paused || this.holds > 0) gate.pause();
    else gate.resume();
  }

  private async aboutTraining(): Promise<OutputFile> {
    return trainedWithFile({ config: this.config, step: this.training.step, ...(await this.training.trainedWith?.()) });
  }

  private async trainOnDevice(report: (event: TrainingEvent) => Promise<void>): Promise<'finished' | 'stopped'> {
    const { recorder } = this;
    const { training, gate, device } = this.loaded;
    // A paused run is not waiting for the GPU, and would not notice.
    void device.gpu?.lost.then(() => gate.stop());
    try {
      for await (const event of gate.drive(training.events())) {
        await report(event);
        const unranked = event.type === 'step' && unrankedNotice(this.config, event);
        if (unranked) await report({ type: 'notice', text: unranked });
        await recorder.saveIfDue(event, this);
      }
    } catch (error) {
      // Such as a reward that throws. The weights are those of the last whole step.
      if (error instanceof InputError && !(error instanceof SaveError)) await recorder.stop(this);
      throw error;
    }
    await device.gpu?.finish();
    await (training.isComplete ? recorder.finish(this) : recorder.stop(this));
    return training.isComplete ? 'finished' : 'stopped';
  }

  private async recover(from: number | undefined): Promise<void> {
    const wasCard = this.loaded.device.gpu?.adapter.software === false;
    const host = { ...this.host, requestGpu: () => nextGpu(this.host, this.config.device, wasCard) };
    this.loaded = await load(host, { ...this.request, config: this.config, from }, this.recorder.facts);
    // With no checkpoint, the base and its date have been looked up afresh.
    this.recorder.facts = { ...this.recorder.facts, ...this.training.facts };
    this.steer();
    await this.begin();
  }
}
