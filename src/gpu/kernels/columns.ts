/** Moves columns between a wide matrix and a narrow one, whose column j is the wide one's column ids[j]. */
import type { Gpu } from '../device.ts';
import { defineKernel, ELEMENT_PROLOGUE, ELEMENT_THREADS, elementGrid } from '../kernel.ts';
import { bindViews, rowOf, viewParameterNames, type DeviceBuffer, type View } from '../view.ts';

export interface Columns {
  readonly rows: number;
  readonly columns: number;
  /** u32 each, and all different. */
  readonly ids: DeviceBuffer;
  readonly wide: View;
  readonly narrow: View;
}

const kernel = defineKernel('moveColumns', () => ({
  threads: ELEMENT_THREADS,
  reads: { ids: 'u32' },
  writes: { wide: 'f32', narrow: 'f32' },
  integers: ['rows', 'across', 'toWide', ...viewParameterNames('wide', 'narrow')],
  body: `${ELEMENT_PROLOGUE}
    let there = 4u * (${rowOf('wide', 'row')}) + ids[column];
    let here = 4u * (${rowOf('narrow', 'row')}) + column;
    if (p.toWide != 0u) { wide[there] = narrow[here]; } else { narrow[here] = wide[there]; }`,
}));

export function moveColumns(gpu: Gpu, { rows, columns, ids, wide, narrow }: Columns, to: 'wide' | 'narrow'): void {
  const { buffers, parameters } = bindViews({ wide, narrow }, { rows, across: columns, toWide: +(to === 'wide') });
  gpu.dispatch(kernel(), { buffers: { ...buffers, ids }, parameters, ...elementGrid(rows, columns) });
}
