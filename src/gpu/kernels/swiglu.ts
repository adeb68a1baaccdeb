/** SwiGLU, or GeGLU.   gateUp [rows, 2 width], the gates first -> hidden [rows, width] = activation(gate) * up */
import type { Gpu } from '../device.ts';
import { defineKernel, ELEMENT_PROLOGUE, ELEMENT_THREADS, elementGrid, SIGMOID_WGSL } from '../kernel.ts';
import { bindViews, rowOf, viewParameterNames, type View } from '../view.ts';

export interface Swiglu {
  readonly rows: number;
  readonly width: number;
  readonly gateUp: View;
  readonly activation?: keyof typeof ACTIVATIONS;
}

/** Each is x sigmoid(linear x + cubic x³). For GELU that is its tanh approximation. */
const ACTIVATIONS = {
  silu: { linear: 1, cubic: 0 },
  gelu: { linear: Math.sqrt(8 / Math.PI), cubic: 0.044715 * Math.sqrt(8 / Math.PI) },
};

const LOAD = `${ELEMENT_PROLOGUE}
  let gateAt = ${rowOf('gateUp', 'row')} + column;
  let gate = gateUp[gateAt];
  let up = gateUp[gateAt + p.across];
  let bend = p.cubic * min(gate * gate, vec4f(100.0));
  let sigmoid = sigmoidOf(gate * (p.linear + bend));`;

const forwardKernel = defineKernel('swiglu', () => ({
  threads: ELEMENT_THREADS,
  reads: { gateUp: 'vec4f' },
  writes: { hidden: 'vec4f' },
  integers: ['rows', 'across', ...viewParameterNames('gateUp', 'hidden')],
  floats: ['linear', 'cubic'],
  declarations: SIGMOID_WGSL,
  body: `${LOAD}
    hidden[${rowOf('hidden', 'row')} + column] = gate * sigmoid * up;`,
}));

const backwardKernel = defineKernel('swigluBackward', () => ({
  threads: ELEMENT_THREADS,
  reads: { hiddenGradient: 'vec4f' },
  writes: { gateUp: 'vec4f' },
  integers: ['rows', 'across', ...viewParameterNames('gateUp', 'hiddenGradient')],
  floats: ['linear', 'cubic'],
  declarations: SIGMOID_WGSL,
  body: `${LOAD}
    let gradient = hiddenGradient[${rowOf('hiddenGradient', 'row')} + column];
    gateUp[gateAt] = gradient * up * sigmoid * (1.0 + gate * (p.linear + 3.0 * bend) * (1.0 - sigmoid));
    gateUp[gateAt + p.across] = gradient * gate * sigmoid;`,
}));

export function swiglu(gpu: Gpu, { rows, width, gateUp, activation = 'silu' }: Swiglu, hidden: View): void {
  const across = width / 4;
  gpu.dispatch(forwardKernel(), {
    ...bindViews({ gateUp, hidden }, { rows, across, ...ACTIVATIONS[activation] }),
    ...elementGrid(rows, across),
  });
}

/** Overwrites `gateUp` with its gradient. */
export function swigluBackward(
  gpu: Gpu,
  { rows, width, gateUp, activation = 'silu' }: Swiglu,
  hiddenGradient: View,
): void {
  const across = width / 4;
  const bound = bindViews({ gateUp, hiddenGradient }, { rows, across, ...ACTIVATIONS[activation] });
  gpu.dispatch(backwardKernel(), { ...bound, ...elementGrid(rows, across) });
}
