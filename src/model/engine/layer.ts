/** A layer is two blocks, a mixer and an MLP. Each reads a norm of the residual stream, and adds to the stream. */
import { rmsNormIntoAdapter } from '../../gpu/kernels/adapter-input.ts';
import { blend } from '../../gpu/kernels/blend.ts';
import { rmsNorm } from '../../gpu/kernels/rms-norm.ts';
import { swiglu, swigluBackward, type Swiglu } from '../../gpu/kernels/swiglu.ts';
import type { View } from '../../gpu/view.ts';
import type { LinearName } from '../types.ts';
import { normBackward, normOf, type Frame, type NormOf } from './frame.ts';
import { adapterInputOf, linearBackward, linearForward, type LinearInput, type LinearOutput } from './linear.ts';
import { mix, mixBackward, projectionOf } from './mixers.ts';

type Opening = 'qkv' | 'gateUp';
type Closing = 'output' | 'down';

function inputOf({ saved, placement: { rows } }: Frame, name: LinearName): LinearInput {
  const x = { qkv: saved.mixerInput, output: saved.mixed, gateUp: saved.mlpInput, down: saved.hidden }[name];
  return { rows, x, low: saved[`${name}Low`] };
}

function normBefore({ weights, layer, input, saved, placement: { rows } }: Frame, name: Opening): NormOf {
  return name === 'qkv'
    ? normOf(weights, layer.mixerNorm, rows, input, saved.mixerRms)
    : normOf(weights, layer.mlpNorm, rows, saved.middle, saved.mlpRms);
}

function normAfter({ weights, layer, saved, placement: { rows } }: Frame, name: Closing): NormOf | undefined {
  return layer.postNorms && normOf(weights, layer.postNorms[name], rows, saved[`${name}Branch`], saved[`${name}Rms`]);
}

function gating({ weights, saved, placement: { rows } }: Frame): Swiglu {
  return { rows, width: saved.hidden.stride, gateUp: saved.gateUp, activation: weights.layout.architecture.activation };
}

function open(frame: Frame, name: Opening, result: LinearOutput): void {
  const { gpu, weights, layer } = frame;
  const { normEpsilon } = weights.layout.architecture;
  const [norm, input] = [normBefore(frame, name), inputOf(frame, name)];
  const adapter = adapterInputOf(weights, layer[name], input);
  if (adapter) rmsNormIntoAdapter(gpu, norm, input.x, normEpsilon, adapter);
  else rmsNorm(gpu, norm, input.x, normEpsilon);
  linearForward(gpu, weights, layer[name], { ...input, hasLow: true }, result);
}

function close(frame: Frame, name: Closing, stream: View, y: View): void {
  const { gpu, weights, layer, placement } = frame;
  const { width, normEpsilon, scales } = weights.layout.architecture;
  const [norm, input] = [normAfter(frame, name), inputOf(frame, name)];
  if (!norm && !scales?.residual) return linearForward(gpu, weights, layer[name], input, { y, addend: stream });
  linearForward(gpu, weights, layer[name], input, { y: norm?.x ?? y });
  if (norm) rmsNorm(gpu, norm, y, normEpsilon);
  blend(gpu, { rows: placement.rows, width, y, yScale: scales?.residual ?? 1, x: stream });
}

export function layerForward(frame: Frame): void {
  const { gpu, weights, saved, input, output } = frame;
  open(frame, 'qkv', { y: projectionOf(frame) });
  mix(frame);
  close(frame, 'output', input, saved.middle);

  const isSwiglu = !weights.layout.architecture.activation;
  open(frame, 'gateUp', { y: saved.gateUp, hidden: isSwiglu ? saved.hidden : undefined });
  if (!isSwiglu) swiglu(gpu, gating(frame), saved.hidden);
  close(frame, 'down', saved.middle, output);
}

/** Turns `residualGradient` from the gradient of the layer's output into that of its input. */
export function layerBackward(frame: Frame, poolGradient: View, toInput: boolean): void {
  const { gpu, weights, layer, saved, scratch, placement } = frame;
  const { residualGradient, middleGradient, branchGradient, hiddenGradient, mixedGradient, projected } = scratch;
  const { width, scales } = weights.layout.architecture;
  const through = (name: LinearName, y: View, x?: View): void =>
    linearBackward(gpu, weights, layer[name], inputOf(frame, name), { y, x, low: scratch.lowGradient });
  function throughClosing(name: Closing, streamGradient: View, x: View): void {
    const norm = normAfter(frame, name);
    if (!norm && !scales?.residual) return through(name, streamGradient, x);
    blend(gpu, {
      rows: placement.rows,
      width,
      y: branchGradient,
      yScale: 0,
      x: streamGradient,
      xScale: scales?.residual,
    });
    if (norm) normBackward(gpu, weights, norm, branchGradient);
    through(name, branchGradient, x);
  }

  throughClosing('down', residualGradient, hiddenGradient);
  swigluBackward(gpu, gating(frame), hiddenGradient);
  through('gateUp', saved.gateUp, middleGradient);
  normBackward(gpu, weights, normBefore(frame, 'gateUp'), middleGradient, residualGradient);

  throughClosing('output', middleGradient, mixedGradient);
  mixBackward(frame, poolGradient);
  through('qkv', projected, toInput ? residualGradient : undefined);
  if (toInput) normBackward(gpu, weights, normBefore(frame, 'qkv'), residualGradient, middleGradient);
}
