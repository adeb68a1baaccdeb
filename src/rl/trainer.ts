/** A language model's run, as a stream of events: the warm-up, then steps, with held-out scores and round hooks between. */
import { InputError, UnavailableError } from '../base/errors.ts';
import type { Metrics, RunPosition, Tallies } from '../tasks/task.ts';
import { closingStep, closingSteps } from './closing.ts';
import type { StepEvent, TrainingEvent } from './events.ts';
import { Stopped, type Gate } from './gate.ts';
import { scoreHeldOut, scoreUnaided } from './held-out.ts';
import type { Step, StepState } from './report.ts';
import { isEvaluationDue, stepSettings } from './schedule.ts';
import { beginWarmUpStep, warmUpLessons } from './self-teaching.ts';
import type { SetUp } from './set-up.ts';
import type { Snapshot, TrainerState } from './state.ts';
import { takeStep } from './step.ts';
import { supervisedStep } from './warm-up.ts';

export class Trainer {
  private state: StepState;
  /** These are explained in state.ts. */
  private warmUpDone?: number;
  private tallies?: Tallies;
  private closingDone?: number;
  private unscored?: Metrics;
  private roundHookAt?: number;
  private question?: string;

  constructor(
    readonly run: SetUp,
    private readonly gate: Gate,
  ) {
    const { resumed, rollouts } = run;
    const { step = 0, tokensSeen = 0, batch, feed } = resumed ?? {};
    const guided = batch && { ...batch, samples: batch.samples.map((sample) => rollouts.guided(sample)) };
    this.state = { step, tokensSeen, feed, batch: guided };
    this.warmUpDone = resumed ? resumed.warmUpDone : 0;
    this.tallies = resumed?.tallies;
    this.closingDone = resumed?.closingDone;
    this.unscored = resumed?.unscored;
    this.roundHookAt = resumed?.interludeAt;
    this.question = resumed?.question;
  }

  /** For `Gate.drive`. An update is applied whole or not at all. */
  async *events(): AsyncGenerator<TrainingEvent> {
    const { schedule, notices } = this.run;
    for (const text of notices) yield { type: 'notice', text };
    yield* this.ask(true);
    if (this.warmUpDone !== undefined) yield* this.warmUp(this.warmUpDone);
    if (this.unscored) {
      const { step, unscored: metrics } = this;
      yield* this.evaluated({ type: 'step', step, metrics, groups: [], seconds: 0, tokensPerSecond: NaN });
    }
    yield* this.roundHook();
    const said = new Set<string>();
    while (this.step < schedule.totalSteps) {
      const { notices: news, ...event } = yield* retry(() => this.advance());
      yield* this.evaluated(event);
      for (const text of news.filter((each) => !said.has(each))) yield { type: 'notice', text };
      news.forEach((text) => said.add(text));
      if (!Number.isFinite(event.metrics.grad_norm)) yield refusal(`Step ${event.step}`, 'learning_rate');
      yield* this.roundHook();
    }
  }

  /** Updates applied so far. It is ahead of the last event while held-out rows are being scored. */
  get step(): number {
    return this.state.step;
  }

  get isWarmingUp(): boolean {
    return this.warmUpDone !== undefined;
  }

  /** Whether the last step has been taken and scored. */
  get isComplete(): boolean {
    return !this.isWarmingUp && !this.unscored && !this.owesRoundHook && this.step >= this.run.schedule.totalSteps;
  }

  /** Only between two events, at the gate or after a stop. */
  async snapshot(): Promise<Snapshot> {
    const { policy, memories, engine } = this.run;
    const { step, tokensSeen, feed, batch } = this.state;
    const samples = batch?.samples.map((sample) => ({ ...sample, allowed: undefined, images: undefined }));
    const state: TrainerState = {
      tokensSeen,
      optimizerSteps: policy.optimizer.steps,
      warmUpDone: this.warmUpDone,
      tallies: this.tallies,
      closingDone: this.closingDone,
      unscored: this.unscored,
      interludeAt: this.roundHookAt,
      question: this.question,
      feed,
      method: memories.reduce<object | undefined>((all, memory) => ({ ...all, ...memory.save() }), undefined),
      engine,
      batch: batch && samples && { ...batch, samples },
    };
    return { step, weights: await policy.trainedWeights(), optimizer: await policy.optimizerState(), state };
  }

  dispose(): void {
    this.run.policy.dispose();
    this.run.sight.dispose();
  }

