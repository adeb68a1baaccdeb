/**
 * The two products that tiled attention is made of. A workgroup *owns* 16 or 32 vectors, and meets the *others* in blocks
 * of 32. Both pass through workgroup memory a chunk of 8 quads at a time, so its use does not grow with a head's width.
 *
 * Threads are 16 down by 8 across. A thread has the own vectors `down + 16 i`. Of their dot products it has those with the
 * others `across + 8 j`, as one quad; of their sums, quad `across` of each chunk. Eight neighbours load 128 bytes together.
 */
import { lines } from '../../kernel.ts';

export const THREADS = 128;
export const BLOCK = 32;
const DOWN = 16;
const CHUNK = 8;
/** With a quad of padding, against bank conflicts. */
const STRIDE = CHUNK + 1;
/** So that with its dot products and their operands, a thread has at most 64 floats live. */
const MOST_SUM_QUADS = 8;

export interface Tile {
  /** In a head. */
  readonly quads: number;
  /** A thread's own vectors. */
  readonly height: number;
}

/** The tallest in which a thread can keep `sums` sums of each own vector. */
export function tileFor(headWidth: number, sums: number): Tile {
  const quads = headWidth / 4;
  return { quads, height: 2 * sums * Math.ceil(quads / CHUNK) <= MOST_SUM_QUADS ? 2 : 1 };
}

export function ownCount({ height }: Tile): number {
  return DOWN * height;
}

/** A buffer, and WGSL for the first quad there of the thread's i-th vector. Of the others it stages `down` and `down + 16`. */
export type Vectors = readonly [buffer: string, at: (i: number) => string];

export function tileDeclarations(tile: Tile): string {
  return `
    var<workgroup> ownSlab: array<vec4f, ${ownCount(tile) * STRIDE}>;
    var<workgroup> otherSlab: array<vec4f, ${BLOCK * STRIDE}>;
    var<workgroup> weights: array<vec4f, ${ownCount(tile) * STRIDE}>;
    var<workgroup> shares: array<f32, ${ownCount(tile) * STRIDE}>;`;
}

/** Defines `down`, `across` and `cell`, the thread's place in a slab. */
export const TILE_PROLOGUE = `
  let down = thread / ${CHUNK}u;
  let across = thread % ${CHUNK}u;
  let cell = down * ${STRIDE}u + across;`;

/** WGSL for the number, within the tile or the block, of the thread's i-th vector. */
export function nth(i: number): string {
  return `(down + ${DOWN * i}u)`;
}

/** WGSL for the numbers, within the block, of the others in a thread's quad of dot products. */
export const OTHERS = `(across + vec4u(0u, ${CHUNK}u, ${2 * CHUNK}u, ${3 * CHUNK}u))`;

const cellOf = (i: number): string => `cell + ${i * DOWN * STRIDE}u`;

/** Loads come before the barrier, so that they overlap the wait for the slabs' last readers. */
function stage({ quads }: Tile, chunk: string, parts: readonly [string, number, Vectors][], also = ''): string {
  const each = (code: (slab: string, i: number, vectors: Vectors) => string): string =>
    parts.map(([slab, count, vectors]) => lines(count, (i) => code(slab, i, vectors))).join('\n');
  return `let quad = ${chunk} * ${CHUNK}u + across;
    ${each((slab, i) => `var ${slab}${i} = vec4f();`)}
    if (quad < ${quads}u) { ${each((slab, i, [buffer, at]) => `${slab}${i} = ${buffer}[${at(i)} + quad];`)} }
    workgroupBarrier();
    ${each((slab, i) => `${slab}Slab[${cellOf(i)}] = ${slab}${i};`)}
    ${also}
    workgroupBarrier();`;
}

/** Defines `<name><i>`: the dot products of the thread's i-th own vector with its four others. */
export function dots(tile: Tile, name: string, own: Vectors, others: Vectors): string {
  const { quads, height } = tile;
  const withOther = (j: number): string => `{
    let other = otherSlab[(across + ${CHUNK * j}u) * ${STRIDE}u + step];
    ${lines(height, (i) => `${name}${i}[${j}] += dot(held${i}, other);`)}
  }`;
  const slabs: [string, number, Vectors][] = [
    ['own', height, own],
    ['other', BLOCK / DOWN, others],
  ];
  return `${lines(height, (i) => `var ${name}${i} = vec4f();`)}
    for (var chunk = 0u; chunk < ${Math.ceil(quads / CHUNK)}u; chunk++) {
      ${stage(tile, 'chunk', slabs)}
      for (var step = 0u; step < ${Math.min(quads, CHUNK)}u; step++) {
        ${lines(height, (i) => `let held${i} = ownSlab[${nth(i)} * ${STRIDE}u + step];`)}
        ${lines(4, withOther)}
      }
    }`;
}

/** WGSL for each quad of the sums called `name`, given its name, its own vector's i, and WGSL for its place in a head. */
export function eachSum(tile: Tile, name: string, code: (sum: string, i: number, quad: string) => string): string {
  return lines(Math.ceil(tile.quads / CHUNK), (chunk) =>
    lines(tile.height, (i) => code(`${name}${i}_${chunk}`, i, `(${chunk * CHUNK}u + across)`)),
  );
}

/** Adds the others to the sums called `name`, weighted by `<by><i>`, which are laid out as dot products are. */
export function mix(tile: Tile, name: string, by: string, others: Vectors): string {
  const { quads, height } = tile;
  const share = lines(height, (i) => `weights[${cellOf(i)}] = ${by}${i};`);
  return lines(Math.ceil(quads / CHUNK), (chunk) => {
    const withOther = (j: number): string => `{
      let other = otherSlab[(step + ${CHUNK * j}u) * ${STRIDE}u + across];
      ${lines(height, (i) => `${name}${i}_${chunk} += held${i}[${j}] * other;`)}
    }`;
    return `{
      ${stage(tile, `${chunk}u`, [['other', BLOCK / DOWN, others]], chunk === 0 ? share : '')}
      for (var step = 0u; step < ${CHUNK}u; step++) {
        ${lines(height, (i) => `let held${i} = weights[${nth(i)} * ${STRIDE}u + step];`)}
        ${lines(4, withOther)}
      }
    }`;
  });
}

/** Defines `<name><i>`: a number's sum or maximum over the threads across. A barrier must come between two of these. */
export function overAcross({ height }: Tile, name: string, how: 'sum' | 'max', value: (i: number) => string): string {
  const combined = (i: number): string =>
    Array.from({ length: CHUNK }, (_, k) => `shares[${nth(i)} * ${STRIDE}u + ${k}u]`).reduce((a, b) =>
      how === 'sum' ? `${a} + ${b}` : `max(${a}, ${b})`,
    );
  return `${lines(height, (i) => `shares[${cellOf(i)}] = ${value(i)};`)}
    workgroupBarrier();
    ${lines(height, (i) => `let ${name}${i} = ${combined(i)};`)}`;
}
