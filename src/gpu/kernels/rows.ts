/**
 * Picks rows of a table by id, and adds rows back: the embedding and its gradient, and the rows that the head reads.
 * A table may be one shard of a larger one; ids outside the shard are left to the other shards.
 */
import type { Gpu } from '../device.ts';
import { defineKernel, ELEMENT_PROLOGUE, ELEMENT_THREADS, elementGrid } from '../kernel.ts';
import {
  bindViews,
  quadReader,
  quadType,
  rowOf,
  viewParameterNames,
  type DeviceBuffer,
  type Encoding,
  type View,
} from '../view.ts';

/** Rows `firstRow` up to `firstRow + rows` of a matrix. */
export interface Shard {
  readonly view: View;
  readonly firstRow: number;
  readonly rows: number;
}

export interface RowTransfer {
  readonly table: Shard;
  /** u32 each; row i of `picked` is row ids[firstId + i] of the table. */
  readonly ids: DeviceBuffer;
  readonly firstId: number;
  readonly picked: View;
  readonly rows: number;
  readonly width: number;
}

const INTEGERS = ['rows', 'across', 'firstId', 'firstRow', 'tableRows', ...viewParameterNames('table', 'picked')];

const FIND_ROW = `${ELEMENT_PROLOGUE}
  let id = ids[p.firstId + row];
  if (id < p.firstRow || id >= p.firstRow + p.tableRows) { return; }
  let index = ${rowOf('table', 'id - p.firstRow')} + column;`;

const gatherKernel = defineKernel('gatherRows', (dtype: Encoding) => ({
  threads: ELEMENT_THREADS,
  reads: { table: quadType(dtype), ids: 'u32' },
  writes: { picked: 'vec4f' },
  integers: INTEGERS,
  declarations: quadReader('table', dtype),
  body: `${FIND_ROW}
    picked[${rowOf('picked', 'row')} + column] = tableQuad(index);`,
}));

const NOT_FIRST = 0x8000_0000;

const scatterKernel = defineKernel('scatterRows', () => ({
  threads: ELEMENT_THREADS,
  reads: { picked: 'vec4f', ids: 'u32', links: 'u32' },
  writes: { table: 'vec4f' },
  integers: INTEGERS,
  body: `${FIND_ROW}
    if (links[p.firstId + row] >= ${NOT_FIRST}u) { return; }
    var total = table[index];
    var source = row;
    loop {
      total += picked[${rowOf('picked', 'source')} + column];
      let gap = links[p.firstId + source] % ${NOT_FIRST}u;
      if (gap == 0u) { break; }
      source += gap;
    }
    table[index] = total;`,
}));

/** There are no float atomics, so rows with the same id are chained, and the first of them adds them all. */
export function linkRepeats(ids: ArrayLike<number>): Uint32Array {
  const links = new Uint32Array(ids.length);
  const latest = new Map<number, number>();
  for (let row = 0; row < ids.length; row++) {
    const previous = latest.get(ids[row]);
    if (previous !== undefined) {
      links[previous] += row - previous;
      links[row] = NOT_FIRST;
    }
    latest.set(ids[row], row);
  }
  return links;
}

function bind({ table, firstId, picked, rows, width }: RowTransfer): ReturnType<typeof bindViews> {
  const parameters = { rows, across: width / 4, firstId, firstRow: table.firstRow, tableRows: table.rows };
  return bindViews({ table: table.view, picked }, parameters);
}

export function gatherRows(gpu: Gpu, job: RowTransfer): void {
  const { buffers, parameters } = bind(job);
  gpu.dispatch(gatherKernel(job.table.view.dtype), {
    buffers: { ...buffers, ids: job.ids },
    parameters,
    ...elementGrid(job.rows, job.width / 4),
  });
}

/** Adds `picked` to the table. `links` is `linkRepeats` of the ids, indexed as they are. */
export function scatterRows(gpu: Gpu, job: RowTransfer, links: DeviceBuffer): void {
  const { buffers, parameters } = bind(job);
  gpu.dispatch(scatterKernel(), {
    buffers: { ...buffers, ids: job.ids, links },
    parameters,
    ...elementGrid(job.rows, job.width / 4),
  });
}
