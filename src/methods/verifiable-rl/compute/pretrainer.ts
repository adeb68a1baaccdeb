/** Supervised training of a new classifier on masked cases, an epoch at a time and with no clipping. */
import * as tf from '@tensorflow/tfjs';
import { batchesOf, indices } from '../../../base/lists.ts';
import type { Random } from '../../../base/random.ts';
import { stateVectors, type LabelledCases, type Mask } from '../cases.ts';
import type { VerifiableRLConfig } from '../config.ts';
import { stream } from '../streams.ts';
import { freshWeights, widthsOf } from '../weights.ts';
import type { Device } from './device.ts';
import { classifierGradient, labelColumn, Optimiser, type OptimiserState } from './optimiser.ts';

export interface Lessons {
  readonly cases: LabelledCases;
  readonly config: VerifiableRLConfig;
  readonly seed: number;
  readonly epochs: number;
  readonly batchSize: number;
  rateAt(epoch: number): number;
  /** What is revealed of one case. */
  maskAt(epoch: number, random: Random): Mask;
}

export interface PretrainerState {
  readonly epoch: number;
  readonly classifier: OptimiserState;
}

export class Pretrainer {
  /** Epochs that are done. */
  epoch: number;
  private readonly optimiser: Optimiser;

  constructor(
    private readonly device: Device,
    private readonly lessons: Lessons,
    start?: PretrainerState,
  ) {
    const { cases, config, seed } = lessons;
    const widths = widthsOf(cases.layout, config).classifier;
    const weights = start?.classifier ?? freshWeights(widths, stream(seed, 'classifier weights'));
    this.optimiser = new Optimiser(device, widths, weights);
    this.epoch = start?.epoch ?? 0;
  }

  /** Gives the epoch's mean loss. */
  async trainEpoch(): Promise<number> {
    const { lessons, epoch } = this;
    const { cases, config } = lessons;
    const random = stream(lessons.seed, 'pretraining', epoch);
    const states = random.shuffled(indices(cases.count)).map((row) => ({ row, mask: lessons.maskAt(epoch, random) }));
    const [[meanLoss]] = await this.device.read(() => {
      let total: tf.Tensor = tf.scalar(0);
      for (const batch of batchesOf(states, lessons.batchSize)) {
        const lossGradient = (logits: tf.Tensor): tf.Tensor => {
          const each = tf.sub(tf.softplus(logits), tf.mul(logits, labelColumn(batch, cases.labels)));
          const before = total;
          total = tf.keep(tf.add(before, tf.sum(each)));
          before.dispose();
          return classifierGradient(batch, cases.labels)(logits);
        };
        this.optimiser.step(stateVectors(cases, batch, config), lossGradient, { rate: lessons.rateAt(epoch) });
      }
      const loss = tf.div(total, cases.count);
      total.dispose();
      return [loss];
    });
    this.epoch++;
    return meanLoss;
  }

  async state(): Promise<PretrainerState> {
    return { epoch: this.epoch, classifier: await this.optimiser.state() };
  }

  dispose(): void {
    this.optimiser.dispose();
  }
}

/** Runs every epoch, and gives the weights. */
export async function pretrained(
  device: Device,
  lessons: Lessons,
  afterEpoch?: (epoch: number, loss: number) => unknown,
): Promise<Float32Array> {
  const pretrainer = new Pretrainer(device, lessons);
  try {
    while (pretrainer.epoch < lessons.epochs) {
      const loss = await pretrainer.trainEpoch();
      await afterEpoch?.(pretrainer.epoch, loss);
    }
    return (await pretrainer.state()).classifier.weights;
  } finally {
    pretrainer.dispose();
  }
}
