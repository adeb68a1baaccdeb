import type { Gpu } from '../../gpu/device.ts';
import type { DeviceBuffer } from '../../gpu/view.ts';

/** How many allocators hold each buffer, beyond the first. */
const borrowers = new WeakMap<DeviceBuffer, number>();

/** Makes a policy's buffers and remembers them, so that they can all be freed, even after a failed start. */
export class Allocator {
  private readonly buffers = new Set<DeviceBuffer>();

  constructor(readonly gpu: Gpu) {}

  /** `count` zeroed 4-byte words. */
  words(label: string, count: number): DeviceBuffer {
    const buffer = this.gpu.buffer(label, count * 4);
    this.buffers.add(buffer);
    return buffer;
  }

  /** Holds another allocator's buffer too. It lasts until both have let go. */
  borrow(buffer: DeviceBuffer): void {
    borrowers.set(buffer, (borrowers.get(buffer) ?? 0) + 1);
    this.buffers.add(buffer);
  }

  /** The same buffer if it holds `count` words, else a roomier one in its place. The contents are not kept. */
  atLeast(buffer: DeviceBuffer, count: number): DeviceBuffer {
    if (buffer.size >= count * 4) return buffer;
    // First, since a caller for whom there is no room goes on with the buffer that it has.
    const roomier = this.words(buffer.label, 2 * count);
    this.buffers.delete(buffer);
    this.gpu.free(buffer);
    return roomier;
  }

  freeAll(): void {
    for (const buffer of this.buffers) {
      const others = borrowers.get(buffer) ?? 0;
      if (others > 0) borrowers.set(buffer, others - 1);
      else this.gpu.free(buffer);
    }
    this.buffers.clear();
  }
}
