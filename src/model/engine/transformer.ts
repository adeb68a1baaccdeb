/**
 * The Llama family's forward and backward pass over packed tokens, from ids to the final norm.
 * Prefill, decoding and training all record these same dispatches; they differ only in their token records.
 */
import type { Gpu } from '../../gpu/device.ts';
import { rmsNormIntoAdapter } from '../../gpu/kernels/adapter-input.ts';
import { attention, attentionBackward, type Attention } from '../../gpu/kernels/attention.ts';
import { decodesAtOnce, rotateAndAttend } from '../../gpu/kernels/attention/decoding.ts';
import { columnSum } from '../../gpu/kernels/column-sum.ts';
import { TOKEN_WORDS, tokenWords, type Token } from '../../gpu/kernels/placement.ts';
import { rmsNorm, rmsNormBackward, type Norm } from '../../gpu/kernels/rms-norm.ts';
import { rope, ropeBackward, ropeTable } from '../../gpu/kernels/rope.ts';
import { gatherRows, linkRepeats, scatterRows, type RowTransfer } from '../../gpu/kernels/rows.ts';
import { swigluBackward } from '../../gpu/kernels/swiglu.ts';
import { from, type DeviceBuffer, type View } from '../../gpu/view.ts';
import type { Architecture } from '../types.ts';
import { allocateActivations, fromRow, type Activations, type LayerViews, type ScratchViews } from './activations.ts';
import type { Allocator } from './allocator.ts';
import { ImageRows, type FeatureRun } from './image-rows.ts';
import type { Layer, LinearName, Matrix } from './layout.ts';
import { adapterInputOf, linearBackward, linearForward, type LinearInput, type LinearOutput } from './linear.ts';
import { pathCapacity, tokenCapacity, type Plan } from './plan.ts';
import type { Weights } from './weights.ts';

/** Rows `firstRow` .. `firstRow + rows` of the activations, described by the records from `firstToken` on. */
export interface Batch {
  /** In decoding, each row continues a different sequence. Scoring counts as training. */
  readonly purpose: 'prefill' | 'decoding' | 'training';
  readonly firstRow: number;
  readonly rows: number;
  readonly firstToken: number;
}

/** One layer's share of everything, seen from a batch's first row. */
interface Frame {
  readonly purpose: Batch['purpose'];
  readonly layer: Layer;
  readonly saved: LayerViews;
  readonly input: View;
  readonly output: View;
  readonly attending: Attention & { readonly table: DeviceBuffer };
  readonly inputOf: (name: LinearName, x: View) => LinearInput;
}

type NormOf = Norm & { readonly matrix: Matrix };

