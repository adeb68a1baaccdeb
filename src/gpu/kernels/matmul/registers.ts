/**
 * The variant for software adapters: no workgroup memory, no barriers, and a large tile in each thread.
 * Their threads are the lanes of a CPU vector, and a load whose address differs between lanes is a slow gather.
 * So a workgroup spreads along one axis only: the other operand's addresses then depend on the workgroup alone,
 * and compile to scalar loads.
 */
import { defineKernel, lines } from '../../kernel.ts';
import { declareSums, matmulSource, multiplyStep, products, storeSums, tileRows } from './blocks.ts';
import type { Product, Signature, Tile, Variant } from './blocks.ts';

interface RegisterTile extends Tile {
  readonly spread: 'rows' | 'columns';
  /** The lanes of the adapter's vectors. */
  readonly threads: number;
  /** Whether to prefetch a right operand whose steps lie a row apart. */
  readonly prefetches?: boolean;
}

const STEPS_PREFETCHED = 4;
/** It never stores, but the compiler cannot tell. */
const KEEP_PREFETCHES = 'if (p.rows == 0u) { c[0].x = prefetched; }';

/**
 * A CPU does not foresee reads that are a row apart, and gathers are too long for their cache misses to overlap.
 * WGSL has no prefetch, so this reads one element from each row of this step and the next few, in a burst of short loads.
 */
function prefetch({ right }: Product): string {
  return `if (step % ${STEPS_PREFETCHED}u == 0u) {
    ${lines(4 * STEPS_PREFETCHED, (row) => `prefetched += ${right.name}Part(columnBlock, step, ${row}u).x;`)}
  }`;
}

function groupBlocks({ spread, threads, rowBlocks, columnBlocks }: RegisterTile): [rows: number, columns: number] {
  return spread === 'rows' ? [rowBlocks * threads, columnBlocks] : [rowBlocks, columnBlocks * threads];
}

const kernel = defineKernel('matmul.registers', (signature: Signature, tile: RegisterTile) => {
  const [rowBlocks, columnBlocks] = groupBlocks(tile);
  const alongRows = tile.spread === 'rows';
  const prefetches = tile.prefetches && signature.layout !== 'nt';
  const loops = products(signature).map((product) => {
    const read = (side: 'left' | 'right', block: number, part: number): string =>
      `${product[side].name}Part(${side === 'left' ? 'rowBlock' : 'columnBlock'} + ${block}u, step, ${part}u)`;
    return `for (var step = 0u; step < ${product.steps}; step++) {
      ${prefetches ? prefetch(product) : ''}
      ${multiplyStep(product, tile, read, alongRows ? 'left' : 'right')}
    }`;
  });
  return matmulSource(signature, {
    threads: tile.threads,
    body: `
      let across = (p.columns / 4u + ${columnBlocks - 1}u) / ${columnBlocks}u;
      let rowBlock = group / across * ${rowBlocks}u ${alongRows ? `+ thread * ${tile.rowBlocks}u` : ''};
      let columnBlock = group % across * ${columnBlocks}u ${alongRows ? '' : `+ thread * ${tile.columnBlocks}u`};
      ${declareSums(tile)}
      ${prefetches ? 'var prefetched = 0.0;' : ''}
      ${loops.join('\n')}
      ${prefetches ? KEEP_PREFETCHES : ''}
      ${storeSums(tile)}`,
  });
});

export function inRegisters(tile: RegisterTile): Variant {
  const [rowBlocks, columnBlocks] = groupBlocks(tile);
  return (signature, rows, columns) => {
    const groups = Math.ceil(rows / (4 * rowBlocks)) * Math.ceil(columns / (4 * columnBlocks));
    const [height, width] = [tileRows(tile), 4 * tile.columnBlocks];
    return { kernel: kernel(signature, tile), groups, tiles: groups * tile.threads, height, width };
  };
}
