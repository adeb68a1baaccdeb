/** A run on a table as the studio keeps it: the same logs, checkpoints and controls as a language model's. */
import { textFile, type OutputFile } from '../../../base/bytes.ts';
import { InputError, UnavailableError } from '../../../base/errors.ts';
import { departures } from '../../../config/departures.ts';
import { isConfigKey, type TrainConfig } from '../../../config/keys.ts';
import { configToYaml } from '../../../runs/config/yaml.ts';
import type { ModelFiles } from '../../../model/types.ts';
import type { TrainingEvent } from '../../../rl/events.ts';
import { Gate, Stopped } from '../../../rl/gate.ts';
import { CONFIG_FILE } from '../../../runs/folder/logs.ts';
import type { Recorder, Saveable } from '../../../runs/recorder.ts';
import type { StartingPoint } from '../../../runs/resume.ts';
import type { RunFacts } from '../../../runs/folder/run-file.ts';
import { trainedWithFile } from '../../../runs/folder/trained-with.ts';
import { ConfigError } from '../errors.ts';
import { cellsOf, placeOf } from '../tables/cells.ts';
import { TableRun } from '../tables/run.ts';
import type { TableEvaluation, TableRunEvent } from '../types.ts';
import type { StudioInputs } from './inputs.ts';
import type { ComparisonFile, TableDetail } from './types.ts';

const MOST_EXAMPLES = 8;
const COMPARISON_VERSION = 1;

/** Lets a message or a signal in. A timer would be throttled in a hidden tab. */
function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(undefined);
  });
}

/** The library names its settings without the prefix that their keys have. What is in quotes is the user's. */
function withKeyNames(message: string): string {
  return message.replace(/"[^"]*"|\S*[./\\]\S+|\b(?:[a-z]+(?:_[a-z]+)+|objective)\b/g, (name) => {
    if (name === 'max_updates') return 'max_steps';
    return isConfigKey(`vrl_${name}`) ? `vrl_${name}` : name;
  });
}

export class SavedTableRun implements Saveable {
  private readonly gate = new Gate();

  private constructor(
    private readonly config: TrainConfig,
    private readonly inputs: StudioInputs,
    private readonly run: TableRun,
    /** Undefined for a new run. */
    readonly start: StartingPoint | undefined,
    private readonly onActivity: (label: string, fraction: number) => void,
  ) {}

  /** Checks and encodes the tables, and writes nothing. */
  static async open(
    config: TrainConfig,
    inputs: StudioInputs,
    checkpoint: ModelFiles | undefined,
    onActivity: (label: string, fraction: number) => void,
  ): Promise<SavedTableRun> {
    const run = await TableRun.open(inputs, checkpoint).catch((error: unknown) => {
      throw error instanceof ConfigError ? new ConfigError(withKeyNames(error.message)) : error;
    });
    if (run.step > run.totalSteps)
      throw new InputError(`max_steps: the run is at step ${run.step}, past ${run.totalSteps}.`);
    const start = checkpoint && { step: Math.max(0, run.step), warmUpDone: run.pretrainingEpoch };
    return new SavedTableRun(config, inputs, run, start, onActivity);
  }

  get step(): number {
    return Math.max(0, this.run.step);
  }

  get totalSteps(): number {
    return this.run.totalSteps;
  }

  get stepsPerEpoch(): number {
    return Math.ceil(this.run.trainRows / this.config.vrl_update_every);
  }

  get isWarmingUp(): boolean {
    return this.run.step < 0;
  }

  get facts(): Pick<RunFacts, 'data_sha256' | 'total_steps' | 'train_rows' | 'held_out_rows'> {
    const { dataDigest, totalSteps, trainRows, heldOut } = this.run;
    return {
      data_sha256: dataDigest,
      total_steps: totalSteps,
      train_rows: trainRows,
      held_out_rows: heldOut.rows.length,
    };
  }

