/**
 * The Llama family's forward and backward pass over packed tokens, from ids to the final norm.
 * Prefill, decoding and training all record these same dispatches; they differ only in their token records.
 */
import type { Gpu } from '../../gpu/device.ts';
import { rmsNormIntoAdapter, swigluIntoAdapter } from '../../gpu/kernels/adapter-input.ts';
import { attention, attentionBackward, type Attention } from '../../gpu/kernels/attention.ts';
import { columnSum } from '../../gpu/kernels/column-sum.ts';
import { RECORD_WORDS } from '../../gpu/kernels/placement.ts';
import { rmsNorm, rmsNormBackward, type Norm } from '../../gpu/kernels/rms-norm.ts';
import { rope, ropeBackward, ropeTable } from '../../gpu/kernels/rope.ts';
import { gatherRows, linkRepeats, scatterRows, type RowTransfer } from '../../gpu/kernels/rows.ts';
import { swiglu, swigluBackward } from '../../gpu/kernels/swiglu.ts';
import { from, type DeviceBuffer, type View } from '../../gpu/view.ts';
import type { Architecture } from '../types.ts';
import { allocateActivations, fromRow, type Activations, type LayerViews, type ScratchViews } from './activations.ts';
import type { Allocator } from './allocator.ts';
import { ImageRows, type FeatureRun } from './image-rows.ts';
import type { Layer, LinearName, Matrix } from './layout.ts';
import { adapterInputOf, linearBackward, linearForward, type LinearInput } from './linear.ts';
import { BURST, spanCapacity, tokenCapacity, type Plan } from './plan.ts';
import type { Weights } from './weights.ts';

/** Rows `firstRow` .. `firstRow + rows` of the activations, described by the records from `firstToken` on. */
export interface Batch {
  readonly firstRow: number;
  readonly rows: number;
  readonly firstToken: number;
}

/** One layer's share of everything, seen from a batch's first row. */
interface Frame {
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
  private readonly spans: DeviceBuffer;
  private readonly ropeTable: DeviceBuffer;
  private readonly activations: Activations;
  private readonly architecture: Architecture;
  private readonly gpu: Gpu;
  /** Element i counts the keys that the tokens before i see. Only differences within one call of `setTokens` mean anything. */
  private readonly keysSeen: Float64Array;
  /** What `setTokens` found of images, until the next forward pass takes it. */
  private featureRuns: FeatureRun[] = [];

  constructor(
    allocator: Allocator,
    private readonly weights: Weights,
    private readonly plan: Plan,
    /** Awaited between layers; this is where a run paces itself, pauses and stops. */
    private readonly yieldTurn: () => Promise<void>,
  ) {
    this.gpu = allocator.gpu;
    this.architecture = weights.layout.architecture;
    this.images = new ImageRows(this.architecture);
    this.activations = allocateActivations(allocator, weights.layout, plan);
    this.tokens = allocator.words('tokens', tokenCapacity(plan) * RECORD_WORDS);
    this.ids = allocator.words('ids', tokenCapacity(plan));
    this.keysSeen = new Float64Array(tokenCapacity(plan) + 1);
    this.links = allocator.words('links', plan.rows);
    this.spans = allocator.words('spans', spanCapacity(plan) * RECORD_WORDS);
    const table = ropeTable(this.architecture.ropeFrequencies, this.architecture.ropeGain, plan.sequenceLength + BURST);
    this.ropeTable = allocator.words('RoPE table', table.length);
    this.gpu.write(this.ropeTable, table);
  }

  /** The final norm's output, by row. */
  get output(): View {
    return this.activations.scratch.final;
  }

  /** Where the head adds the gradient of `output`. */
  get outputGradient(): View {
    return this.activations.scratch.residualGradient;
  }

  /** `records` has RECORD_WORDS words a token. */
  setTokens(firstToken: number, ids: readonly number[], records: readonly number[]): void {
    const strayId = ids
      .map((id) => this.images.tokenOf(id))
      .find((id) => !(id >= 0 && id < this.architecture.vocabSize));
    if (strayId !== undefined) throw new RangeError(`Token id ${strayId} is outside the model's vocabulary`);
    for (let i = 0; i * RECORD_WORDS < records.length; i++) {
      this.keysSeen[firstToken + i + 1] = this.keysSeen[firstToken + i] + records[i * RECORD_WORDS] + 1;
    }
    this.featureRuns = this.images.runsIn(ids);
    this.gpu.write(this.ids, Uint32Array.from(ids), firstToken * 4);
    this.gpu.write(this.tokens, Uint32Array.from(records), firstToken * RECORD_WORDS * 4);
  }

  setSpans(firstSpan: number, records: readonly number[]): void {
    this.gpu.write(this.spans, Uint32Array.from(records), firstSpan * RECORD_WORDS * 4);
  }

