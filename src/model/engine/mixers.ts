/** What carries information between tokens: from a layer's first projection to `mixed`, and back. */
import { attention, attentionBackward, type Attention } from '../../gpu/kernels/attention.ts';
import { decodesAtOnce, rotateAndAttend } from '../../gpu/kernels/attention/decoding.ts';
import { convolution, convolutionBackward, type Convolution } from '../../gpu/kernels/convolution.ts';
import { rmsNorm } from '../../gpu/kernels/rms-norm.ts';
import { rope, ropeBackward, type Rope } from '../../gpu/kernels/rope.ts';
import { from, type View } from '../../gpu/view.ts';
import { ropeOf } from '../types.ts';
import { normBackward, normOf, type Frame, type NormOf } from './frame.ts';
import type { Matrix } from './layout.ts';

/** Without QK-norm, attention's backward pass does not need the projection, and the scratch serves. */
export function projectionOf({ layer, saved, scratch }: Frame): View {
  return layer.headNorms || layer.filters ? saved.projection : scratch.projected;
}

function attending(frame: Frame): Attention & Rope {
  const { layer, saved, placement, pool, ropeTable: table, weights } = frame;
  const { architecture } = weights.layout;
  const { heads, kvHeads, headWidth, scales } = architecture;
  const { queries, mixed, statistics } = saved;
  const window = layer.mixer.kind === 'attention' ? layer.mixer.window : undefined;
  const turnedWidth = 2 * ropeOf(architecture, layer.mixer).ropeFrequencies.length;
  const shape = { heads, kvHeads, headWidth, turnedWidth, window, scale: scales?.attention };
  return { ...placement, ...shape, table, queries, mixed, statistics, pool, qkv: projectionOf(frame) };
}

/** QK-norm's two norms, each with the column of the projection at which it starts. */
function headNorms({ layer, saved, weights, placement: { rows } }: Frame): [NormOf, number][] {
  if (!layer.headNorms) return [];
  const { heads, kvHeads, headWidth } = weights.layout.architecture;
  const keys = heads * headWidth;
  return [
    [normOf(weights, layer.headNorms.query, rows, saved.projection, saved.queryRms, heads), 0],
    [normOf(weights, layer.headNorms.key, rows, from(saved.projection, 0, keys), saved.keyRms, kvHeads), keys],
  ];
}

function convolving({ layer, saved, placement, pool, weights }: Frame, filters: Matrix): Convolution {
  const taps = layer.mixer.kind === 'convolution' ? layer.mixer.taps : 0;
  const views = { gates: saved.projection, filters: weights.whole(filters), pool, mixed: saved.mixed };
  return { ...placement, ...views, width: filters.rows, taps };
}

export function mix(frame: Frame): void {
  const { gpu, layer, scratch, purpose, weights } = frame;
  if (layer.filters) return convolution(gpu, convolving(frame, layer.filters));
  const { normEpsilon: epsilon, gainOffset } = weights.layout.architecture;
  const [job, norms] = [attending(frame), headNorms(frame)];
  if (purpose === 'decoding' && decodesAtOnce(gpu, job)) {
    const [queryGain, keyGain] = norms.map(([{ gain }]) => gain);
    return rotateAndAttend(gpu, { ...job, norms: layer.headNorms && { queryGain, keyGain, gainOffset, epsilon } });
  }
  for (const [norm, column] of norms) rmsNorm(gpu, norm, from(scratch.projected, 0, column), epsilon);
  rope(gpu, job, scratch.projected);
  attention(gpu, job);
}

/** From the scratch's `mixedGradient` to its `projected`. */
export function mixBackward(frame: Frame, poolGradient: View): void {
  const { gpu, layer, weights } = frame;
  const { mixedGradient, queryGradient, projected } = frame.scratch;
  if (layer.filters) {
    const filtersGradient = layer.filters.trained ? weights.whole(layer.filters, 'gradients') : undefined;
    const gradients = { mixedGradient, gatesGradient: projected, poolGradient, filtersGradient };
    return convolutionBackward(gpu, { ...convolving(frame, layer.filters), ...gradients });
  }
  const job = attending(frame);
  attentionBackward(gpu, { ...job, mixedGradient, queryGradient, poolGradient });
  ropeBackward(gpu, { ...job, queries: queryGradient, pool: poolGradient, qkv: projected });
  for (const [norm, column] of headNorms(frame)) normBackward(gpu, weights, norm, from(projected, 0, column));
}
