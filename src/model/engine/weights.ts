/**
 * The matrices of a layout, on the GPU. One that exceeds a binding is cut into *shards* of whole rows.
 * Trained shards are packed into a few *arenas*, so that the optimiser takes a dispatch an arena rather than one a
 * tensor. An arena has several *banks* with the same layout: the values, their gradients, Adam's moments, and so on.
 */
import type { Shard } from '../../gpu/kernels/rows.ts';
import { bytesPerElement, type DeviceBuffer, type View } from '../../gpu/view.ts';
import type { Allocator } from './allocator.ts';
import type { Matrix, MatrixSet, WeightLayout } from './layout.ts';

export type Bank = 'values' | 'gradients' | 'firstMoments' | 'secondMoments' | 'reference';

/** Those that a checkpoint holds as the optimiser's state. */
export function savedBanks({ reference }: { readonly reference?: boolean }): Bank[] {
  return ['firstMoments', 'secondMoments', ...(reference ? (['reference'] as const) : [])];
}

export interface Arena {
  readonly decays: boolean;
  readonly banks: ReadonlyMap<Bank, DeviceBuffer>;
}

export function bankOf({ banks }: Arena, bank: Bank): DeviceBuffer {
  const buffer = banks.get(bank);
  if (!buffer) throw new Error(`This policy was planned without "${bank}"`);
  return buffer;
}

function cut({ rows, columns, dtype }: Matrix, maxBytes: number): { firstRow: number; rows: number }[] {
  const most = Math.floor(maxBytes / (columns * bytesPerElement(dtype)) / 4) * 4;
  return Array.from({ length: Math.ceil(rows / most) }, (_, i) => ({
    firstRow: i * most,
    rows: Math.min(most, rows - i * most),
  }));
}

function frozenOf({ matrices }: MatrixSet): Matrix[] {
  return matrices.filter(({ trained }) => !trained);
}

export class Weights<Laid extends MatrixSet = WeightLayout> {
  readonly arenas: Arena[] = [];
  private readonly placed = new Map<Matrix, Map<Bank, Shard[]>>();

  constructor(
    allocator: Allocator,
    readonly layout: Laid,
    banks: readonly Bank[],
    maxBytes: number,
    /** Has the same frozen weights, which are then shared with it. */
    lender?: Weights,
  ) {
    const lent = lender && frozenOf(lender.layout).map((matrix) => lender.shards(matrix));
    for (const [index, matrix] of frozenOf(layout).entries()) {
      if (lent) {
        for (const { view } of lent[index]) allocator.borrow(view.buffer);
        for (const shard of lent[index]) this.place(matrix, 'values', shard);
        continue;
      }
      const { columns, dtype, blocks } = matrix;
      for (const { firstRow, rows } of cut(matrix, maxBytes)) {
        const buffer = allocator.words(blocks[0].tensor, (rows * columns * bytesPerElement(dtype)) / 4);
        this.place(matrix, 'values', { view: { buffer, dtype, offset: 0, stride: columns }, firstRow, rows });
      }
    }
    for (const decays of [true, false]) {
      const matrices = layout.matrices.filter((matrix) => matrix.trained && matrix.decays === decays);
      for (const { size, members } of packArenas(matrices, maxBytes)) {
        const arena = { decays, banks: new Map(banks.map((bank) => [bank, allocator.words(bank, size)])) };
        this.arenas.push(arena);
        for (const { matrix, offset, firstRow, rows } of members) {
          for (const [bank, buffer] of arena.banks) {
            this.place(matrix, bank, {
              view: { buffer, dtype: 'f32', offset, stride: matrix.columns },
              firstRow,
              rows,
            });
          }
        }
      }
    }
  }

  shards(matrix: Matrix, bank: Bank = 'values'): readonly Shard[] {
    const shards = this.placed.get(matrix)?.get(bank);
    if (!shards) throw new Error(`${matrix.blocks[0].tensor} has no "${bank}"`);
    return shards;
  }

  /** For vectors and adapters, which are far smaller than a binding. */
  whole(matrix: Matrix, bank: Bank = 'values'): View {
    const shards = this.shards(matrix, bank);
    if (shards.length > 1) throw new Error(`${matrix.blocks[0].tensor} does not fit in one binding`);
    return shards[0].view;
  }

  private place(matrix: Matrix, bank: Bank, shard: Shard): void {
    const banks = this.placed.get(matrix) ?? new Map<Bank, Shard[]>();
    this.placed.set(matrix, banks.set(bank, [...(banks.get(bank) ?? []), shard]));
  }
}

interface PackedArena {
  /** In elements. */
  size: number;
  readonly members: { matrix: Matrix; offset: number; firstRow: number; rows: number }[];
}

function packArenas(matrices: readonly Matrix[], maxBytes: number): PackedArena[] {
  const arenas: PackedArena[] = [];
  for (const matrix of matrices) {
    for (const shard of cut(matrix, maxBytes)) {
      const size = shard.rows * matrix.columns;
      let arena = arenas.at(-1);
      if (!arena || (arena.size + size) * 4 > maxBytes) arenas.push((arena = { size: 0, members: [] }));
      arena.members.push({ matrix, offset: arena.size, ...shard });
      arena.size += size;
    }
  }
  return arenas;
}
