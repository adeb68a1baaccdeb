/**
 * The frozen SigLIP encoder and the connector, on the GPU: an image -> features [imageTokens, the decoder's width].
 * It takes one image at a time. Attention is the decoder's kernel, over one path that every patch sees to its end.
 */
import { InputError } from '../../base/errors.ts';
import { sum } from '../../base/statistics.ts';
import { OutOfMemoryError, type Gpu } from '../../gpu/device.ts';
import { attention } from '../../gpu/kernels/attention.ts';
import { gelu } from '../../gpu/kernels/gelu.ts';
import { layerNorm } from '../../gpu/kernels/layer-norm.ts';
import { TOKEN_WORDS, tokenWords, type Token } from '../../gpu/kernels/placement.ts';
import { gatherRows } from '../../gpu/kernels/rows.ts';
import { bytesPerElement, from, roundUpTo4, view, type View } from '../../gpu/view.ts';
import { DEVICE_BYTES } from '../../gpu/webgpu.ts';
import { Allocator } from '../engine/allocator.ts';
import type { Linear } from '../engine/layout.ts';
import { linearForward } from '../engine/linear.ts';
import { DEFAULT_BUDGET_BYTES } from '../engine/budget.ts';
import { gibibytes } from '../engine/plan.ts';
import { loadMatrices } from '../engine/transfer.ts';
import { Weights } from '../engine/weights.ts';
import type { ImageProcessor, PretrainedModel, VisionArchitecture } from '../types.ts';
import type { RgbImage } from './decode.ts';
import { layOutEncoder, type AffineNorm, type EncoderLayer, type EncoderLayout } from './layout.ts';
import { patchOrder, toPatches } from './preprocess.ts';
import { patchCount } from './tensor-names.ts';

export type VisionModel = Pick<PretrainedModel, 'architecture' | 'weights' | 'imageProcessor'>;

export interface EncoderOptions {
  /** 2 GiB by default. */
  readonly budgetBytes?: number;
  /** Awaited between layers, and as weights load. It may hold the work up, or throw to abandon it. */
  readonly gate?: () => Promise<void> | void;
}

type BufferName =
  | ('pixels' | 'residual' | 'middle' | 'normed' | 'qkv' | 'mixed' | 'statistics' | 'hidden' | 'features')
  | ('order' | 'tokens' | 'paths');
type BufferShapes = Record<BufferName, readonly [rows: number, width: number]>;

/** Everything but the weights, in 4-byte words. Both the plan and the allocation read it. */
function bufferShapes(vision: VisionArchitecture, { patches, connector }: EncoderLayout): BufferShapes {
  const { width, heads, mlpWidth, imageTokens } = vision;
  const rows = patchCount(vision);
  return {
    pixels: [rows, patches.weight.columns],
    residual: [rows, width],
    middle: [rows, width],
    normed: [rows, width],
    qkv: [rows, 3 * width],
    mixed: [rows, width],
    statistics: [rows, roundUpTo4(2 * heads)],
    hidden: [rows, roundUpTo4(mlpWidth)],
    features: [imageTokens, connector.weight.rows],
    order: [rows, 1],
    tokens: [rows, TOKEN_WORDS],
    paths: [rows, 1],
  };
}

export function visionOf(model: VisionModel): { vision: VisionArchitecture; processor: ImageProcessor } {
  const { architecture, imageProcessor: processor } = model;
  if (architecture.vision && processor) return { vision: architecture.vision, processor };
  throw new InputError('This model reads text only, so it cannot be shown images. Use a vision model such as SmolVLM.');
}

/** The GPU memory that an open encoder holds. */
export function encoderBytes(model: VisionModel): number {
  const { vision } = visionOf(model);
  const layout = layOutEncoder(vision, model.weights.tensors);
  const weights = layout.matrices.map(({ rows, columns, dtype }) => rows * columns * bytesPerElement(dtype));
  const buffers = Object.values(bufferShapes(vision, layout)).map(([rows, width]) => 4 * rows * width);
  return sum([...weights, ...buffers]) + DEVICE_BYTES;
}

