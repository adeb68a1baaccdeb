/**
 * How a checkpoint's tensors become the engine's matrices. Projections that read the same input are stacked into one
 * matrix, and so are their adapters: the As on top of each other, the Bs along a diagonal. Sizes are padded with zeros
 * to whole quads. Padding and off-diagonal blocks never get a gradient, so they stay zero.
 */
import { InputError } from '../../base/errors.ts';
import { Q4_GROUP, roundUpTo4, type Encoding } from '../../gpu/view.ts';
import { elementCount } from '../dtypes.ts';
import {
  adaptedProjections,
  decoderName,
  EMBEDDING,
  finalNormName,
  HEAD,
  projectionModules,
  smallTensors,
} from '../tensor-names.ts';
import { adapts, adaptsAll, loraAt, loraScale, loraTensorName, mixerAt, PROJECTIONS, ropeOf } from '../types.ts';
import type { Architecture, Dtype, LinearName, LoraConfig, Mixer, Rope } from '../types.ts';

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

export interface Layer extends Readonly<Record<LinearName, Linear>> {
  readonly mixer: Mixer;
  readonly mixerNorm: Matrix;
  readonly mlpNorm: Matrix;
  readonly headNorms?: { readonly query: Matrix; readonly key: Matrix };
  readonly postNorms?: { readonly output: Matrix; readonly down: Matrix };
  /** A convolution's. */
  readonly filters?: Matrix;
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
  return shape.length === 1
    ? { rows: 1, columns: shape[0] }
    : { rows: shape[0], columns: elementCount(shape.slice(1)) };
}

export interface LayoutOptions {
  readonly lora?: LoraConfig;
  /** True by default. */
  readonly learns?: boolean;
  /** Keeps the layers' frozen projections in 4 bits, if their rows are whole groups. The embedding and the head are not. */
  readonly inFourBits?: boolean;
}

function checkTargets(architecture: Architecture, { targets }: LoraConfig): void {
  const own = adaptedProjections(architecture, PROJECTIONS);
  const missing = targets.filter((target) => !own.includes(target));
  if (missing.length === 0 || adaptsAll(targets)) return;
  throw new InputError(
    `lora_target_modules: this model has no ${missing.join(' or ')}. Give all-linear, or any of ${own.join(', ')}.`,
  );
}

/** A model that learns with no `lora` has every weight trained, in f32. Otherwise the base keeps its stored type. */
export function layOut(
  architecture: Architecture,
  storedType: (tensor: string) => Dtype,
  { lora, learns = true, inFourBits }: LayoutOptions,
): WeightLayout {
  const { width, headWidth, vocabSize } = architecture;
  const matrices: Matrix[] = [];
  if (lora) checkTargets(architecture, lora);

  function matrix(
    kind: 'table' | 'projection' | 'vector' | 'filters' | 'adapter',
    rows: number,
    columns: number,
    blocks: Block[],
  ): Matrix {
    const trained = (learns && !lora) || kind === 'adapter';
    const isLarge = kind === 'table' || kind === 'projection';
    const types = new Set(isLarge && !trained ? blocks.map(({ tensor }) => storedType(tensor)) : []);
    const sentAs = types.size === 1 ? [...types][0] : 'f32';
    const dtype = inFourBits && kind === 'projection' && !trained && columns % Q4_GROUP === 0 ? 'q4' : sentAs;
    matrices.push({ rows, columns, dtype, sentAs, trained, decays: kind !== 'vector', blocks });
    return matrices[matrices.length - 1];
  }

  const gain = (tensor: string, size: number): Matrix =>
    matrix('vector', 1, size, [{ tensor, shape: [size], row: 0, column: 0 }]);

  const table = (tensor: string): Matrix =>
    matrix('table', roundUpTo4(vocabSize), width, [{ tensor, shape: [vocabSize, width], row: 0, column: 0 }]);

  function linear(layer: number, name: LinearName): Linear {
    let rows = 0;
    const modules = projectionModules(architecture, layer).filter((module) => module.linear === name);
    const parts = modules.map((module) => {
      const part = { ...module, row: rows };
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
    const adapted = parts.filter(({ projection }) => lora && adapts(lora.targets, projection));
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
    const { norms, headNorms, postNorms, filters } = smallTensors(architecture, layer);
    return {
      mixer: mixerAt(architecture, layer),
      mixerNorm: gain(norms.mixer, width),
      qkv: linear(layer, 'qkv'),
      headNorms: headNorms && { query: gain(headNorms.query, headWidth), key: gain(headNorms.key, headWidth) },
      filters: filters && matrix('filters', width, 4, [block(filters.name, filters.shape, 0, 0)]),
      output: linear(layer, 'output'),
      mlpNorm: gain(norms.mlp, width),
      gateUp: linear(layer, 'gateUp'),
      down: linear(layer, 'down'),
      postNorms: postNorms && { output: gain(postNorms.output, width), down: gain(postNorms.down, width) },
    };
  });
  const finalNorm = gain(finalNormName(architecture), width);
  const head = { weight: architecture.tiedHead ? embedding : table(HEAD) };
  return { architecture, learns, embedding, layers, finalNorm, head, matrices };
}

export function block(tensor: string, shape: number[], row: number, column: number): Block {
  return { tensor, shape, row, column };
}

/** Each needs a table. */
export function ropesOf({ architecture, layers }: WeightLayout): Set<Rope> {
  return new Set(layers.map(({ mixer }) => ropeOf(architecture, mixer)));
}