  async forward(batch: Batch): Promise<void> {
    const { layout } = this.weights;
    for (const table of this.weights.shards(layout.embedding)) {
      gatherRows(this.gpu, { ...this.embedded(batch, this.activations.residuals[0]), table });
    }
    for (const { start, data } of this.featureRuns.splice(0)) {
      const { buffer, offset } = from(this.activations.residuals[0], batch.firstRow + start);
      this.gpu.write(buffer, data, offset * 4);
    }
    for (let index = 0; index < layout.layers.length; index++) {
      this.layerForward(this.frame(index, batch), this.scratch(batch));
      await this.yieldTurn();
    }
    rmsNorm(this.gpu, this.finalNorm(batch), this.scratch(batch).final, this.architecture.normEpsilon);
  }

  /** Clears the gradients that a training batch's rows collect: from the head, and from the batches that follow them. */
  clearGradients({ firstRow, rows }: Batch): void {
    for (const { buffer, stride } of [this.outputGradient, ...this.activations.poolGradients]) {
      this.gpu.clear(buffer, firstRow * stride * 4, rows * stride * 4);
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
      this.layerBackward(frame, scratch, this.activations.poolGradients[index], index > 0 || layout.embedding.trained);
      await this.yieldTurn();
    }
    if (!layout.embedding.trained) return;
    this.gpu.write(this.links, linkRepeats(ids), batch.firstToken * 4);
    for (const table of this.weights.shards(layout.embedding, 'gradients')) {
      scatterRows(this.gpu, { ...this.embedded(batch, this.outputGradient), table }, this.links);
    }
  }

  private layerForward(frame: Frame, { projected }: ScratchViews): void {
    const { gpu, weights } = this;
    const { layer, saved, input, output, attending, inputOf } = frame;
    const { normEpsilon } = this.architecture;
    const { rows } = attending;

    const normedLinear = (name: LinearName, norm: Norm, x: View, y: View): void => {
      const adapter = adapterInputOf(weights, layer[name], inputOf(name, x));
      if (adapter) rmsNormIntoAdapter(gpu, norm, x, normEpsilon, adapter);
      else rmsNorm(gpu, norm, x, normEpsilon);
      linearForward(gpu, weights, layer[name], { ...inputOf(name, x), hasLow: true }, y);
    };

    const qkv = layer.headNorms ? saved.unnormed : projected;
    normedLinear('qkv', this.norm(layer.attentionNorm, rows, input, saved.attentionRms), saved.attentionInput, qkv);
    for (const [norm, column] of this.headNorms(frame)) rmsNorm(gpu, norm, from(projected, 0, column), normEpsilon);
    rope(gpu, { ...attending, qkv }, projected);
    attention(gpu, attending);
    linearForward(gpu, weights, layer.output, inputOf('output', saved.mixed), saved.middle, input);

    normedLinear('gateUp', this.norm(layer.mlpNorm, rows, saved.middle, saved.mlpRms), saved.mlpInput, saved.gateUp);
    const gating = { rows, width: saved.hidden.stride, gateUp: saved.gateUp };
    const hidden = { ...inputOf('down', saved.hidden), hasLow: true };
    const adapter = adapterInputOf(weights, layer.down, hidden);
    if (adapter) swigluIntoAdapter(gpu, gating, saved.hidden, adapter);
    else swiglu(gpu, gating, saved.hidden);
    linearForward(gpu, weights, layer.down, hidden, output, saved.middle);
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
    const x = from(this.activations.residuals[layers.length], batch.firstRow);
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

  private embedded({ firstRow, rows, firstToken }: Batch, matrix: View): Omit<RowTransfer, 'table'> {
    return { ids: this.ids, firstId: firstToken, picked: from(matrix, firstRow), rows, width: this.architecture.width };
  }

  private scratch({ firstRow }: Batch): ScratchViews {
    return fromRow(this.activations.scratch, firstRow);
  }

  private frame(index: number, { firstRow, rows, firstToken }: Batch): Frame {
    const { residuals, layers, pools } = this.activations;
    const { heads, kvHeads, headWidth } = this.architecture;
    const { tokens, spans, ropeTable: table } = this;
    const saved = fromRow(layers[index], firstRow);
    const { queries, mixed, statistics } = saved;
    const context = (this.keysSeen[firstToken + rows] - this.keysSeen[firstToken]) / rows;
    const placement = { rows, firstToken, tokens, spans, context };
    return {
      layer: this.weights.layout.layers[index],
      saved,
      input: from(residuals[index], firstRow),
      output: from(residuals[index + 1], firstRow),
      attending: { ...placement, heads, kvHeads, headWidth, table, queries, mixed, statistics, pool: pools[index] },
      inputOf: (name, x) => ({ rows, x, low: saved[`${name}Low`] }),
    };
  }
}
