/**
 * Rotates queries and keys, and files keys and values in the KV pool. Element i pairs with i + turnedWidth / 2, and those
 * from `turnedWidth` on pass as they are.
 *   qkv [rows, heads + 2 kvHeads, headWidth] -> queries [rows, heads, headWidth], pool [slots, 2 kvHeads, headWidth]
 */
import type { Gpu } from '../device.ts';
import { defineKernel, ELEMENT_PROLOGUE, ELEMENT_THREADS, elementGrid, type Kernel } from '../kernel.ts';
import { bindViews, rowOf, viewParameterNames, type DeviceBuffer, type View } from '../view.ts';
import { TOKEN_WGSL, type Heads, type Placement } from './placement.ts';

export interface Rope extends Heads, Pick<Placement, 'rows' | 'tokens' | 'firstToken'> {
  readonly table: DeviceBuffer;
  /** A multiple of 4; by default, the whole head. */
  readonly turnedWidth?: number;
  readonly queries: View;
  readonly pool: View;
  readonly qkv: View;
}

/** [positions, pairs] of (cos, sin). Built here because WGSL's sin and cos are accurate only within pi. */
export function ropeTable(
  frequencies: readonly number[],
  gain: number,
  positions: number,
  pairs = frequencies.length,
): Float32Array {
  const table = new Float32Array(positions * pairs * 2);
  for (let position = 0, at = 0; position < positions; position++) {
    for (let pair = 0; pair < pairs; pair++) {
      // PyTorch rounds the angle to f32, which shows at long positions.
      const angle = Math.fround(position * frequencies[pair]);
      table[at++] = pair < frequencies.length ? gain * Math.cos(angle) : 1;
      table[at++] = pair < frequencies.length ? gain * Math.sin(angle) : 0;
    }
  }
  return table;
}

/** WGSL that defines where the two ends of pair `index` lie in a head: at `own`, and `apart` after it. Those that are not turned pair too. */
export function pairing(index: string, turned: string, half: string): string {
  return `let own = ${index} + select(0u, ${turned}, ${index} >= ${turned});
    let apart = select(${turned}, ${half} - ${turned}, ${index} >= ${turned});`;
}

const INTEGERS = ['rows', 'across', 'firstToken', 'heads', 'kvHeads', 'half', 'turned'];

// Half a head need not be whole quads, so this kernel moves two elements at a time.
const LOCATE = `${ELEMENT_PROLOGUE}
  let token = tokens[p.firstToken + row];
  let head = column / p.half;
  ${pairing('column % p.half', 'p.turned', 'p.half')}
  let within = head * 2u * p.half + own;
  let qkvAt = (${rowOf('qkv', 'row')}) * 2u + within;
  let queryAt = (${rowOf('queries', 'row')}) * 2u + within;
  let poolAt = (${rowOf('pool', 'token.slot')}) * 2u + within - p.heads * 2u * p.half;
  let isValue = head >= p.heads + p.kvHeads;
  let turn = select(table[token.position * p.half + column % p.half], vec4f(1.0, 0.0, 1.0, 0.0), isValue);`;

const forwardKernel = defineKernel('rope', () => ({
  threads: ELEMENT_THREADS,
  reads: { tokens: 'Token', table: 'vec4f', qkv: 'vec2f', normed: 'vec2f' },
  writes: { queries: 'vec2f', pool: 'vec2f' },
  integers: [...INTEGERS, ...viewParameterNames('qkv', 'normed', 'queries', 'pool')],
  declarations: TOKEN_WGSL,
  body: `${LOCATE}
    let normedAt = (${rowOf('normed', 'row')}) * 2u + within;
    var x: vec4f;
    if (isValue) { x = vec4f(qkv[qkvAt], qkv[qkvAt + apart]); }
    else { x = vec4f(normed[normedAt], normed[normedAt + apart]); }
    let low = x.xy * turn.xz - x.zw * turn.yw;
    let high = x.zw * turn.xz + x.xy * turn.yw;
    if (head < p.heads) { queries[queryAt] = low; queries[queryAt + apart] = high; }
    else { pool[poolAt] = low; pool[poolAt + apart] = high; }`,
}));

const backwardKernel = defineKernel('ropeBackward', () => ({
  threads: ELEMENT_THREADS,
  reads: { tokens: 'Token', table: 'vec4f', queries: 'vec2f', pool: 'vec2f' },
  writes: { qkv: 'vec2f' },
  integers: [...INTEGERS, ...viewParameterNames('qkv', 'queries', 'pool')],
  declarations: TOKEN_WGSL,
  body: `${LOCATE}
    var x: vec4f;
    if (head < p.heads) { x = vec4f(queries[queryAt], queries[queryAt + apart]); }
    else { x = vec4f(pool[poolAt], pool[poolAt + apart]); }
    qkv[qkvAt] = x.xy * turn.xz + x.zw * turn.yw;
    qkv[qkvAt + apart] = x.zw * turn.xz - x.xy * turn.yw;`,
}));

function run(gpu: Gpu, kernel: Kernel, job: Rope, normed?: View): void {
  const { rows, heads, kvHeads, headWidth, firstToken, tokens, table, qkv, queries, pool } = job;
  const half = headWidth / 4;
  const across = (heads + 2 * kvHeads) * half;
  const shape = { rows, across, firstToken, heads, kvHeads, half, turned: (job.turnedWidth ?? headWidth) / 4 };
  const { buffers, parameters } = bindViews({ qkv, normed, queries, pool }, shape);
  gpu.dispatch(kernel, { buffers: { ...buffers, tokens, table }, parameters, ...elementGrid(rows, across) });
}

/** Under QK-norm, queries and keys come from `normed`, which has the layout of `qkv`. */
export function rope(gpu: Gpu, job: Rope, normed = job.qkv): void {
  run(gpu, forwardKernel(), job, normed);
}

/** The same views hold gradients: it reads `queries` and `pool`, and writes `qkv`. */
export function ropeBackward(gpu: Gpu, job: Rope): void {
  run(gpu, backwardKernel(), job);
}