export class Transformer {
  readonly tokens: DeviceBuffer;
  readonly ids: DeviceBuffer;
  readonly images: ImageRows;
  private readonly links: DeviceBuffer;
  private paths: DeviceBuffer;
  private readonly ropeTable: DeviceBuffer;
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
    const table = ropeTable(this.architecture.ropeFrequencies, this.architecture.ropeGain, plan.sequenceLength);
    this.ropeTable = allocator.words('RoPE table', table.length);
    this.gpu.write(this.ropeTable, table);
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
    return this.throughLayers(batch, (index) => this.layerForward(this.frame(index, batch), this.scratch(batch)));
  }

  /** A pass of decoding, whose layers are recorded once. It lasts until the next training batch is placed. */
  decoder(rows: number): (firstToken: number) => Promise<void> {
    const at = (firstToken: number): Batch => ({ purpose: 'decoding', firstRow: 0, rows, firstToken });
    const layers = this.weights.layout.layers.map((_, index) =>
      this.gpu.repeatable((firstToken) => this.layerForward(this.frame(index, at(firstToken)), this.scratch(at(0)))),
    );
    return (firstToken) => this.throughLayers(at(firstToken), (index) => layers[index](firstToken));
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
    const scratch = this.scratch(batch);
    this.normBackward(this.finalNorm(batch), scratch.residualGradient);
    for (let index = layout.layers.length - 1; index >= 0; index--) {
      const frame = this.frame(index, batch);
      if (this.plan.recompute) this.layerForward(frame, scratch);
      this.layerBackward(
        frame,
        scratch,
        this.activations.training.poolGradients[index],
        index > 0 || layout.embedding.trained,
      );
      await this.yieldTurn();
    }
    if (!layout.embedding.trained) return;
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
    for (const { start, data } of this.featureRuns.splice(0)) {
      const { buffer, offset } = from(embedded, batch.firstRow + start);
      this.gpu.write(buffer, data, offset * 4);
    }
    for (let index = 0; index < layout.layers.length; index++) {
      runLayer(index);
      await this.yieldTurn();
    }
    rmsNorm(this.gpu, this.finalNorm(batch), this.scratch(batch).final, this.architecture.normEpsilon);
  }

  private layerForward(frame: Frame, { projected }: ScratchViews): void {
    const { gpu, weights } = this;
    const { layer, saved, input, output, attending, inputOf } = frame;
    const { normEpsilon } = this.architecture;
    const { rows } = attending;

    const normedLinear = (name: LinearName, norm: Norm, x: View, result: LinearOutput): void => {
      const adapter = adapterInputOf(weights, layer[name], inputOf(name, x));
      if (adapter) rmsNormIntoAdapter(gpu, norm, x, normEpsilon, adapter);
      else rmsNorm(gpu, norm, x, normEpsilon);
      linearForward(gpu, weights, layer[name], { ...inputOf(name, x), hasLow: true }, result);
    };

    const qkv = layer.headNorms ? saved.unnormed : projected;
    normedLinear('qkv', this.norm(layer.attentionNorm, rows, input, saved.attentionRms), saved.attentionInput, {
      y: qkv,
    });
    this.attend(frame, qkv, projected);
    linearForward(gpu, weights, layer.output, inputOf('output', saved.mixed), { y: saved.middle, addend: input });

    const gated = { y: saved.gateUp, hidden: saved.hidden };
    normedLinear('gateUp', this.norm(layer.mlpNorm, rows, saved.middle, saved.mlpRms), saved.mlpInput, gated);
    linearForward(gpu, weights, layer.down, inputOf('down', saved.hidden), { y: output, addend: saved.middle });
  }

  /** QK-norm, RoPE and attention. */
  private attend(frame: Frame, qkv: View, normed: View): void {
    const { gpu } = this;
    const { purpose, attending } = frame;
    const epsilon = this.architecture.normEpsilon;
    const headNorms = this.headNorms(frame);
    if (purpose === 'decoding' && decodesAtOnce(gpu, attending)) {
      const [queryGain, keyGain] = headNorms.map(([{ gain }]) => gain);
      rotateAndAttend(gpu, { ...attending, qkv, norms: frame.layer.headNorms && { queryGain, keyGain, epsilon } });
      return;
    }
    for (const [norm, column] of headNorms) rmsNorm(gpu, norm, from(normed, 0, column), epsilon);
    rope(gpu, { ...attending, qkv }, normed);
    attention(gpu, attending);
  }

  /** Turns `residualGradient` from the gradient of the layer's output into that of its input. */
  private layerBackward(frame: Frame, scratch: ScratchViews, poolGradient: View, toInput: boolean): void {
    const { gpu, weights } = this;
    const { layer, saved, input, attending, inputOf } = frame;
    const { residualGradient, middleGradient, hiddenGradient, mixedGradient, queryGradient, projected } = scratch;
    const { rows } = attending;
    const through = (name: LinearName, x: View, yGradient: View, xGradient?: View): void =>
      linearBackward(gpu, weights, layer[name], inputOf(name, x), {
        y: yGradient,
        x: xGradient,
        low: scratch.lowGradient,
      });

    through('down', saved.hidden, residualGradient, hiddenGradient);
    swigluBackward(gpu, { rows, width: saved.hidden.stride, gateUp: saved.gateUp }, hiddenGradient);
    through('gateUp', saved.mlpInput, saved.gateUp, middleGradient);
    this.normBackward(this.norm(layer.mlpNorm, rows, saved.middle, saved.mlpRms), middleGradient, residualGradient);

    through('output', saved.mixed, middleGradient, mixedGradient);
    attentionBackward(gpu, { ...attending, mixedGradient, queryGradient, poolGradient });
    ropeBackward(gpu, { ...attending, queries: queryGradient, pool: poolGradient, qkv: projected });
    for (const [norm, column] of this.headNorms(frame)) this.normBackward(norm, from(projected, 0, column));
    through('qkv', saved.attentionInput, projected, toInput ? residualGradient : undefined);
    if (!toInput) return;
    this.normBackward(
      this.norm(layer.attentionNorm, rows, input, saved.attentionRms),
      residualGradient,
      middleGradient,
    );
  }

  private normBackward(norm: NormOf, gradient: View, addend?: View): void {
    if (norm.matrix.trained) {
      columnSum(this.gpu, { ...norm, norm, gradient, total: this.weights.whole(norm.matrix, 'gradients') });
    }
    rmsNormBackward(this.gpu, norm, gradient, addend);
  }

  private norm(matrix: Matrix, rows: number, x: View, inverseRms: View, heads = 1): NormOf {
    return { matrix, rows, heads, width: matrix.columns, x, inverseRms, gain: this.weights.whole(matrix) };
  }

  private finalNorm(batch: Batch): NormOf {
    const { layers, finalNorm } = this.weights.layout;
    const x = from(this.activationsOf(batch).residuals[layers.length], batch.firstRow);
    return this.norm(finalNorm, batch.rows, x, this.scratch(batch).finalRms);
  }

  /** QK-norm's two norms, each with the column of the projection at which it starts. */
  private headNorms({ layer, saved, attending }: Frame): [NormOf, number][] {
    if (!layer.headNorms) return [];
    const { rows, heads, kvHeads, headWidth } = attending;
    const keys = heads * headWidth;
    return [
      [this.norm(layer.headNorms.query, rows, saved.unnormed, saved.queryRms, heads), 0],
      [this.norm(layer.headNorms.key, rows, from(saved.unnormed, 0, keys), saved.keyRms, kvHeads), keys],
    ];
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
    const { heads, kvHeads, headWidth } = this.architecture;
    const { tokens, paths, placed, ropeTable: table } = this;
    const saved = fromRow(layers[index], firstRow);
    const { queries, mixed, statistics } = saved;
    const placement = { rows, firstToken, tokens, paths, placed };
    return {
      purpose,
      layer: this.weights.layout.layers[index],
      saved,
      input: from(residuals[index], firstRow),
      output: from(residuals[index + 1], firstRow),
      attending: { ...placement, heads, kvHeads, headWidth, table, queries, mixed, statistics, pool: pools[index] },
      inputOf: (name, x) => ({ rows, x, low: saved[`${name}Low`] }),
    };
  }
}