  async checkpointFiles(): Promise<OutputFile[]> {
    const { config, step } = this;
    return [
      ...(await this.run.checkpoint()),
      trainedWithFile({ config, step }),
      textFile(CONFIG_FILE, configToYaml(config)),
    ];
  }

  async finalFiles(): Promise<OutputFile[]> {
    return [...(await this.run.model()).save(), trainedWithFile({ config: this.config, step: this.step })];
  }

  /** The model as it stands between two updates. */
  async weights(): Promise<{ step: number; files: OutputFile[] }> {
    await this.gate.idle();
    return { step: this.step, files: await this.finalFiles() };
  }

  /** `recorder` has begun. An event is in the logs by the time that `onEvent` hears of it. */
  async train(
    recorder: Recorder,
    onEvent: (event: TrainingEvent) => void | Promise<void>,
  ): Promise<'finished' | 'stopped'> {
    const events = this.events();
    let logged = this.step;
    try {
      for (;;) {
        await nextTask();
        const next = await this.gate.work(() => events.next());
        if (next.done) break;
        await recorder.log(next.value);
        logged = this.step;
        await onEvent(next.value);
        await recorder.saveIfDue(next.value, this);
      }
    } catch (error) {
      // A supervisor that is away fails an update before it changes anything.
      if (error instanceof UnavailableError && logged === this.step) await recorder.stop(this);
      if (!(error instanceof Stopped)) throw error;
      await recorder.stop(this);
      return 'stopped';
    }
    await recorder.finish(this);
    return 'finished';
  }

  pause(): void {
    this.gate.pause();
  }

  resume(): void {
    this.gate.resume();
  }

  stop(): void {
    this.gate.stop();
  }

  dispose(): void {
    this.run.dispose();
  }

  private async *events(): AsyncGenerator<TrainingEvent> {
    const { config, inputs, run } = this;
    const notices = [...departures(config).map(({ text }) => text), ...inputs.notices, ...run.notices];
    for (const text of notices) yield { type: 'notice', text };
    for await (const event of run.events()) yield await this.translated(event);
    if (config.vrl_compare) {
      const onProgress = async (share: number): Promise<void> => {
        this.onActivity('comparing with fixed sets of slots', share);
        await nextTask();
        await this.gate.pass();
      };
      const comparison: ComparisonFile = { version: COMPARISON_VERSION, ...(await run.compare({ onProgress })) };
      yield { type: 'interlude', step: this.step, files: { 'comparison.json': comparison } };
    }
    for (const [name, { requests, promptTokens, completionTokens }] of inputs.supervisor?.tokenUsage ?? []) {
      const unread = `${inputs.supervisor?.unreadableReplies} of its replies could not be read`;
      const spent = `${requests} requests and ${promptTokens + completionTokens} tokens`;
      yield { type: 'notice', text: `The supervisor ${name} took ${spent}, and ${unread}.` };
    }
  }

  private async translated(event: TableRunEvent): Promise<TrainingEvent> {
    if (event.type === 'pretraining') {
      this.onActivity('pretraining the classifier', event.epoch / event.epochs);
      return { type: 'warm-up', step: event.epoch, loss: event.loss, gradNorm: NaN };
    }
    this.onActivity(
      `updating, on TensorFlow.js's ${this.run.backend} backend`,
      event.step / Math.max(1, this.totalSteps),
    );
    const evaluation = event.evaluation && (await this.detailOf(event.evaluation));
    return { ...event, evaluation, groups: [], tokensPerSecond: NaN };
  }

  private async detailOf({ counts, bins, flow, slotUse }: TableEvaluation): Promise<TableDetail> {
    const [model, table] = [await this.run.model(), this.run.heldOut];
    const { summary } = model;
    const labels = cellsOf(table, summary.label.column);
    const examples = [];
    for (const { example: row } of flow.paths.slice(0, MOST_EXAMPLES)) {
      examples.push({ ...(await model.stepThrough(table, row)), place: placeOf(table, row), label: labels[row] });
    }
    return { counts, bins, flow, slotUse, summary, examples };
  }
}
