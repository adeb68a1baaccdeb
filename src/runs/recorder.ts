/** What a run saves, and when. */
import type { OutputFile } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import type { TrainConfig } from '../methods/registry.ts';
import type { Training } from '../methods/training.ts';
import type { ScoredGroup, StepEvent, TrainingEvent } from '../rl/events.ts';
import type { StartingPoint } from '../rl/state.ts';
import { checkpointName, isCheckpointDue } from './folder/checkpoint.ts';
import { entriesOf, logEntry, SAMPLES_FILE, type LogEntry } from './folder/logs.ts';
import {
  accuracyOf,
  bestMetric,
  championsOf,
  retentionFile,
  surplusOf,
  type SavedCheckpoint,
} from './folder/retention.ts';
import type { RunFacts } from './folder/run-file.ts';
import { isSampled } from './folder/shown.ts';
import type { RunStore } from './host.ts';
import { logEndsAt } from './resume.ts';

/** The run cannot go on, but its weights are sound. */
export class SaveError extends InputError {
  override name = 'SaveError';
}

/** A run, between two of its events. */
export interface Saveable {
  readonly training: Pick<Training, 'step' | 'totalSteps' | 'stepsPerEpoch' | 'isWarmingUp'>;
  /** Some of a step's groups, for `samples.jsonl`. */
  shown(groups: readonly ScoredGroup[]): readonly unknown[];
  checkpointFiles(): Promise<OutputFile[]>;
  finalFiles(): Promise<OutputFile[]>;
}

/** About what a closed tab, a killed process or a power cut costs. */
const SAVE_EVERY_SECONDS = 15;
/** Saving by the clock takes at most a twentieth of a run's time. */
const WORK_PER_SAVE = 20;
const MOST_NOTICES = 50;

export class Recorder {
  private checkpoints: readonly SavedCheckpoint[] = [];
  /** Where the logs stand, if that is past the newest checkpoint. */
  private unsaved?: Omit<SavedCheckpoint, 'temporary'>;
  /** The latest step with rollouts, if it was not sampled. It is when the run ends. */
  private unsampled?: StepEvent;
  private dueAt = Infinity;
  private readonly savesUnasked: boolean;

  constructor(
    readonly store: RunStore,
    public config: TrainConfig,
    public facts: RunFacts,
    private readonly seconds = (): number => performance.now() / 1000,
  ) {
    this.savesUnasked = store.keepsCheckpoints === true || config.save_strategy !== 'no';
  }

  /** Takes the store back to `start`, or to the very start. Weights go before the logs that lead up to them. */
  async begin(run: Saveable, start: StartingPoint | undefined): Promise<void> {
    const { store, config } = this;
    const found = await store.checkpoints();
    this.checkpoints = found.filter(({ step }) => step <= (start?.step ?? -1));
    await this.writing('The run', async () => {
      await store.removeFinal();
      for (const { step } of found.slice(this.checkpoints.length).reverse()) await store.removeCheckpoint(step);
      await store.describe(config, this.facts);
      await store.cutLogs(logEndsAt(start));
    });
    this.unsaved = this.unsampled = undefined;
    this.dueAt = this.seconds() + SAVE_EVERY_SECONDS;
    // From here a fork does without the run that it came from.
    if (!start && config.init_weights_from && this.savesUnasked) await this.save(run, true);
  }

  async log(event: TrainingEvent, run: Saveable): Promise<void> {
    if (event.type === 'notice') return this.keepNotice(event.text);
    if (event.type === 'hold') return;
    const entries = entriesOf(event, this.config.log_completions);
    if (event.type === 'step' && event.groups.length > 0) {
      this.unsampled = event;
      if (isSampled(event.step)) entries.unshift(...this.takeSample(run));
    }
    const place = `${event.type === 'warm-up' ? 'Warm-up step' : 'Step'} ${event.step}`;
    await this.writing(place, () => this.store.append(entries));
    if (event.type === 'round')
      this.unsaved ??= this.checkpoints.find(({ step }) => step === event.step) ?? { step: event.step };
    else this.unsaved = event.type === 'step' ? { step: event.step, ...this.scoresOf(event) } : { step: 0 };
  }

