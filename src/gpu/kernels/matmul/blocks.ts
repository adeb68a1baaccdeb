/**
 * What every matmul variant shares. An operand is read in *blocks* of 4 items (rows of the left operand, columns of
 * the right) by 4 steps of depth. A block is four quads whichever way the operand is stored; only the meaning of
 * "which quad" and "which component" swaps. A variant decides which thread reads which block, and from where.
 */
import { lines, type Kernel, type KernelSource } from '../../kernel.ts';
import { quadReader, quadType, rowOf, viewParameterNames, type Encoding } from '../../view.ts';

/** Which operands are stored transposed, as in BLAS: `nt` is a forward pass, `nn` its input gradient, `tn` its weight gradient. */
export type Transposition = 'nt' | 'nn' | 'tn';

export interface Signature {
  readonly layout: Transposition;
  /** The type of `b`. Everything else is f32. */
  readonly dtype: Encoding;
  readonly second: boolean;
  readonly bias: boolean;
  readonly addend: boolean;
}

export interface Operand {
  readonly name: string;
  /** Whether a quad runs along the depth; otherwise it runs along the items. */
  readonly alongDepth: boolean;
}

export interface Product {
  readonly left: Operand;
  readonly right: Operand;
  /** WGSL for its depth, in elements and in blocks. */
  readonly depth: string;
  readonly steps: string;
}

/** A thread's share of the output, in blocks. */
export interface Tile {
  readonly rowBlocks: number;
  readonly columnBlocks: number;
  /** A tile of one row block that works on its first row alone. */
  readonly oneRow?: boolean;
  /** Asks for `fma`, which a card's compiler makes by itself and lavapipe's does not. */
  readonly fused?: boolean;
  /** Reads f16 quads, and adds to the f16 sums that `inHalves` declares. */
  readonly half?: boolean;
}

export function tileRows({ rowBlocks, oneRow }: Tile): number {
  return oneRow ? 1 : rowBlocks * 4;
}

/** What a product of layout `nt` may do besides, in the same dispatch. */
export interface Fusion {
  /** Makes the second product's left operand, of this many columns, from `a` and the adapter. */
  readonly ranks?: number;
  /** Applies SwiGLU to its output. */
  readonly gated?: boolean;
}

/** How a variant runs one product. */
export interface Launch {
  readonly kernel: Kernel;
  readonly groups: number;
  /** A tile of outputs loads each of its operands' quads once. */
  readonly tiles: number;
  readonly height: number;
  readonly width: number;
  /** What it does of the fusion that was wanted. */
  readonly fusion?: Fusion;
}

export type Variant = (signature: Signature, rows: number, columns: number, wanted: Fusion) => Launch;

export function products({ layout, second }: Signature): Product[] {
  return (second ? ['', '2'] : ['']).map((suffix) => ({
    left: { name: `a${suffix}`, alongDepth: layout !== 'tn' },
    right: { name: `b${suffix}`, alongDepth: layout === 'nt' },
    depth: `p.depth${suffix}`,
    steps: `(p.depth${suffix} + 3u) / 4u`,
  }));
}

/** Declares `<operand>Part(block, step, part)`: one quad of a block. Items past the edge repeat the last one. */
function partReader({ name, alongDepth }: Operand, items: string, depth: string, ragged: boolean): string {
  const quad = alongDepth
    ? `${name}Quad(${rowOf(name, `min(block * 4u + part, ${items} - 1u)`)} + step)`
    : `${name}Quad(${rowOf(name, `min(step * 4u + part, ${depth} - 1u)`)} + min(block, ${items} / 4u - 1u))`;
  const value = ragged ? `select(vec4f(), ${quad}, step * 4u + part < ${depth})` : quad;
  return `fn ${name}Part(block: u32, step: u32, part: u32) -> vec4f { return ${value}; }`;
}

export function declareSums(tile: Tile): string {
  return lines(tileRows(tile), (row) => lines(tile.columnBlocks, (block) => `var sum${row}_${block} = vec4f();`));
}

/** Lets `steps` add up in f16, and then adds what they made to the tile's sums. */
export function inHalves(tile: Tile, steps: string): string {
  const forEach = (code: (at: string) => string): string =>
    lines(tileRows(tile), (row) => lines(tile.columnBlocks, (block) => code(`${row}_${block}`)));
  return `${forEach((at) => `var half${at} = vec4h();`)} ${steps} ${forEach((at) => `sum${at} += vec4f(half${at});`)}`;
}

