/**
 * The forward and backward pass over packed tokens, from ids to the final norm.
 * Prefill, decoding and training all record these same dispatches; they differ only in their token records.
 */
import type { Gpu } from '../../gpu/device.ts';
import { blend } from '../../gpu/kernels/blend.ts';
import { TOKEN_WORDS, tokenWords, type Token } from '../../gpu/kernels/placement.ts';
import { rmsNorm } from '../../gpu/kernels/rms-norm.ts';
import { ropeTable } from '../../gpu/kernels/rope.ts';
import { gatherRows, linkRepeats, scatterRows, type RowTransfer } from '../../gpu/kernels/rows.ts';
import { from, type DeviceBuffer, type View } from '../../gpu/view.ts';
import { ropeOf, type Architecture, type Rope } from '../types.ts';
import { allocateActivations, fromRow, type Activations, type ScratchViews } from './activations.ts';
import type { Allocator } from './allocator.ts';
import { normBackward, normOf, type Frame, type NormOf } from './frame.ts';
import { ImageRows, type FeatureRun } from './image-rows.ts';
import { layerBackward, layerForward } from './layer.ts';
import { ropesOf } from './layout.ts';
import { pathCapacity, tokenCapacity, type Plan } from './plan.ts';
import type { Weights } from './weights.ts';

/** Rows `firstRow` .. `firstRow + rows` of the activations, described by the records from `firstToken` on. */
export interface Batch {
  readonly purpose: Frame['purpose'];
  readonly firstRow: number;
  readonly rows: number;
  readonly firstToken: number;
}

export class Transformer {
  readonly tokens: DeviceBuffer;
  readonly ids: DeviceBuffer;
  readonly images: ImageRows;
  private readonly links: DeviceBuffer;
  private paths: DeviceBuffer;
  private readonly ropeTables = new Map<Rope, DeviceBuffer>();
  private readonly activations: ReturnType<typeof allocateActivations>;
  private readonly architecture: Architecture;
  private readonly gpu: Gpu;
  /** What `tokens` holds. */
  private readonly placed: Token[] = [];
  /** What `setIds` found of images, until the next forward pass takes it. */
  private featureRuns: FeatureRun[] = [];

  constructor(
    private readonly allocator: Allocator,
    private readonly weights: Weights,
    private readonly plan: Plan,
    /** Awaited between layers; this is where a run paces itself, pauses and stops. */
    private readonly yieldTurn: () => Promise<void>,
  ) {
    this.gpu = allocator.gpu;
    this.architecture = weights.layout.architecture;
    this.images = new ImageRows(this.architecture);
    this.activations = allocateActivations(allocator, weights.layout, plan);
    this.tokens = allocator.words('tokens', tokenCapacity(plan) * TOKEN_WORDS);
    this.ids = allocator.words('ids', Math.max(plan.rows, plan.wave));
    this.links = allocator.words('links', plan.rows);
    this.paths = allocator.words('paths', pathCapacity(plan));
    for (const rope of ropesOf(weights.layout)) {
      const table = ropeTable(
        rope.ropeFrequencies,
        rope.ropeGain,
        plan.sequenceLength,
        this.architecture.headWidth / 2,
      );
      const buffer = allocator.words('RoPE table', table.length);
      this.gpu.write(buffer, table);
      this.ropeTables.set(rope, buffer);
    }
  }

  /** The final norm's output, by row. */
  get output(): View {
    return this.activations.training.scratch.final;
  }

  /** Where the head adds the gradient of `output`. */
  get outputGradient(): View {
    return this.activations.training.scratch.residualGradient;
  }

  setIds(firstRow: number, ids: readonly number[]): void {
    const strayId = ids
      .map((id) => this.images.tokenOf(id))
      .find((id) => !(id >= 0 && id < this.architecture.vocabSize));
    if (strayId !== undefined) throw new RangeError(`Token id ${strayId} is outside the model's vocabulary`);
    this.featureRuns = this.images.runsIn(ids);
    this.gpu.write(this.ids, Uint32Array.from(ids), firstRow * 4);
  }

  /** The paths take the place of all earlier ones. Only a training batch's can outgrow their buffer. */
  place(firstToken: number, { tokens, paths }: { tokens: readonly Token[]; paths: ArrayLike<number> }): void {
    tokens.forEach((token, i) => (this.placed[firstToken + i] = token));
    this.paths = this.allocator.atLeast(this.paths, paths.length);
    this.gpu.write(this.tokens, tokenWords(tokens), firstToken * TOKEN_WORDS * 4);
    this.gpu.write(this.paths, new Uint32Array(paths));
  }

  forward(batch: Batch): Promise<void> {
    return this.throughLayers(batch, (index) => layerForward(this.frame(index, batch)));
  }

  /** A pass of decoding, whose layers are recorded once. It lasts until the next training batch is placed. */
  decoder(rows: number): (firstToken: number) => Promise<void> {
    const at = (firstToken: number): Batch => ({ purpose: 'decoding', firstRow: 0, rows, firstToken });
    const layers = this.weights.layout.layers.map((_, index) =>
      this.gpu.repeatable((firstToken) => layerForward(this.frame(index, at(firstToken)))),
    );
    return (firstToken) => this.throughLayers(at(firstToken), (index) => layers[index](firstToken));
  }

