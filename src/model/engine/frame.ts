/** What a layer's passes work on, and the norms that they all use. */
import type { Gpu } from '../../gpu/device.ts';
import { columnSum } from '../../gpu/kernels/column-sum.ts';
import type { Placement } from '../../gpu/kernels/placement.ts';
import { rmsNormBackward, type Norm } from '../../gpu/kernels/rms-norm.ts';
import type { DeviceBuffer, View } from '../../gpu/view.ts';
import type { LayerViews, ScratchViews } from './activations.ts';
import type { Layer, Matrix } from './layout.ts';
import type { Weights } from './weights.ts';

/** One layer's share of everything, seen from a batch's first row. */
export interface Frame {
  readonly gpu: Gpu;
  readonly weights: Weights;
  /** In decoding, each row continues a different sequence. Scoring counts as training. */
  readonly purpose: 'prefill' | 'decoding' | 'training';
  readonly layer: Layer;
  readonly placement: Placement;
  readonly ropeTable: DeviceBuffer;
  readonly input: View;
  readonly output: View;
  readonly pool: View;
  readonly saved: LayerViews;
  readonly scratch: ScratchViews;
}

export type NormOf = Norm & { readonly matrix: Matrix };

export function normOf(weights: Weights, matrix: Matrix, rows: number, x: View, inverseRms: View, heads = 1): NormOf {
  const { gainOffset } = weights.layout.architecture;
  return { matrix, rows, heads, width: matrix.columns, x, inverseRms, gain: weights.whole(matrix), gainOffset };
}

export function normBackward(gpu: Gpu, weights: Weights, norm: NormOf, gradient: View, addend?: View): void {
  if (norm.matrix.trained) columnSum(gpu, { ...norm, norm, gradient, total: weights.whole(norm.matrix, 'gradients') });
  rmsNormBackward(gpu, norm, gradient, addend);
}
