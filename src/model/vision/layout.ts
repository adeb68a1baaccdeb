/** The encoder's and the connector's tensors as the engine's matrices. All are frozen, and Q, K and V are stacked. */
import { roundUpTo4 } from '../../gpu/view.ts';
import { elementCount } from '../dtypes.ts';
import { block, type Block, type Linear, type Matrix, type MatrixSet } from '../engine/layout.ts';
import { tensorNamed } from '../safetensors.ts';
import type { Dtype, TensorSource, VisionArchitecture } from '../types.ts';
import { CONNECTOR, layerModules, PATCH_EMBEDDING, POSITION_EMBEDDING, POST_NORM } from './tensor-names.ts';

export interface AffineNorm {
  readonly gain: Matrix;
  readonly bias: Matrix;
}

export type EncoderLayer = Readonly<
  Record<'attentionNorm' | 'mlpNorm', AffineNorm> & Record<'qkv' | 'output' | 'up' | 'down', Linear>
>;

export interface EncoderLayout extends MatrixSet {
  readonly patches: Linear;
  readonly positions: Matrix;
  readonly layers: readonly EncoderLayer[];
  readonly finalNorm: AffineNorm;
  readonly connector: Linear;
}

/** Matrices keep the type that they are stored in. Vectors are f32. */
export function layOutEncoder(vision: VisionArchitecture, tensors: TensorSource['tensors']): EncoderLayout {
  const matrices: Matrix[] = [];
  function matrix(rows: number, columns: number, dtype: Dtype, blocks: Block[]): Matrix {
    matrices.push({ rows, columns, dtype, sentAs: dtype, trained: false, decays: false, blocks });
    return matrices[matrices.length - 1];
  }

  /** The tensors have one shape, and so do those of `stack`. */
  function vector(...names: string[]): Matrix {
    const [length] = tensorNamed(tensors, names[0]).shape;
    const blocks = names.map((name, i) => block(name, [length], 0, i * length));
    return matrix(1, roundUpTo4(names.length * length), 'f32', blocks);
  }

  /** A convolution's kernel is read as one row. */
  function stack(...names: string[]): Matrix {
    const { shape, dtype } = tensorNamed(tensors, names[0]);
    const [rows, columns] = [shape[0], elementCount(shape.slice(1))];
    const isUniform = names.every((name) => tensorNamed(tensors, name).dtype === dtype);
    const blocks = names.map((name, i) => block(name, [rows, columns], i * rows, 0));
    return matrix(roundUpTo4(names.length * rows), roundUpTo4(columns), isUniform ? dtype : 'f32', blocks);
  }

  const linear = (...modules: string[]): Linear => ({
    weight: stack(...modules.map((module) => `${module}.weight`)),
    bias: vector(...modules.map((module) => `${module}.bias`)),
  });
  const norm = (module: string): AffineNorm => ({ gain: vector(`${module}.weight`), bias: vector(`${module}.bias`) });

  return {
    patches: linear(PATCH_EMBEDDING),
    positions: stack(`${POSITION_EMBEDDING}.weight`),
    layers: Array.from({ length: vision.layers }, (_, layer) => {
      const modules = layerModules(layer);
      return {
        attentionNorm: norm(modules.attentionNorm),
        qkv: linear(modules.query, modules.key, modules.value),
        output: linear(modules.output),
        mlpNorm: norm(modules.mlpNorm),
        up: linear(modules.up),
        down: linear(modules.down),
      };
    }),
    finalNorm: norm(POST_NORM),
    connector: { weight: stack(`${CONNECTOR}.weight`) },
    matrices,
  };
}