  private get position(): RunPosition {
    return { step: this.step, totalSteps: this.run.schedule.totalSteps };
  }

  /** It runs once after a step, at most. */
  private get owesRoundHook(): boolean {
    return this.roundHookAt !== this.step && (this.run.hooks.rounds?.isDue(this.position) ?? false);
  }

  private async advance(): Promise<StepEvent & Pick<Step, 'notices'>> {
    const startedAt = this.gate.seconds();
    const { state, completionTokens, ...news } = await takeStep(this.run, this.state);
    this.state = state;
    this.closingDone = undefined;
    this.run.hooks.rounds?.commit();
    const seconds = this.gate.seconds() - startedAt;
    return { type: 'step', step: state.step, ...news, seconds, tokensPerSecond: completionTokens / seconds };
  }

  private async *warmUp(done: number): AsyncGenerator<TrainingEvent> {
    const { config, policy, warmUp, sight, progressOf } = this.run;
    if (warmUp.length === 0) this.endWarmUp();
    for (let step = done + 1; step <= warmUp.length; step++) {
      const settings = stepSettings(config, beginWarmUpStep(this.run, step));
      const { sequences, tallies } = await warmUpLessons(this.run, step, this.tallies);
      const onProgress = progressOf('warming up');
      onProgress(0, 1);
      const result = await supervisedStep(policy, await sight.shown(sequences), settings, { onProgress });
      this.tallies = tallies;
      this.warmUpDone = step;
      if (step === warmUp.length) this.endWarmUp();
      yield { type: 'warm-up', step, ...result };
      if (!Number.isFinite(result.gradNorm)) yield refusal(`Warm-up step ${step}`, 'sft_learning_rate');
    }
  }

  private async *roundHook(): AsyncGenerator<TrainingEvent> {
    const { hooks, context } = this.run;
    if (!this.owesRoundHook || this.unscored) return;
    const { notices, question, ...news } = yield* retry(() => hooks.rounds!.between(this.position, context));
    this.roundHookAt = this.step;
    this.question = question;
    yield { type: 'round', step: this.step, ...news };
    for (const text of notices) yield { type: 'notice', text };
    yield* this.ask(false);
  }

  private *ask(isRepeat: boolean): Generator<TrainingEvent> {
    if (this.question) yield { type: 'hold', cause: 'question', text: this.question, isRepeat };
    this.question = undefined;
  }

  private endWarmUp(): void {
    const { policy, keepsReference } = this.run;
    policy.optimizer.reset();
    if (keepsReference) policy.keepReference();
    this.warmUpDone = this.tallies = undefined;
    this.unscored = {};
  }

  private async *evaluated(event: StepEvent): AsyncGenerator<TrainingEvent> {
    this.unscored = event.metrics;
    let scored: StepEvent;
    try {
      scored = yield* retry(() => this.withHeldOutScores(event));
    } catch (error) {
      // The update has been applied, so it is still reported. A resume reports it again, with its scores.
      if (error instanceof Stopped || error instanceof InputError) yield event;
      throw error;
    }
    this.unscored = undefined;
    yield scored;
  }

  /** Takes any closing steps first. The scores are added only when they are due. */
  private async withHeldOutScores(event: StepEvent): Promise<StepEvent> {
    const { config, hooks, heldOut, schedule } = this.run;
    const isDue = isEvaluationDue(config, schedule, event.step) || hooks.rounds?.endsAt(this.position);
    const [isScored, closing] = [isDue && heldOut.size > 0, closingSteps(this.run, event.step)];
    for (let done = this.closingDone ?? 0; done < closing; this.closingDone = ++done) await closingStep(this.run, done);
    const scores = isScored ? await scoreHeldOut(this.run) : undefined;
    const unaided = isScored || (isDue && event.step > 0) ? await scoreUnaided(this.run) : {};
    const metrics = { ...event.metrics, ...scores?.metrics, ...unaided };
    return { ...event, metrics, ...(scores && { lists: scores.lists, evaluation: scores.detail }) };
  }
}

/** Holds the run for as long as something that the work needs is not to be had. */
async function* retry<Result>(work: () => Promise<Result>): AsyncGenerator<TrainingEvent, Result> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error;
      yield { type: 'hold', cause: 'fault', text: error.message };
    }
  }
}

function refusal(step: string, key: string): TrainingEvent {
  return {
    type: 'notice',
    text: `${step}: the gradient was not finite, so the update was skipped. Try a lower ${key}.`,
  };
}
