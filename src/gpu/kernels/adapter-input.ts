/**
 * RMSNorm, together with the first half of the adapter that reads its result, in one dispatch.
 *   y [rows, width] = the norm of x;   low [rows, ranks] = scale * y aᵀ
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

export interface AdapterInput {
  /** [ranks, width] */
  readonly a: View;
  readonly ranks: number;
  readonly scale: number;
  readonly low: View;
}

const PRODUCT: Pick<Product, 'left' | 'right'> = {
  left: { name: 'y', alongDepth: true },
  right: { name: 'a', alongDepth: true },
};

const kernel = defineKernel('adapterInput', (lanes: number, tile: Tile) => {
  const { threads, declarations } = teams(lanes);
  const height = tileRows(tile);
  const groupRows = (height * threads) / lanes;
  const read = (side: 'left' | 'right', block: number, part: number): string =>
    side === 'left'
      ? `y${part}`
      : `a[${rowOf('a', `min((firstBlock + ${block}u) * 4u + ${part}u, p.ranks - 1u)`)} + step]`;
  const start = (i: number): string => `let row${i} = min(firstRow + ${i}u, p.rows - 1u);
    let xAt${i} = ${rowOf('x', `row${i}`)};
    var squares${i} = vec4f();`;
  const store = (i: number, block: number): string => `{
    let total = teamSum(sum${i}_${block}) * factor${i} * p.scale;
    if (lane == 0u && firstRow + ${i}u < p.rows && (firstBlock + ${block}u) * 4u < p.ranks) {
      low[${rowOf('low', `row${i}`)} + firstBlock + ${block}u] = total;
    }
  }`;
  const end = (i: number): string => `
    let factor${i} = 1.0 / sqrt(dot(teamSum(squares${i}), vec4f(1.0)) / f32(p.quads * 4u) + p.epsilon);
    if (firstBlock == 0u && firstRow + ${i}u < p.rows) {
      if (lane == 0u) { inverseRms[(${rowOf('inverseRms', `row${i}`)}) * 4u] = factor${i}; }
      for (var step = lane; step < p.quads; step += LANES) {
        y[${rowOf('y', `row${i}`)} + step] = x[xAt${i} + step] * factor${i} * (gain[p.gainStart + step] + p.gainOffset);
      }
    }
    ${lines(tile.columnBlocks, (block) => store(i, block))}`;
  return {
    threads,
    reads: { x: 'vec4f', a: 'vec4f', gain: 'vec4f' },
    writes: { y: 'vec4f', low: 'vec4f', inverseRms: 'f32' },
    integers: ['rows', 'quads', 'ranks', ...viewParameterNames('x', 'a', 'y', 'low', 'gain', 'inverseRms')],
    floats: ['scale', 'epsilon', 'gainOffset'],
    declarations,
    body: `
      teamThread = thread;
      let lane = thread % LANES;
      let down = (p.rows + ${groupRows - 1}u) / ${groupRows}u;
      let firstRow = group % down * ${groupRows}u + thread / LANES * ${height}u;
      let firstBlock = group / down * ${tile.columnBlocks}u;
      ${lanes === 1 ? 'if (firstRow >= p.rows) { return; }' : ''}
      ${lines(height, start)}
      ${declareSums(tile)}
      for (var step = lane; step < p.quads; step += LANES) {
        let gains = (gain[p.gainStart + step] + p.gainOffset);
        ${lines(height, (i) => `let x${i} = x[xAt${i} + step]; squares${i} += x${i} * x${i}; let y${i} = x${i} * gains;`)}
        ${multiplyStep(PRODUCT, tile, read, 'left')}
      }
      ${lines(height, end)}`,
  };
});

/** Up to this many rows, as in decoding, a card needs wide teams to be kept busy. */
const FEW_ROWS = 128;

/** As `rmsNorm`, for one head. */
export function rmsNormIntoAdapter(gpu: Gpu, norm: Norm, y: View, epsilon: number, adapter: AdapterInput): void {
  const { rows, width, x, gain, gainOffset = 0, inverseRms } = norm;
  const { a, ranks, scale, low } = adapter;
  // A dispatch costs the CPU next to nothing, so there the two are not fused.
  if (gpu.kind === 'cpu') {
    rmsNorm(gpu, norm, y, epsilon);
    matmul(gpu, { layout: 'nt', rows, columns: ranks, depth: width, a: y, b: a, c: low, scale });
    return;
  }
  const lanes = gpu.tuning === 'software' ? 1 : rows <= FEW_ROWS ? 64 : 16;
  const tile = lanes === 1 ? { rowBlocks: 1, columnBlocks: 4, oneRow: rows <= 16 } : { rowBlocks: 1, columnBlocks: 1 };
  const [height, columns] = [tileRows(tile), 4 * tile.columnBlocks];
  const teamsInGroup = teams(lanes).threads / lanes;
  const groups = Math.ceil(rows / (height * teamsInGroup)) * Math.ceil(ranks / columns);
  const steps = groups * teamsInGroup * width;
  gpu.dispatch(kernel(lanes, tile), {
    ...bindViews({ x, gain, inverseRms, y, a, low }, { rows, quads: width / 4, ranks, scale, epsilon, gainOffset }),
    groups,
    work: rows * width * (50 + 2 * ranks),
    cost: () => ({ flops: 2 * steps * height * columns, loadedBytes: 4 * (steps * (height + columns) + rows * width) }),
  });
}
