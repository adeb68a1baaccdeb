/** A replay buffer. An example names its case and its mask, and its state vector is built when it is drawn. */
import { indices } from '../../base/lists.ts';
import type { Random } from '../../base/random.ts';
import type { HostTensor } from '../../model/types.ts';
import type { State } from './cases.ts';

export interface Example extends State {
  /** What the policy is trained towards, rounded to f32. A classifier's example has none: its case has the label. */
  readonly target: readonly number[];
}

/** A mask is stored in words that an f32 holds exactly. */
const WORD_BITS = 24;

export class Replay {
  /** Oldest first. */
  private examples: Example[] = [];
  private readonly words: number;
  private readonly width: number;

  /** A `capacity` of 0 or less keeps everything. */
  constructor(
    private readonly capacity: number,
    slotCount: number,
    targetWidth: number,
  ) {
    this.width = Replay.width(slotCount, targetWidth);
    this.words = this.width - 1 - targetWidth;
  }

  /** How many numbers an example is stored as: its row, its mask and its target. */
  static width(slotCount: number, targetWidth: number): number {
    return 1 + Math.ceil(slotCount / WORD_BITS) + targetWidth;
  }

  add(examples: readonly Example[]): void {
    this.examples = this.examples.concat(examples).slice(this.capacity > 0 ? -this.capacity : 0);
  }

  /** Without replacement. A `count` of 0 or less takes all. */
  draw(count: number, random: Random): Example[] {
    const pool = [...this.examples];
    if (count <= 0 || count >= pool.length) return pool;
    for (let i = 0; i < count; i++) {
      const j = i + random.integer(pool.length - i);
      [pool[i], pool[j]] = [pool[j], pool[i]];
    }
    return pool.slice(0, count);
  }

  toTensor(): HostTensor {
    const { examples, width } = this;
    const shifts = indices(this.words).map((word) => BigInt(word * WORD_BITS));
    const data = new Float32Array(examples.length * width);
    examples.forEach(({ row, mask, target }, index) => {
      const words = shifts.map((shift) => Number(BigInt.asUintN(WORD_BITS, mask >> shift)));
      data.set([row, ...words, ...target], index * width);
    });
    return { shape: [examples.length, width], data };
  }

  restore(data: Float32Array): void {
    this.examples = indices(data.length / this.width).map((index) => {
      const [row, ...rest] = data.subarray(index * this.width, (index + 1) * this.width);
      const words = rest.splice(0, this.words);
      const mask = words.reduceRight((higher, word) => (higher << BigInt(WORD_BITS)) | BigInt(word), 0n);
      return { row, mask, target: rest };
    });
  }
}
