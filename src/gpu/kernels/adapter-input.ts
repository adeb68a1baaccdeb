/**
 * RMSNorm or SwiGLU, together with the first half of the adapter that reads its result, in one dispatch.
 *   y [rows, width] = the activation;   low [rows, ranks] = scale * y aᵀ
 * A team takes a few rows and a few ranks. The teams of the first ranks also write y. A norm's factor is known only at the
 * end of a row, and the product is linear in it, so it is applied last.
 */
import type { Gpu } from '../device.ts';
import { defineKernel, lines } from '../kernel.ts';
import { teams } from '../teams.ts';
import { bindViews, rowOf, viewParameterNames, type View } from '../view.ts';
import { matmul } from './matmul.ts';
import { declareSums, multiplyStep, tileRows, type Product, type Tile } from './matmul/blocks.ts';
import { rmsNorm, type Norm } from './rms-norm.ts';
import { SIGMOID_WGSL, swiglu, type Swiglu } from './swiglu.ts';

export interface AdapterInput {
  /** [ranks, width] */
  readonly a: View;
  readonly ranks: number;
  readonly scale: number;
  readonly low: View;
}

type Activation = 'norm' | 'swiglu';

const PRODUCT: Pick<Product, 'left' | 'right'> = {
  left: { name: 'y', alongDepth: true },
  right: { name: 'a', alongDepth: true },
};

/** For row `i` of the tile: `step` defines `y<i>`, and `end` defines `factor<i>`. */
const PARTS: Readonly<Record<Activation, Record<'start' | 'step' | 'end', (i: number) => string>>> = {
  norm: {
    start: (i) => `var squares${i} = vec4f();`,
    step: (i) =>
      `let x${i} = x[xAt${i} + step]; squares${i} += x${i} * x${i}; let y${i} = x${i} * gain[p.gainStart + step];`,
    end: (i) => `let factor${i} = 1.0 / sqrt(dot(teamSum(squares${i}), vec4f(1.0)) / f32(p.quads * 4u) + p.epsilon);
      if (writesY && firstRow + ${i}u < p.rows) {
        if (lane == 0u) { inverseRms[(${rowOf('inverseRms', `row${i}`)}) * 4u] = factor${i}; }
        for (var step = lane; step < p.quads; step += LANES) {
          y[${rowOf('y', `row${i}`)} + step] = x[xAt${i} + step] * factor${i} * gain[p.gainStart + step];
        }
      }`,
  },
  swiglu: {
    start: () => '',
    step: (i) => `let gate${i} = x[xAt${i} + step];
      let y${i} = gate${i} * sigmoidOf(gate${i}) * x[xAt${i} + p.quads + step];
      if (writesY && firstRow + ${i}u < p.rows) { y[${rowOf('y', `row${i}`)} + step] = y${i}; }`,
    end: (i) => `let factor${i} = 1.0;`,
  },
};

const kernel = defineKernel('adapterInput', (activation: Activation, lanes: number, tile: Tile) => {
  const { threads, declarations } = teams(lanes);
  const { start, step, end } = PARTS[activation];
  const height = tileRows(tile);
  const groupRows = (height * threads) / lanes;
  const isNorm = activation === 'norm';
  const read = (side: 'left' | 'right', block: number, part: number): string =>
    side === 'left'
      ? `y${part}`
      : `a[${rowOf('a', `min((firstBlock + ${block}u) * 4u + ${part}u, p.ranks - 1u)`)} + step]`;
  const store = (i: number, block: number): string => `{
    let total = teamSum(sum${i}_${block}) * factor${i} * p.scale;
    if (lane == 0u && firstRow + ${i}u < p.rows && (firstBlock + ${block}u) * 4u < p.ranks) {
      low[${rowOf('low', `row${i}`)} + firstBlock + ${block}u] = total;
    }
  }`;
  return {
    threads,
    reads: { x: 'vec4f', a: 'vec4f', ...(isNorm && { gain: 'vec4f' }) },
    writes: { y: 'vec4f', low: 'vec4f', ...(isNorm && { inverseRms: 'f32' }) },
    integers: [
      'rows',
      'quads',
      'ranks',
      ...viewParameterNames('x', 'a', 'y', 'low', ...(isNorm ? ['gain', 'inverseRms'] : [])),
    ],
    floats: isNorm ? ['scale', 'epsilon'] : ['scale'],
    declarations: declarations + SIGMOID_WGSL,
    body: `
      teamThread = thread;
      let lane = thread % LANES;
      let down = (p.rows + ${groupRows - 1}u) / ${groupRows}u;
      let firstRow = group % down * ${groupRows}u + thread / LANES * ${height}u;
      let firstBlock = group / down * ${tile.columnBlocks}u;
      let writesY = firstBlock == 0u;
      ${lanes === 1 ? 'if (firstRow >= p.rows) { return; }' : ''}
      ${lines(height, (i) => `let row${i} = min(firstRow + ${i}u, p.rows - 1u); let xAt${i} = ${rowOf('x', `row${i}`)}; ${start(i)}`)}
      ${declareSums(tile)}
      for (var step = lane; step < p.quads; step += LANES) {
        ${lines(height, step)}
        ${multiplyStep(PRODUCT, tile, read, 'left')}
      }
      ${lines(height, (i) => end(i) + lines(tile.columnBlocks, (block) => store(i, block)))}`,
  };
});

function run(
  gpu: Gpu,
  activation: Activation,
  { rows, width, epsilon = 0 }: { rows: number; width: number; epsilon?: number },
  views: Readonly<Record<string, View>>,
  { a, ranks, scale, low }: AdapterInput,
): void {
  const lanes = gpu.tuning === 'software' ? 1 : 16;
  const tile = lanes === 1 ? { rowBlocks: 1, columnBlocks: 4, oneRow: rows <= 16 } : { rowBlocks: 1, columnBlocks: 1 };
  const groupRows = (tileRows(tile) * teams(lanes).threads) / lanes;
  const groups = Math.ceil(rows / groupRows) * Math.ceil(ranks / (4 * tile.columnBlocks));
  gpu.dispatch(kernel(activation, lanes, tile), {
    ...bindViews({ ...views, a, low }, { rows, quads: width / 4, ranks, scale, epsilon }),
    groups,
    work: rows * width * (50 + 2 * ranks),
    flops: 2 * groups * groupRows * 4 * tile.columnBlocks * width,
  });
}

/** A dispatch costs the CPU next to nothing, so there the two are not fused. */
function project(
  gpu: Gpu,
  { rows, width }: Pick<Norm, 'rows' | 'width'>,
  y: View,
  { a, ranks, scale, low }: AdapterInput,
): void {
  matmul(gpu, { layout: 'nt', rows, columns: ranks, depth: width, a: y, b: a, c: low, scale });
}

/** As `rmsNorm`, for one head. */
export function rmsNormIntoAdapter(gpu: Gpu, norm: Norm, y: View, epsilon: number, adapter: AdapterInput): void {
  const { x, gain, inverseRms } = norm;
  if (gpu.kind === 'webgpu') return run(gpu, 'norm', { ...norm, epsilon }, { x, gain, inverseRms, y }, adapter);
  rmsNorm(gpu, norm, y, epsilon);
  project(gpu, norm, y, adapter);
}

export function swigluIntoAdapter(gpu: Gpu, job: Swiglu, hidden: View, adapter: AdapterInput): void {
  if (gpu.kind === 'webgpu') return run(gpu, 'swiglu', job, { x: job.gateUp, y: hidden }, adapter);
  swiglu(gpu, job, hidden);
  project(gpu, job, hidden, adapter);
}
