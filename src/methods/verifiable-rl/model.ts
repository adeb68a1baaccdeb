/** think-reason-learn's `VerifiableRL`. Its weights live on the host between calls, so there is nothing to dispose of. */
import { z } from 'zod';
import type { ByteSource, OutputFile } from '../../base/bytes.ts';
import { hashKey } from '../../base/random.ts';
import { anyNumber, integer, listOf } from '../../config/fields.ts';
import type { HostTensors, ModelFiles } from '../../model/types.ts';
import type { Metrics } from '../../tasks/task.ts';
import { stateWidth, type LabelledCases, type Profile } from './cases.ts';
import { loadCompute } from './compute.ts';
import type { Device } from './compute/device.ts';
import { checkSizes, key, resolveConfig, resolveKeys, updatesPerPass, type VerifiableRLConfig } from './config.ts';
import { defaultCurriculum, masksBy, type Phase } from './curriculum.ts';
import { ConfigError, NotFittedError } from './errors.ts';
import { classifierIn, networksIn, readSavedModel, savedModelFiles, type Checkpoint } from './files/saved-model.ts';
import { casesToPredict, casesToTrainOn, type Features } from './inputs.ts';
import { checkedSlots, layoutOf, slotsOf, type Slot, type SlotLayout, type Slots } from './slots.ts';
import type { ActionSupervisor } from './supervisor.ts';
import type { Backend, DeviceChoice, QueryResult } from './types.ts';
import { resultOf } from './walk.ts';
import { stateDictOf, widthsOf, type Fitted, type StateDict } from './weights.ts';

export interface ModelOptions {
  readonly config?: Partial<VerifiableRLConfig>;
  readonly supervisor?: ActionSupervisor;
  /** `auto` by default. */
  readonly device?: DeviceChoice;
  /** Null draws a new seed for each call. */
  readonly randomState?: number | null;
}

export interface FitOptions {
  readonly profiles?: readonly Profile[];
  /** What `pretrainClassifier` gave, or a `.pt` or safetensors file. */
  readonly pretrainedClassifier?: StateDict | Checkpoint | ByteSource;
  /** Awaited after each update. If it throws, the fit ends and the model is as it was. */
  readonly onUpdate?: (progress: { update: number; updates: number; metrics: Metrics }) => unknown;
}

export interface PretrainOptions {
  readonly epochs?: number;
  readonly lr?: number;
  readonly batchSize?: number;
  readonly curriculum?: readonly Phase[];
  /** The model's by default. */
  readonly randomState?: number | null;
  readonly onEpoch?: (epoch: number, loss: number) => unknown;
}

const phase = z.object({ min_k: integer(0), max_k: integer(0), frac: anyNumber }, 'a list of {min_k, max_k, frac}');
const pretrainKeys = {
  epochs: key(integer(0), 50, 'Passes over the rows'),
  lr: key(anyNumber, 1e-5, "Adam's learning rate"),
  batchSize: key(integer(1), 16, 'Rows in a mini-batch'),
  curriculum: listOf(phase).optional(),
};
const DEVICES: readonly DeviceChoice[] = ['auto', 'cpu', 'webgpu'];

function checkedSeed(randomState: number | null): number | null {
  if (randomState === null || Number.isInteger(randomState)) return randomState;
  throw new ConfigError(`randomState must be a whole number or null, not ${randomState}.`);
}

function seedOf(randomState: number | null): number {
  return checkedSeed(randomState) ?? Math.floor(Math.random() * 2 ** 32);
}

export class VerifiableRL {
  readonly config: VerifiableRLConfig;
  readonly device: DeviceChoice;
  readonly randomState: number | null;
  supervisor: ActionSupervisor | undefined;
  private slots: readonly Slot[];
  private fitted?: Fitted;
  private opened?: Device;
  private predictions = 0;

  constructor(slots: Slots, { config, supervisor, device = 'auto', randomState = null }: ModelOptions = {}) {
    if (!DEVICES.includes(device)) throw new ConfigError(`device must be one of ${DEVICES.join(', ')}, not ${device}.`);
    this.config = resolveConfig(config);
    this.slots = checkedSlots(slots, this.config);
    this.supervisor = supervisor;
    this.device = device;
    this.randomState = checkedSeed(randomState);
  }

  /** Reads a folder that `save` wrote, or think-reason-learn's `meta.json` and `model.pt`. */
  static async load(
    files: ModelFiles,
    options: Pick<ModelOptions, 'supervisor' | 'device'> = {},
  ): Promise<VerifiableRL> {
    const { fitted, device: savedDevice, randomState } = await readSavedModel(files);
    const { supervisor, device = savedDevice } = options;
    const model = new VerifiableRL(slotsOf(fitted.layout), { config: fitted.config, supervisor, device, randomState });
    model.fitted = fitted;
    return model;
  }

