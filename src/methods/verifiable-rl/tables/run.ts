/** A run on a table: pretrain the classifier, then fit. It can be left, saved and taken up again after any event. */
import type { OutputFile } from '../../../base/bytes.ts';
import type { ModelFiles } from '../../../model/types.ts';
import type { Metrics } from '../../../tasks/task.ts';
import { loadCompute, type Compute } from '../compute.ts';
import type { Device } from '../compute/device.ts';
import type { Pretrainer } from '../compute/pretrainer.ts';
import type { PolicyProblem, PolicyTrainer } from '../compute/trainer.ts';
import { updatesPerPass } from '../config.ts';
import { defaultCurriculum, masksBy } from '../curriculum.ts';
import { stream } from '../streams.ts';
import type { Backend, CaseTable, Comparison, TableRunEvent } from '../types.ts';
import { resultOf } from '../walk.ts';
import { freshWeights, widthsOf, type Fitted } from '../weights.ts';
import { compare, type CompareOptions } from './baselines.ts';
import { readBeginning, readState, stateFiles, type RunState } from './checkpoint.ts';
import { evaluationOf } from './evaluation.ts';
import { prepare, type Prepared, type RunInputs } from './prepare.ts';
import { bestF05Threshold } from './quality.ts';
import { TableModel } from './table-model.ts';

export class TableRun {
  private stage: Pretrainer | PolicyTrainer;
  /** The model as it stands, until the next epoch or update. */
  private current?: Fitted;

  private constructor(
    private readonly compute: Compute,
    private readonly device: Device,
    private readonly prepared: Prepared,
    private readonly inputs: RunInputs,
    /** What was assumed or left out, as sentences. */
    readonly notices: readonly string[],
    progress?: RunState['progress'],
  ) {
    const { train: cases, config, settings } = prepared;
    const { seed, pretrain_epochs: epochs, pretrain_batch: batchSize, pretrain_lr: rate } = settings;
    const slotCount = cases.layout.names.length;
    const maskAt = masksBy(defaultCurriculum(slotCount), slotCount, epochs);
    const lessons = { cases, config, seed, epochs, batchSize, maskAt, rateAt: () => rate };
    this.stage =
      progress && 'updates' in progress
        ? new compute.PolicyTrainer(device, this.problem, progress)
        : new compute.Pretrainer(device, lessons, progress);
  }

  /** Checks and encodes the tables. With a checkpoint, it goes on from there, on the backend that wrote it. */
  static async open(inputs: RunInputs, checkpoint?: ModelFiles): Promise<TableRun> {
    const prepared = await prepare(inputs, checkpoint && (await readBeginning(checkpoint)));
    const saved = checkpoint && (await readState(checkpoint, prepared));
    const compute = await loadCompute();
    const { device: choice } = prepared.settings;
    const device =
      (saved && choice === 'auto' ? await compute.openDevice(saved.backend) : undefined) ??
      (await compute.chooseDevice(choice, prepared.train.layout, prepared.config));
    const notices = [...prepared.notices];
    if (saved && saved.backend !== device.backend) {
      notices.push(`This run began on ${saved.backend} and goes on on ${device.backend}, so its rounding will differ.`);
    }
    return new TableRun(compute, device, prepared, inputs, notices, saved?.progress);
  }

  get backend(): Backend {
    return this.device.backend;
  }

  get trainRows(): number {
    return this.prepared.train.count;
  }

  /** The rows that are scored, in the order that a path's `example` counts them. */
  get heldOut(): CaseTable {
    return this.prepared.heldOutTable;
  }

  /** Of the rows and the slots. */
  get dataDigest(): string {
    return this.prepared.digest;
  }

  get totalSteps(): number {
    const { settings, train } = this.prepared;
    return settings.max_updates ?? settings.n_iterations * updatesPerPass(train.count, settings);
  }

  /** The last step that was reported: -1 until pretraining is over. */
  get step(): number {
    return 'updates' in this.stage ? this.stage.updates : -1;
  }

  /** The epochs that are done, for as long as it is pretraining. */
  get pretrainingEpoch(): number | undefined {
    return 'epoch' in this.stage ? this.stage.epoch : undefined;
  }

