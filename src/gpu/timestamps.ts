/** Times compute passes on the GPU's own clock. Chrome rounds each stamp to 0.1 ms, which evens out over many passes. */
import type { WebGpu } from './webgpu.ts';

/** WebGPU's most for one query set. */
const QUERIES = 4096;

export class Timestamps<Label> {
  private readonly sets: { readonly querySet: GPUQuerySet; readonly labels: Label[] }[] = [];

  constructor(private readonly gpu: WebGpu) {}

  /** For a pass that is about to begin. */
  next(label: Label): GPUComputePassTimestampWrites {
    const { sets } = this;
    if ((sets.at(-1)?.labels.length ?? Infinity) >= QUERIES / 2) {
      sets.push({ querySet: this.gpu.device.createQuerySet({ type: 'timestamp', count: QUERIES }), labels: [] });
    }
    const { querySet, labels } = sets[sets.length - 1];
    const end = 2 * labels.push(label) - 1;
    return { querySet, beginningOfPassWriteIndex: end - 1, endOfPassWriteIndex: end };
  }

  /** The milliseconds of each label's passes. */
  async totals(): Promise<Map<Label, number>> {
    const { gpu } = this;
    const totals = new Map<Label, number>();
    const usage = GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC;
    const stamps = gpu.device.createBuffer({ size: 8 * QUERIES, usage });
    for (const { querySet, labels } of this.sets.splice(0)) {
      gpu.encode((encoder) => encoder.resolveQuerySet(querySet, 0, 2 * labels.length, stamps, 0));
      const nanoseconds = new BigInt64Array(await gpu.read(stamps));
      labels.forEach((label, i) => {
        // A GPU's clock may be reset between two stamps.
        const ms = Math.max(0, Number(nanoseconds[2 * i + 1] - nanoseconds[2 * i])) / 1e6;
        totals.set(label, (totals.get(label) ?? 0) + ms);
      });
      querySet.destroy();
    }
    stamps.destroy();
    return totals;
  }
}