  /** Reads a raw checkpoint. It holds no slots, and the hidden widths are the config's, so both must be given. */
  static async fromStateDicts(
    checkpoint: Checkpoint | ByteSource,
    slots: Slots,
    options?: ModelOptions,
  ): Promise<VerifiableRL> {
    const model = new VerifiableRL(slots, options);
    const layout = layoutOf(model.slots);
    if (!layout) throw new ConfigError('slots: a raw checkpoint needs the width of every slot.');
    model.fitted = await networksIn(checkpoint, layout, model.config);
    return model;
  }

  get slotNames(): string[] {
    return this.slots.map(({ name }) => name);
  }

  /** The networks' input width, with any mask bits. Null until the slots' widths are known. */
  get stateDim(): number | null {
    const layout = layoutOf(this.slots);
    return layout ? stateWidth(layout, this.config) : null;
  }

  get actionDim(): number {
    return this.slots.length + 1;
  }

  get isFitted(): boolean {
    return this.fitted !== undefined;
  }

  /** What `device` turned out to be. Undefined until a network has run. */
  get backend(): Backend | undefined {
    return this.opened?.backend;
  }

  /** Trains a new classifier on randomly masked cases, and gives its weights for `fit`. */
  async pretrainClassifier(X: Features, y: ArrayLike<number>, options: PretrainOptions = {}): Promise<HostTensors> {
    const { randomState, onEpoch, ...given } = options;
    const { epochs, lr, batchSize, curriculum } = resolveKeys(pretrainKeys, given);
    const { config } = this;
    const cases = this.toTrainOn(X, y);
    const slotCount = this.slots.length;
    const { pretrained } = await loadCompute();
    const maskAt = masksBy(curriculum ?? defaultCurriculum(slotCount), slotCount, epochs);
    const seed = seedOf(randomState ?? this.randomState);
    const lessons = { cases, config, seed, epochs, batchSize, rateAt: () => lr, maskAt };
    const weights = await pretrained(await this.open(cases.layout), lessons, onEpoch);
    return stateDictOf(weights, widthsOf(cases.layout, config).classifier);
  }

  /** Starts over from new networks. It never pretrains by itself. */
  async fit(X: Features, y: ArrayLike<number>, options: FitOptions = {}): Promise<this> {
    const { profiles, pretrainedClassifier, onUpdate } = options;
    const { config, supervisor } = this;
    const cases = this.toTrainOn(X, y, profiles);
    const start = pretrainedClassifier && (await classifierIn(pretrainedClassifier, cases.layout, config));
    const { PolicyTrainer } = await loadCompute();
    const problem = { cases, config, supervisor, seed: seedOf(this.randomState) };
    const trainer = new PolicyTrainer(await this.open(cases.layout), problem, start);
    try {
      const updates = config.n_iterations * updatesPerPass(cases.count, config);
      while (trainer.updates < updates) {
        const metrics = await trainer.update();
        await onUpdate?.({ update: trainer.updates, updates, metrics });
      }
      this.fitted = await trainer.fitted();
    } finally {
      trainer.dispose();
    }
    this.predictions = 0;
    return this;
  }

  async predictPaths(X: Features, profiles?: readonly Profile[]): Promise<QueryResult[]> {
    const { slots, config, supervisor } = this;
    const fitted = this.fittedFor('predict');
    const cases = casesToPredict({ slots, config, features: X, profiles });
    const seed = hashKey(seedOf(this.randomState), this.predictions++);
    const { predictWalks } = await loadCompute();
    const walks = await predictWalks(await this.open(fitted.layout), fitted, cases, { supervisor, seed });
    return walks.map((walk) => resultOf(walk, fitted));
  }

  async predict(X: Features, profiles?: readonly Profile[]): Promise<(0 | 1)[]> {
    return (await this.predictPaths(X, profiles)).map(({ prediction }) => prediction);
  }

  async predictProba(X: Features, profiles?: readonly Profile[]): Promise<number[]> {
    return (await this.predictPaths(X, profiles)).map(({ probability }) => probability);
  }

  /** The files of a folder, for the caller to write. */
  save(): OutputFile[] {
    return savedModelFiles({ fitted: this.fittedFor('save'), device: this.device, randomState: this.randomState });
  }

  private fittedFor(action: string): Fitted {
    if (!this.fitted) throw new NotFittedError(`The model must be fitted or loaded before it can ${action}.`);
    return this.fitted;
  }

  /** Fixes the slots' widths. */
  private toTrainOn(features: Features, y: ArrayLike<number>, profiles?: readonly Profile[]): LabelledCases {
    const cases = casesToTrainOn({ slots: this.slots, config: this.config, features, profiles }, y);
    checkSizes(this.config, this.slots.length, cases.count);
    this.slots = slotsOf(cases.layout);
    return cases;
  }

  private async open(layout: SlotLayout): Promise<Device> {
    return (this.opened ??= await (await loadCompute()).chooseDevice(this.device, layout, this.config));
  }
}
