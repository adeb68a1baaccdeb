/**
 * How a checkpoint's tensors become the engine's matrices. Projections that read the same input are stacked into one
 * matrix, and so are their adapters: the As on top of each other, the Bs along a diagonal. Sizes are padded with zeros
 * to whole quads. Padding and off-diagonal blocks never get a gradient, so they stay zero.
 */
import { Q4_GROUP, roundUpTo4, type Encoding } from '../../gpu/view.ts';
import { decoderName, EMBEDDING, FINAL_NORM, HEAD, normNames, projectionModule } from '../tensor-names.ts';
import {
  loraAt,
  loraScale,
  loraTensorName,
  type Architecture,
  type Dtype,
  type LoraConfig,
  type Projection,
} from '../types.ts';

/** Where one named tensor lies in a matrix. */
export interface Block {
  readonly tensor: string;
  readonly shape: readonly number[];
  readonly row: number;
  readonly column: number;
}

export interface Matrix {
  readonly rows: number;
  readonly columns: number;
  /** How the GPU keeps it. */
  readonly dtype: Encoding;
  /** How it is sent there. Only a 4-bit matrix's differs. */
  readonly sentAs: Dtype;
  readonly trained: boolean;
  /** Norms' gains and biases take no weight decay. */
  readonly decays: boolean;
  readonly blocks: readonly Block[];
}

export interface Linear {
  /** [outputs, inputs] */
  readonly weight: Matrix;
  readonly bias?: Matrix;
  /** There is a scale for each block of `a` and `b`. */
  readonly lora?: { readonly a: Matrix; readonly b: Matrix; readonly scales: readonly number[] };
}

export const LINEAR_NAMES = ['qkv', 'output', 'gateUp', 'down'] as const;
export type LinearName = (typeof LINEAR_NAMES)[number];

export interface Layer extends Readonly<Record<LinearName, Linear>> {
  readonly attentionNorm: Matrix;
  readonly mlpNorm: Matrix;
  readonly headNorms?: { readonly query: Matrix; readonly key: Matrix };
}

/** All that placing and loading weights needs to know. */
export interface MatrixSet {
  readonly matrices: readonly Matrix[];
}

export interface WeightLayout extends MatrixSet {
  readonly architecture: Architecture;
  /** Without it there is no backward pass, and no room is made for one. */
  readonly learns: boolean;
  readonly embedding: Matrix;
  readonly layers: readonly Layer[];
  readonly finalNorm: Matrix;
  readonly head: Linear;
  /** Each of the above, once. */
  readonly matrices: readonly Matrix[];
}

/** A vector is a matrix of one row. */
export function extent({ shape }: Block): { rows: number; columns: number } {
  return shape.length === 1 ? { rows: 1, columns: shape[0] } : { rows: shape[0], columns: shape[1] };
}

export interface LayoutOptions {
  readonly lora?: LoraConfig;
  /** True by default. */
  readonly learns?: boolean;
  /** Keeps the layers' frozen projections in 4 bits, if their rows are whole groups. The embedding and the head are not. */
  readonly inFourBits?: boolean;
}

/** A model that learns with no `lora` has every weight trained, in f32. Otherwise the base keeps its stored type. */
export function layOut(
  architecture: Architecture,
  storedType: (tensor: string) => Dtype,
  { lora, learns = true, inFourBits }: LayoutOptions,
): WeightLayout {
  const { width, headWidth, vocabSize } = architecture;
  const matrices: Matrix[] = [];

  function matrix(
    kind: 'table' | 'projection' | 'vector' | 'adapter',
    rows: number,
    columns: number,
    blocks: Block[],
  ): Matrix {
    const trained = (learns && !lora) || kind === 'adapter';
    const types = new Set(kind !== 'vector' && !trained ? blocks.map(({ tensor }) => storedType(tensor)) : []);
    const sentAs = types.size === 1 ? [...types][0] : 'f32';
    const dtype = inFourBits && kind === 'projection' && !trained && columns % Q4_GROUP === 0 ? 'q4' : sentAs;
    matrices.push({ rows, columns, dtype, sentAs, trained, decays: kind !== 'vector', blocks });
    return matrices[matrices.length - 1];
  }

  const gain = (tensor: string, size: number): Matrix =>
    matrix('vector', 1, size, [{ tensor, shape: [size], row: 0, column: 0 }]);

  const table = (tensor: string): Matrix =>
    matrix('table', roundUpTo4(vocabSize), width, [{ tensor, shape: [vocabSize, width], row: 0, column: 0 }]);

  function linear(layer: number, ...projections: Projection[]): Linear {
    let rows = 0;
    const parts = projections.map((projection) => {
      const part = { ...projectionModule(architecture, layer, projection), row: rows };
      rows += roundUpTo4(part.outputs);
      return part;
    });
    const { inputs, hasBias } = parts[0];
    const columns = roundUpTo4(inputs);
    const weights = parts.map(({ module, outputs, row }) => block(`${module}.weight`, [outputs, inputs], row, 0));
    const biases = parts.map(({ module, outputs, row }) => block(`${module}.bias`, [outputs], 0, row));
    const base = {
      weight: matrix('projection', rows, columns, weights),
      bias: hasBias ? matrix('vector', 1, rows, biases) : undefined,
    };
    const adapted = parts.filter(({ projection }) => lora?.targets.includes(projection));
    if (!lora || adapted.length === 0) return base;

    const [a, b, scales]: [Block[], Block[], number[]] = [[], [], []];
    let ranks = 0;
    for (const { module, outputs, row } of adapted) {
      const own = loraAt(lora, module);
      a.push(block(loraTensorName(module, 'A'), [own.rank, inputs], ranks, 0));
      b.push(block(loraTensorName(module, 'B'), [outputs, own.rank], row, ranks));
      scales.push(loraScale(own));
      ranks += roundUpTo4(own.rank);
    }
    return {
      ...base,
      lora: { a: matrix('adapter', ranks, columns, a), b: matrix('adapter', rows, ranks, b), scales },
    };
  }

  const embedding = table(decoderName(architecture, EMBEDDING));
  const layers = Array.from({ length: architecture.layers }, (_, layer): Layer => {
    const norms = normNames(architecture, layer);
    return {
      attentionNorm: gain(norms.attention, width),
      qkv: linear(layer, 'q_proj', 'k_proj', 'v_proj'),
      headNorms: architecture.qkNorm
        ? { query: gain(norms.query, headWidth), key: gain(norms.key, headWidth) }
        : undefined,
      output: linear(layer, 'o_proj'),
      mlpNorm: gain(norms.mlp, width),
      gateUp: linear(layer, 'gate_proj', 'up_proj'),
      down: linear(layer, 'down_proj'),
    };
  });
  const finalNorm = gain(decoderName(architecture, FINAL_NORM), width);
  const head = { weight: architecture.tiedHead ? embedding : table(HEAD) };
  return { architecture, learns, embedding, layers, finalNorm, head, matrices };
}

export function block(tensor: string, shape: number[], row: number, column: number): Block {
  return { tensor, shape, row, column };
}
