/**
 * The variants for one row on a graphics card, and for any output too small to fill the card with larger
 * tiles. A team makes one small tile, and its lanes split the depth between them. They meet once, in
 * workgroup memory, where each of the first lanes adds up one row of the tile.
 */
import { defineKernel, lines } from '../../kernel.ts';
import { declareSums, matmulSource, multiplyStep, products, tileRows } from './blocks.ts';
import type { Signature, Tile, Variant } from './blocks.ts';

interface SplitTile extends Omit<Tile, 'columnBlocks'> {
  readonly lanes: 16 | 64;
}

const THREADS = 64;
/** With a quad of padding, so that the lanes that add up meet no bank conflicts. */
const STRIDE = THREADS + 1;

const kernel = defineKernel('matmul.split', (signature: Signature, { lanes, ...shape }: SplitTile) => {
  const tile = { ...shape, columnBlocks: 1 };
  const height = tileRows(tile);
  const loops = products(signature).map((product) => {
    const read = (side: 'left' | 'right', block: number, part: number): string =>
      `${product[side].name}Part(${side === 'left' ? `rowBlock + ${block}u` : 'columnBlock'}, step, ${part}u)`;
    return `for (var step = lane; step < ${product.steps}; step += ${lanes}u) { ${multiplyStep(product, tile, read)} }`;
  });
  return matmulSource(signature, {
    threads: THREADS,
    declarations: `var<workgroup> partials: array<vec4f, ${height * STRIDE}>;`,
    body: `
      let lane = thread % ${lanes}u;
      let team = group * ${THREADS / lanes}u + thread / ${lanes}u;
      // Neighbouring teams share their columns, so the weights come from memory once.
      let down = (p.rows + ${height - 1}u) / ${height}u;
      let rowBlock = team % down * ${tile.rowBlocks}u;
      let columnBlock = team / down;
      ${declareSums(tile)}
      ${loops.join('\n')}
      ${lines(height, (row) => `partials[${row * STRIDE}u + thread] = sum${row}_0;`)}
      workgroupBarrier();
      if (lane < ${height}u) {
        var total = vec4f();
        for (var i = 0u; i < ${lanes}u; i++) { total += partials[lane * ${STRIDE}u + thread - lane + i]; }
        store(rowBlock * 4u + lane, columnBlock, total);
      }`,
  });
});

export function splitting(shape: SplitTile): Variant {
  const height = tileRows({ ...shape, columnBlocks: 1 });
  const teamsInGroup = THREADS / shape.lanes;
  return (signature, rows, columns) => {
    const groups = Math.ceil((Math.ceil(rows / height) * (columns / 4)) / teamsInGroup);
    return { kernel: kernel(signature, shape), groups, tiles: groups * teamsInGroup, height, width: 4 };
  };
}