  /** Goes on from wherever the run stands. On the CPU it never yields to the event loop, so its consumer should. */
  async *events(): AsyncGenerator<TableRunEvent> {
    const { pretrain_epochs: epochs, eval_steps: period, lr_decay: decays } = this.prepared.settings;
    if ('epoch' in this.stage) {
      const pretrainer = this.stage;
      while (pretrainer.epoch < epochs) {
        this.current = undefined;
        const loss = await pretrainer.trainEpoch();
        yield { type: 'pretraining', epoch: pretrainer.epoch, epochs, loss };
      }
      const first = await this.scored(0, {}, 0);
      this.stage = new this.compute.PolicyTrainer(this.device, this.problem, (await this.fitted()).classifier);
      pretrainer.dispose();
      yield first;
    }
    const trainer = this.stage;
    while (trainer.updates < this.totalSteps) {
      const began = performance.now();
      this.current = undefined;
      const metrics = await trainer.update(decays ? 1 - trainer.updates / this.totalSteps : 1);
      const [step, seconds] = [trainer.updates, (performance.now() - began) / 1000];
      const isDue = step === this.totalSteps || step % period === 0;
      yield isDue ? await this.scored(step, metrics, seconds) : { type: 'step', step, metrics, seconds };
    }
  }

  /** The model as it stands. It outlives the run. */
  async model(): Promise<TableModel> {
    const { encoder, settings } = this.prepared;
    const { embed, supervisor } = this.inputs;
    const saved = { fitted: await this.fitted(), device: settings.device, randomState: settings.seed };
    return new TableModel(saved, encoder, { embed, supervisor }, this.device);
  }

  /** The model's files, and all else that an exact resume needs. Call it between events. */
  async checkpoint(): Promise<OutputFile[]> {
    const state = { backend: this.backend, progress: await this.stage.state() };
    return [...(await this.model()).save(), ...stateFiles(state, this.prepared)];
  }

  /** Quality against cost on the held-out rows. It trains classifiers of its own for the fixed sets. */
  async compare(options?: CompareOptions): Promise<Comparison> {
    const { compute, device, prepared, inputs } = this;
    const fitted = await this.fitted();
    return compare({ ...prepared, compute, device, fitted, supervisor: inputs.supervisor }, options);
  }

  dispose(): void {
    this.stage.dispose();
  }

  private get problem(): PolicyProblem {
    const { train: cases, config, settings } = this.prepared;
    return { cases, config, seed: settings.seed, supervisor: this.inputs.supervisor };
  }

  private async networks(): Promise<Fitted> {
    if ('updates' in this.stage) return this.stage.fitted();
    const { cases, config, seed } = this.problem;
    const policy = freshWeights(widthsOf(cases.layout, config).policy, stream(seed, 'policy weights'));
    return { layout: cases.layout, config, policy, classifier: (await this.stage.state()).classifier.weights };
  }

  private async fitted(): Promise<Fitted> {
    if (this.current) return this.current;
    const networks = await this.networks();
    if (this.prepared.objective !== 'f05') return (this.current = networks);
    const { cases, config, seed } = this.problem;
    // With no supervisor, which would be asked about every training row at each evaluation.
    const walks = await this.compute.predictWalks(this.device, networks, cases, { seed });
    const probabilities = walks.map(({ probability }) => probability);
    const threshold = bestF05Threshold(probabilities, cases.labels);
    return (this.current = { ...networks, config: { ...config, predict_threshold: threshold } });
  }

  private async scored(step: number, trained: Metrics, seconds: number): Promise<TableRunEvent> {
    const { heldOut, encoder } = this.prepared;
    const fitted = await this.fitted();
    const walks = await this.compute.predictWalks(this.device, fitted, heldOut, this.problem);
    const results = walks.map((walk) => resultOf(walk, fitted));
    const evaluation = evaluationOf(results, heldOut.labels, encoder.label, fitted);
    const scores = Object.entries(evaluation.metrics).map(([name, value]) => [`eval_${name}`, value] as const);
    return { type: 'step', step, metrics: { ...trained, ...Object.fromEntries(scores) }, evaluation, seconds };
  }
}