export class VisionEncoder {
  private readonly gpu: Gpu;
  private readonly weights: Weights<EncoderLayout>;
  private readonly views: Readonly<Record<BufferName, View>>;
  private readonly rows: number;
  private readonly placed: readonly Token[];
  private queue: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly allocator: Allocator,
    layout: EncoderLayout,
    private readonly vision: VisionArchitecture,
    private readonly processor: ImageProcessor,
    private readonly gate: EncoderOptions['gate'],
  ) {
    const gpu = (this.gpu = allocator.gpu);
    const rows = (this.rows = patchCount(vision));
    this.weights = new Weights(allocator, layout, ['values'], gpu.maxBufferBytes);
    const views = Object.entries(bufferShapes(vision, layout)).map(([name, [height, width]]) => [
      name,
      view(allocator.words(`image ${name}`, height * width), width),
    ]);
    this.views = Object.fromEntries(views) as Record<BufferName, View>;
    gpu.write(this.views.order.buffer, patchOrder(vision));
    gpu.write(
      this.views.paths.buffer,
      Uint32Array.from({ length: rows }, (_, slot) => slot),
    );
    // A token sees its path up to its own position, so each claims the last.
    this.placed = Array.from({ length: rows }, (_, slot) => ({ position: rows - 1, slot, path: 0, reach: rows }));
    gpu.write(this.views.tokens.buffer, tokenWords(this.placed));
  }

  static async open(gpu: Gpu, model: VisionModel, options: EncoderOptions = {}): Promise<VisionEncoder> {
    const { budgetBytes = DEFAULT_BUDGET_BYTES, gate } = options;
    const { vision, processor } = visionOf(model);
    const bytes = encoderBytes(model);
    const needs = `The vision encoder needs ${gibibytes(bytes)} of GPU memory`;
    if (bytes > budgetBytes) {
      throw new InputError(
        `${needs}, and the budget is ${gibibytes(budgetBytes)}. Raise gpu_memory_gib if your GPU has more.`,
      );
    }
    const layout = layOutEncoder(vision, model.weights.tensors);
    const allocator = new Allocator(gpu);
    try {
      const encoder = new VisionEncoder(allocator, layout, vision, processor, gate);
      await gpu.finish();
      await loadMatrices(gpu, encoder.weights, layout.matrices, model.weights, () => gate?.());
      return encoder;
    } catch (error) {
      allocator.freeAll();
      if (!(error instanceof OutOfMemoryError)) throw error;
      throw new InputError(`${needs}, and the GPU ran out. Close other programs that use it, or pick a smaller model.`);
    }
  }

  /** Calls wait their turn, since they share buffers. */
  encode(image: RgbImage): Promise<Float32Array> {
    const result = this.queue.then(() => this.forward(toPatches(image, this.vision, this.processor)));
    this.queue = result.catch(() => undefined);
    return result;
  }

  /** No call may be under way. */
  dispose(): void {
    this.allocator.freeAll();
  }

  private async forward(patches: Float32Array): Promise<Float32Array> {
    const { gpu, weights, rows } = this;
    const { layout } = weights;
    const { pixels, residual, middle, normed, features, order } = this.views;
    const { width, imageTokens } = this.vision;
    gpu.write(pixels.buffer, patches);
    for (const table of weights.shards(layout.positions)) {
      gatherRows(gpu, { table, ids: order.buffer, firstId: 0, picked: middle, rows, width });
    }
    this.linear(layout.patches, pixels, residual, middle);
    for (const layer of layout.layers) {
      this.layerForward(layer);
      await gpu.pace();
      await this.gate?.();
    }
    this.norm(layout.finalNorm, residual);
    const shuffled = view(normed.buffer, layout.connector.weight.columns);
    linearForward(gpu, weights, layout.connector, { rows: imageTokens, x: shuffled }, { y: features });
    return new Float32Array(await gpu.read(features.buffer));
  }

  private layerForward(layer: EncoderLayer): void {
    const { gpu, rows } = this;
    const { residual, middle, normed, qkv, mixed, statistics, hidden, tokens, paths } = this.views;
    const { width, heads } = this.vision;
    this.norm(layer.attentionNorm, residual);
    this.linear(layer.qkv, normed, qkv);
    const placement = { rows, firstToken: 0, tokens: tokens.buffer, paths: paths.buffer, placed: this.placed };
    const shape = { heads, kvHeads: heads, headWidth: width / heads };
    attention(gpu, { ...placement, ...shape, queries: qkv, pool: from(qkv, 0, width), mixed, statistics });
    this.linear(layer.output, mixed, middle, residual);

    this.norm(layer.mlpNorm, middle);
    this.linear(layer.up, normed, hidden);
    gelu(gpu, { rows, width: hidden.stride, x: hidden });
    this.linear(layer.down, hidden, residual, middle);
  }

  private linear(linear: Linear, x: View, y: View, addend?: View): void {
    linearForward(this.gpu, this.weights, linear, { rows: this.rows, x }, { y, addend });
  }

  /** Writes `normed`. */
  private norm({ gain, bias }: AffineNorm, x: View): void {
    const { weights, rows, vision } = this;
    const job = { rows, width: vision.width, x, gain: weights.whole(gain), bias: weights.whole(bias) };
    layerNorm(this.gpu, job, this.views.normed, vision.normEpsilon);
  }
}
