/**
 * The variants for many rows on a graphics card. A workgroup is a grid of threads, each with a tile in its registers,
 * and works from slabs of depth 16 that it stages in workgroup memory. Neighbouring threads load neighbouring quads, and a
 * slab is laid out [part][step][block], with a quad of padding after each row of blocks, so that they meet no bank
 * conflicts in it. With `half`, a slab and its sums are f16, which many cards multiply at twice the rate.
 */
import { defineKernel, lines } from '../../kernel.ts';
import { declareSums, inHalves, matmulSource, multiplyStep, products, storeSums } from './blocks.ts';
import type { Operand, Product, Signature, Tile, Variant } from './blocks.ts';

/** A thread's tile, and the workgroup's threads in each direction. */
interface Tiling extends Tile {
  readonly down: number;
  readonly across: number;
}

type Side = 'left' | 'right';

const STEPS = 4;
const SLAB_ROWS = 4 * STEPS;

function blocksOf(tiling: Tiling, side: Side): number {
  return side === 'left' ? tiling.down * tiling.rowBlocks : tiling.across * tiling.columnBlocks;
}

function stage(tiling: Tiling, side: Side, { name, alongDepth }: Operand, steps: string): string {
  const [blocks, threads] = [blocksOf(tiling, side), tiling.down * tiling.across];
  const position = alongDepth
    ? `let step = i % ${STEPS}u; let part = i / ${STEPS}u % 4u; let block = i / ${4 * STEPS}u;`
    : `let block = i % ${blocks}u; let part = i / ${blocks}u % 4u; let step = i / ${4 * blocks}u;`;
  return lines(
    (SLAB_ROWS * blocks) / threads,
    (round) => `{
      let i = thread + ${round * threads}u;
      ${position}
      var quad = vec4f();
      if (first + step < ${steps}) { quad = ${name}Part(${side}Origin + block, first + step, part); }
      ${side}Slab[(part * ${STEPS}u + step) * ${blocks + 1}u + block] = ${tiling.half ? 'vec4h(quad)' : 'quad'};
    }`,
  );
}

const kernel = defineKernel('matmul.tiled', (signature: Signature, tiling: Tiling) => {
  const { down, across, rowBlocks, half } = tiling;
  const [leftBlocks, rightBlocks] = [blocksOf(tiling, 'left'), blocksOf(tiling, 'right')];
  // A thread's column blocks lie a row of threads apart, so that neighbours read and write neighbouring quads.
  const read = (side: Side, block: number, part: number): string =>
    `${side}Slab[(${part * STEPS}u + step) * ${blocksOf(tiling, side) + 1}u + ${side}Own + ${side === 'left' ? block : block * across}u]`;
  const multiplySlab = (product: Product): string => {
    const steps = `for (var step = 0u; step < ${STEPS}u; step++) { ${multiplyStep(product, tiling, read)} }`;
    return half ? inHalves(tiling, steps) : steps;
  };
  const quad = half ? 'vec4h' : 'vec4f';
  const loops = products(signature).map(
    (product) => `for (var first = 0u; first < ${product.steps}; first += ${STEPS}u) {
      ${stage(tiling, 'left', product.left, product.steps)}
      ${stage(tiling, 'right', product.right, product.steps)}
      workgroupBarrier();
      ${multiplySlab(product)}
      workgroupBarrier();
    }`,
  );
  return matmulSource(signature, {
    feature: half ? 'shader-f16' : undefined,
    threads: down * across,
    declarations: `
      var<workgroup> leftSlab: array<${quad}, ${SLAB_ROWS * (leftBlocks + 1)}>;
      var<workgroup> rightSlab: array<${quad}, ${SLAB_ROWS * (rightBlocks + 1)}>;`,
    body: `
      let groupsAcross = (p.columns / 4u + ${rightBlocks - 1}u) / ${rightBlocks}u;
      let leftOrigin = group / groupsAcross * ${leftBlocks}u;
      let rightOrigin = group % groupsAcross * ${rightBlocks}u;
      let leftOwn = thread / ${across}u * ${rowBlocks}u;
      let rightOwn = thread % ${across}u;
      ${declareSums(tiling)}
      ${loops.join('\n')}
      let rowBlock = leftOrigin + leftOwn;
      let columnBlock = rightOrigin + rightOwn;
      ${storeSums(tiling, across)}`,
  });
});

export function tiled(tiling: Tiling): Variant {
  const [height, width] = [4 * blocksOf(tiling, 'left'), 4 * blocksOf(tiling, 'right')];
  return (signature, rows, columns) => {
    const groups = Math.ceil(rows / height) * Math.ceil(columns / width);
    return { kernel: kernel(signature, tiling), groups, tiles: groups, height, width };
  };
}