  /** Call it after `log`, before the next event is asked for. */
  async saveIfDue(event: TrainingEvent, run: Saveable): Promise<void> {
    if (event.type === 'notice' || event.type === 'hold') return;
    // An editor may not say the same again.
    if (event.type === 'round') return event.step > 0 && this.savesUnasked ? this.save(run, true) : undefined;
    const { config } = this;
    const isAsked =
      event.type === 'warm-up'
        ? !run.training.isWarmingUp && this.savesUnasked
        : isCheckpointDue(config, event.step, run.training);
    const rival = { ...this.unsaved!, temporary: true };
    const isBest = championsOf([...this.checkpoints, rival], config).includes(rival);
    if (isAsked || isBest || this.seconds() >= this.dueAt) await this.save(run, !isAsked);
  }

  /** Saves what the user has moved. If the logs do not yet reach the run's step, the next checkpoint has it. */
  async amend(run: Saveable, config: TrainConfig): Promise<void> {
    this.config = config;
    this.unsaved ??= this.checkpoints.at(-1) ?? { step: 0 };
    await this.writing('The run', () => this.store.describe(config, this.facts));
    if (this.unsaved.step === run.training.step) await this.save(run, true);
  }

  /** Saves where the run stands, unless the logs do not reach that far. */
  async stop(run: Saveable): Promise<void> {
    await this.writing(`Step ${run.training.step}`, () => this.store.append(this.takeSample(run)));
    if (this.unsaved?.step === run.training.step) await this.save(run, false);
  }

  async finish(run: Saveable): Promise<void> {
    if (!this.savesUnasked) this.unsaved = undefined;
    await this.stop(run);
    const files = await run.finalFiles();
    await this.writing('The final weights', () => this.store.saveFinal(files));
    // Under `save_strategy: no`, what the clock saved was only in case of an interruption.
    const last = this.checkpoints.at(-1);
    if (!this.savesUnasked && last?.temporary && last.score === undefined) await this.store.removeCheckpoint(last.step);
  }

  /** Whether the newest checkpoint has the weights of `step`. */
  hasSaved(step: number): boolean {
    return !this.unsaved && this.checkpoints.at(-1)?.step === step;
  }

  /** The weights that RL starts from are what the others are measured against, and are not among them. */
  private scoresOf(event: StepEvent): Pick<SavedCheckpoint, 'score' | 'accuracy'> {
    const score = event.metrics[bestMetric(this.config)];
    const isRanked = event.step > 0 && this.savesUnasked && Number.isFinite(score);
    return isRanked ? { score, accuracy: accuracyOf(this.config, event) } : {};
  }

  private takeSample(run: Saveable): LogEntry[] {
    const event = this.unsampled;
    this.unsampled = undefined;
    return event ? [logEntry(SAMPLES_FILE, event.step, { cases: run.shown(event.groups) })] : [];
  }

  private async keepNotice(text: string): Promise<void> {
    const { notices } = this.facts;
    if (notices.includes(text) || notices.length >= MOST_NOTICES) return;
    this.facts = { ...this.facts, notices: [...notices, text] };
    await this.writing('The run', () => this.store.describe(this.config, this.facts));
  }

  /** Older checkpoints go only once the new one is whole. */
  private async save(run: Saveable, isTemporary: boolean): Promise<void> {
    const { config } = this;
    const startedAt = this.seconds();
    const { step } = run.training;
    const replaced = this.checkpoints.find((checkpoint) => checkpoint.step === step);
    const { score, accuracy } = this.unsaved ?? {};
    const checkpoint = { step, temporary: isTemporary && (replaced?.temporary ?? true), score, accuracy };
    const files = await run.checkpointFiles();
    await this.writing(checkpointName(step), async () => {
      await this.store.saveCheckpoint(checkpoint, [...files, retentionFile(checkpoint)]);
      this.checkpoints = [...this.checkpoints.filter((other) => other !== replaced), checkpoint];
      for (const surplus of surplusOf(this.checkpoints, config)) {
        await this.store.removeCheckpoint(surplus.step);
        this.checkpoints = this.checkpoints.filter((other) => other !== surplus);
      }
    });
    this.unsaved = undefined;
    const now = this.seconds();
    this.dueAt = now + Math.max(SAVE_EVERY_SECONDS, WORK_PER_SAVE * (now - startedAt));
  }

  private async writing(what: string, write: () => Promise<void>): Promise<void> {
    try {
      await write();
    } catch (error) {
      const last = this.checkpoints.at(-1);
      const kept = last ? ` ${checkpointName(last.step)} is whole, and the run can go on from there.` : '';
      throw new SaveError(`${what} could not be saved. ${this.store.explain(error)}${kept}`, { cause: error });
    }
  }
}