/** Adds one step of depth to a tile's sums. `read` gives WGSL for one quad of one of the thread's blocks. */
export function multiplyStep(
  { left, right }: Pick<Product, 'left' | 'right'>,
  { rowBlocks, columnBlocks, oneRow, fused, half }: Tile,
  read: (side: 'left' | 'right', block: number, part: number) => string,
  /** The side that is held in registers while the other streams past. */
  held: 'left' | 'right' = 'right',
): string {
  const load = (side: 'left' | 'right', block: number): string => {
    if (side === 'left' && oneRow) return `let left0 = array(${read(side, 0, 0)});`;
    const parts = [0, 1, 2, 3].map((part) => read(side, block, part)).join(', ');
    // Column k of the right block is depth k, and column i of the left block is row i.
    const transposed = side === 'left' ? !left.alongDepth : right.alongDepth;
    const matrix = `mat4x4${half ? 'h' : 'f'}(${parts})`;
    return `let ${side}${block} = ${transposed ? `transpose(${matrix})` : matrix};`;
  };
  const multiply = (rowBlock: number, columnBlock: number): string =>
    lines(oneRow ? 1 : 4, (i) => {
      const sum = `${half ? 'half' : 'sum'}${rowBlock * 4 + i}_${columnBlock}`;
      const factors = [0, 1, 2, 3].map((k) => [`right${columnBlock}[${k}]`, `left${rowBlock}[${i}][${k}]`]);
      const add = (total: string, [quad, scalar]: string[]): string =>
        fused ? `fma(${quad}, vec4f(${scalar}), ${total})` : `${total} + ${quad} * ${scalar}`;
      return `${sum} = ${factors.reduce(add, sum)};`;
    });
  return held === 'right'
    ? lines(columnBlocks, (j) => load('right', j)) +
        lines(rowBlocks, (i) => load('left', i) + lines(columnBlocks, (j) => multiply(i, j)))
    : lines(rowBlocks, (i) => load('left', i)) +
        lines(columnBlocks, (j) => load('right', j) + lines(rowBlocks, (i) => multiply(i, j)));
}

/** Writes a tile whose first blocks are the WGSL values `rowBlock` and `columnBlock`. Its column blocks lie `apart`. */
export function storeSums(tile: Tile, apart = 1): string {
  return lines(tileRows(tile), (row) =>
    lines(tile.columnBlocks, (j) => `store(rowBlock * 4u + ${row}u, columnBlock + ${j * apart}u, sum${row}_${j});`),
  );
}

/** Completes a variant with the buffers, readers and `store` that its signature calls for. */
export function matmulSource(
  signature: Signature,
  variant: Pick<KernelSource, 'feature' | 'threads' | 'declarations' | 'body'>,
): KernelSource {
  const { layout, dtype, second, bias, addend } = signature;
  const inputs: Record<string, Encoding> = {
    a: 'f32',
    b: dtype,
    ...(second && { a2: 'f32', b2: 'f32' }),
    ...(bias && { bias: 'f32' }),
    ...(addend && { addend: 'f32' }),
  };
  const readers = products(signature).map(
    ({ left, right, depth }) =>
      `${partReader(left, 'p.rows', depth, layout === 'tn')}\n${partReader(right, 'p.columns', depth, false)}`,
  );
  return {
    ...variant,
    reads: Object.fromEntries(Object.entries(inputs).map(([name, type]) => [name, quadType(type)])),
    writes: { c: 'vec4f' },
    integers: ['rows', 'columns', 'depth', 'depth2', 'accumulate', ...viewParameterNames(...Object.keys(inputs), 'c')],
    floats: ['scale'],
    declarations: `
      ${Object.entries(inputs)
        .map(([name, type]) => quadReader(name, type))
        .join('\n')}
      ${readers.join('\n')}
      fn store(row: u32, block: u32, sum: vec4f) -> vec4f {
        if (row >= p.rows || block * 4u >= p.columns) { return sum; }
        var value = p.scale * sum;
        ${bias ? 'value += bias[p.biasStart + block];' : ''}
        ${addend ? `value += addend[${rowOf('addend', 'row')} + block];` : ''}
        let index = ${rowOf('c', 'row')} + block;
        if (p.accumulate != 0u) { value += c[index]; }
        c[index] = value;
        return value;
      }
      ${variant.declarations ?? ''}`,
  };
}
