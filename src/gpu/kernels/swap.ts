/** Exchanges the contents of two buffers of one size, with no third. */
import type { Gpu } from '../device.ts';
import { defineKernel, ELEMENT_THREADS, elementGrid } from '../kernel.ts';
import type { DeviceBuffer } from '../view.ts';

const kernel = defineKernel('swap', () => ({
  threads: ELEMENT_THREADS,
  reads: {},
  writes: { a: 'vec4u', b: 'vec4u' },
  integers: ['quads'],
  body: `
    let i = group * ${ELEMENT_THREADS}u + thread;
    if (i >= p.quads) { return; }
    let held = a[i];
    a[i] = b[i];
    b[i] = held;`,
}));

export function swap(gpu: Gpu, a: DeviceBuffer, b: DeviceBuffer): void {
  const quads = a.size / 16;
  gpu.dispatch(kernel(), { buffers: { a, b }, parameters: { quads }, ...elementGrid(quads, 1) });
}