  /** For the tuner: the dispatches of every layer, both ways in training, with no wait between them. */
  rehearse(purpose: Batch['purpose'], rows: number): void {
    const batch = { purpose, rows, firstRow: 0, firstToken: 0 };
    this.place(0, { tokens: new Array<Token>(rows).fill({ position: 0, slot: 0, path: 0, reach: 0 }), paths: [] });
    for (const index of this.weights.layout.layers.keys()) {
      const frame = this.frame(index, batch);
      layerForward(frame);
      if (purpose === 'training') layerBackward(frame, this.activations.training.poolGradients[index], true);
    }
  }

  /** Clears the gradients that a training batch's rows collect: from the head, and from the batches that follow them. */
  clearGradients({ firstRow, rows }: Batch): void {
    for (const { buffer, offset, stride } of [this.outputGradient, ...this.activations.training.poolGradients]) {
      this.gpu.clear(buffer, (offset + firstRow * stride) * 4, rows * stride * 4);
    }
  }

  /** Takes `outputGradient` back to the weights, and to the keys and values of the rows before the batch. */
  async backward(batch: Batch, ids: readonly number[]): Promise<void> {
    const { layout } = this.weights;
    this.scale(batch, this.outputGradient, 'logits');
    normBackward(this.gpu, this.weights, this.finalNorm(batch), this.scratch(batch).residualGradient);
    for (let index = layout.layers.length - 1; index >= 0; index--) {
      const frame = this.frame(index, batch);
      if (this.plan.recompute) layerForward(frame);
      layerBackward(frame, this.activations.training.poolGradients[index], index > 0 || layout.embedding.trained);
      await this.yieldTurn();
    }
    if (!layout.embedding.trained) return;
    this.scale(batch, this.outputGradient, 'embedding');
    this.gpu.write(this.links, linkRepeats(ids), batch.firstRow * 4);
    for (const table of this.weights.shards(layout.embedding, 'gradients')) {
      scatterRows(this.gpu, { ...this.embedded(batch, this.outputGradient), table }, this.links);
    }
  }

  private async throughLayers(batch: Batch, runLayer: (index: number) => void): Promise<void> {
    const { layout } = this.weights;
    const [embedded] = this.activationsOf(batch).residuals;
    for (const table of this.weights.shards(layout.embedding)) {
      gatherRows(this.gpu, { ...this.embedded(batch, embedded), table });
    }
    this.scale(batch, embedded, 'embedding');
    for (const { start, data } of this.featureRuns.splice(0)) {
      const { buffer, offset } = from(embedded, batch.firstRow + start);
      this.gpu.write(buffer, data, offset * 4);
    }
    for (let index = 0; index < layout.layers.length; index++) {
      runLayer(index);
      await this.yieldTurn();
    }
    rmsNorm(this.gpu, this.finalNorm(batch), this.scratch(batch).final, this.architecture.normEpsilon);
    this.scale(batch, this.output, 'logits');
  }

  private scale({ firstRow, rows }: Batch, matrix: View, which: 'embedding' | 'logits'): void {
    const { width, scales } = this.architecture;
    if (scales?.[which]) blend(this.gpu, { rows, width, y: from(matrix, firstRow), yScale: scales[which] });
  }

  private finalNorm(batch: Batch): NormOf {
    const { layers, finalNorm } = this.weights.layout;
    const x = from(this.activationsOf(batch).residuals[layers.length], batch.firstRow);
    return normOf(this.weights, finalNorm, batch.rows, x, this.scratch(batch).finalRms);
  }

  private embedded({ firstRow, rows }: Batch, matrix: View): Omit<RowTransfer, 'table'> {
    return { ids: this.ids, firstId: firstRow, picked: from(matrix, firstRow), rows, width: this.architecture.width };
  }

  private scratch({ firstRow }: Batch): ScratchViews {
    return fromRow(this.activations.training.scratch, firstRow);
  }

  private activationsOf({ purpose }: Batch): Activations {
    return this.activations[purpose === 'training' ? 'training' : 'sampling'];
  }

  private frame(index: number, batch: Batch): Frame {
    const { purpose, firstRow, rows, firstToken } = batch;
    const { residuals, layers, pools } = this.activationsOf(batch);
    const { gpu, weights, tokens, paths, placed } = this;
    const layer = weights.layout.layers[index];
    return {
      ...{ gpu, weights, purpose, layer },
      placement: { rows, firstToken, tokens, paths, placed },
      ropeTable: this.ropeTables.get(ropeOf(this.architecture, layer.mixer))!,
      input: from(residuals[index], firstRow),
      output: from(residuals[index + 1], firstRow),
      pool: pools[index],
      saved: fromRow(layers[index], firstRow),
      scratch: this.scratch(batch),
    };
  }
}
