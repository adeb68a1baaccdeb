/**
 * What the WebAssembly module exports. These files are AssemblyScript, which scripts/build-kernels.js compiles. Each has
 * the operations of its namesake in gpu/kernels, and is given the same dispatches.
 */
import { Adamw } from './adamw';
import { Attention, AttentionBackwardPool, AttentionBackwardQueries } from './attention';
import { Automaton } from './automaton';
import { Blend } from './blend';
import { ColumnSum } from './column-sum';
import { MoveColumns } from './columns';
import {
  Convolution,
  ConvolutionBackwardFilters,
  ConvolutionBackwardGates,
  ConvolutionBackwardPool,
  ConvolutionInput,
} from './convolution';
import { Gelu } from './gelu';
import { LayerNorm } from './layer-norm';
import { Logprobs } from './logprobs';
import { Matmul } from './matmul';
import { all, multiplyAdd } from './quads';
import { Quantise } from './quantise';
import { RmsNorm, RmsNormBackward } from './rms-norm';
import { Rope, RopeBackward } from './rope';
import { GatherRows, ScatterRows } from './rows';
import { Sample } from './sample';
import { SumOfSquares } from './sum-of-squares';
import { Swap } from './swap';
import { Swiglu, SwigluBackward } from './swiglu';
import { share } from './threads';

export { FIELDS, giveUpTask, help, join } from './threads';

// JavaScript's own ways go through shared memory a byte at a time.
export function clear(at: usize, bytes: usize): void {
  memory.fill(at, 0, bytes);
}

export function copy(from: usize, to: usize, bytes: usize): void {
  memory.copy(to, from, bytes);
}

/** Early engines took a fused multiply-add's operands in another order. */
export function multipliesRightly(two: f32): bool {
  return f32x4.extract_lane(multiplyAdd(all(two), all(3), all(4)), 0) === 10;
}

export function adamw(work: f64): bool {
  return share<Adamw>(work);
}

export function attention(work: f64): bool {
  return share<Attention>(work);
}

export function attentionBackwardPool(work: f64): bool {
  return share<AttentionBackwardPool>(work);
}

export function attentionBackwardQueries(work: f64): bool {
  return share<AttentionBackwardQueries>(work);
}

export function automaton(work: f64): bool {
  return share<Automaton>(work);
}

export function blend(work: f64): bool {
  return share<Blend>(work);
}

export function columnSum(work: f64): bool {
  return share<ColumnSum>(work);
}

export function convolution(work: f64): bool {
  return share<Convolution>(work);
}

export function convolutionBackwardFilters(work: f64): bool {
  return share<ConvolutionBackwardFilters>(work);
}

export function convolutionBackwardGates(work: f64): bool {
  return share<ConvolutionBackwardGates>(work);
}

export function convolutionBackwardPool(work: f64): bool {
  return share<ConvolutionBackwardPool>(work);
}

export function convolutionInput(work: f64): bool {
  return share<ConvolutionInput>(work);
}

export function gelu(work: f64): bool {
  return share<Gelu>(work);
}

export function layerNorm(work: f64): bool {
  return share<LayerNorm>(work);
}

export function logprobs(work: f64): bool {
  return share<Logprobs>(work);
}

export function matmul(work: f64): bool {
  return share<Matmul>(work);
}

export function moveColumns(work: f64): bool {
  return share<MoveColumns>(work);
}

export function quantise(work: f64): bool {
  return share<Quantise>(work);
}

export function rmsNorm(work: f64): bool {
  return share<RmsNorm>(work);
}

export function rmsNormBackward(work: f64): bool {
  return share<RmsNormBackward>(work);
}

export function rope(work: f64): bool {
  return share<Rope>(work);
}

export function ropeBackward(work: f64): bool {
  return share<RopeBackward>(work);
}

export function gatherRows(work: f64): bool {
  return share<GatherRows>(work);
}

export function scatterRows(work: f64): bool {
  return share<ScatterRows>(work);
}

export function sample(work: f64): bool {
  return share<Sample>(work);
}

export function sumOfSquares(work: f64): bool {
  return share<SumOfSquares>(work);
}

export function swap(work: f64): bool {
  return share<Swap>(work);
}

export function swiglu(work: f64): bool {
  return share<Swiglu>(work);
}

export function swigluBackward(work: f64): bool {
  return share<SwigluBackward>(work);
}
