/** Moves named tensors between the CPU and the engine's stacked, padded and sharded matrices. */
import { InputError } from '../../base/errors.ts';
import { Random } from '../../base/random.ts';
import type { Gpu } from '../../gpu/device.ts';
import { quantise } from '../../gpu/kernels/quantise.ts';
import { bytesPerElement, type DeviceBuffer } from '../../gpu/view.ts';
import { elementCount, toFloat32 } from '../dtypes.ts';
import { LINEAR_NAMES, type HostTensor, type HostTensors, type TensorSource } from '../types.ts';
import { extent, type Block, type Matrix, type MatrixSet, type WeightLayout } from './layout.ts';
import type { Bank, Weights } from './weights.ts';

/** A large matrix passes through the CPU in pieces of about this size. */
const PIECE_BYTES = 8 * 2 ** 20;

/** What loading takes besides the weights themselves. */
export function landingBytes({ matrices }: MatrixSet): number {
  const sizes = matrices.map(({ dtype, sentAs, rows, columns }) =>
    dtype === 'q4' ? rows * columns * bytesPerElement(sentAs) : 0,
  );
  return Math.min(PIECE_BYTES, Math.max(...sizes));
}

interface Piece {
  readonly buffer: DeviceBuffer;
  readonly byteOffset: number;
  /** As it is sent. */
  readonly bytes: number;
  /** The part of each block that lies in the piece: its elements start .. end, and where its first row goes. */
  readonly overlaps: readonly { block: Block; start: number; end: number; at: number }[];
}

function* piecesOf(weights: Weights<MatrixSet>, matrix: Matrix, bank: Bank): Generator<Piece> {
  const size = bytesPerElement(matrix.sentAs);
  const pieceRows = Math.max(1, Math.floor(PIECE_BYTES / (matrix.columns * size)));
  for (const { view, firstRow, rows } of weights.shards(matrix, bank)) {
    for (let row = firstRow; row < firstRow + rows; row += pieceRows) {
      const endRow = Math.min(row + pieceRows, firstRow + rows);
      const overlaps = matrix.blocks.flatMap((block) => {
        const { rows: height, columns } = extent(block);
        const [top, bottom] = [Math.max(row, block.row), Math.min(endRow, block.row + height)];
        const at = (top - row) * matrix.columns + block.column;
        return top < bottom
          ? [{ block, start: (top - block.row) * columns, end: (bottom - block.row) * columns, at }]
          : [];
      });
      const byteOffset = (view.offset + (row - firstRow) * matrix.columns) * bytesPerElement(matrix.dtype);
      yield { buffer: view.buffer, byteOffset, bytes: (endRow - row) * matrix.columns * size, overlaps };
    }
  }
}

/** `read` gives a block's elements as they are sent. A 4-bit matrix is rounded on the GPU, from `landing`. */
async function upload(
  gpu: Gpu,
  weights: Weights<MatrixSet>,
  matrix: Matrix,
  bank: Bank,
  read: (block: Block, start: number, end: number) => Promise<ArrayBufferView> | ArrayBufferView,
  landing?: DeviceBuffer,
): Promise<void> {
  const size = bytesPerElement(matrix.sentAs);
  for (const { buffer, byteOffset, bytes, overlaps } of piecesOf(weights, matrix, bank)) {
    const piece = new Uint8Array(bytes);
    for (const { block, start, end, at } of overlaps) {
      const data = await read(block, start, end);
      const rowBytes = extent(block).columns * size;
      for (let row = 0; row * rowBytes < data.byteLength; row++) {
        piece.set(
          new Uint8Array(data.buffer, data.byteOffset + row * rowBytes, rowBytes),
          (at + row * matrix.columns) * size,
        );
      }
    }
    if (landing && matrix.dtype === 'q4') {
      gpu.write(landing, piece);
      quantise(gpu, landing, matrix.sentAs, bytes / size, buffer, byteOffset);
    } else {
      gpu.write(buffer, piece, byteOffset);
    }
    // Otherwise the whole model would queue up in staging memory.
    if (bytes > PIECE_BYTES / 8) await gpu.finish();
  }
}

/** Loads every matrix that the checkpoint holds, which is all but the adapters. */
export function loadCheckpoint(
  gpu: Gpu,
  weights: Weights,
  source: TensorSource,
  onProgress: (done: number, total: number) => void,
): Promise<void> {
  const adapters = new Set(adaptersOf(weights.layout).flatMap(({ a, b }) => [a, b]));
  const matrices = weights.layout.matrices.filter((matrix) => !adapters.has(matrix));
  return loadMatrices(gpu, weights, matrices, source, onProgress);
}

export async function loadMatrices(
  gpu: Gpu,
  weights: Weights<MatrixSet>,
  matrices: readonly Matrix[],
  source: TensorSource,
  onProgress: (done: number, total: number) => Promise<void> | void,
): Promise<void> {
  const landing = gpu.buffer('weights to round', landingBytes(weights.layout));
  try {
    for (const [index, matrix] of matrices.entries()) {
      const read = async ({ tensor }: Block, start: number, end: number): Promise<ArrayBufferView> => {
        const bytes = await source.read(tensor, start, end);
        const stored = source.tensors.get(tensor)?.dtype ?? matrix.sentAs;
        return stored === matrix.sentAs ? bytes : toFloat32(bytes, stored);
      };
      await upload(gpu, weights, matrix, 'values', read, landing);
      await onProgress(index + 1, matrices.length);
    }
  } finally {
    gpu.free(landing);
  }
}

function adaptersOf({ layers }: WeightLayout): { a: Matrix; b: Matrix }[] {
  return layers.flatMap((layer) => LINEAR_NAMES.flatMap((name) => layer[name].lora ?? []));
}

/** As PEFT does: A is uniform within 1 / sqrt(inputs), and B is zero, so that the adapter starts as no change. */
export function initialAdapter(layout: WeightLayout, seed: number): HostTensors {
  const random = new Random(seed);
  const tensors = new Map<string, HostTensor>();
  for (const { a, b } of adaptersOf(layout)) {
    for (const { tensor, shape } of a.blocks) {
      const draw = (): number => (2 * random.next() - 1) / Math.sqrt(shape[1]);
      tensors.set(tensor, { shape, data: Float32Array.from({ length: elementCount(shape) }, draw) });
    }
    for (const { tensor, shape } of b.blocks)
      tensors.set(tensor, { shape, data: new Float32Array(elementCount(shape)) });
  }
  return tensors;
}

/** Refuses a tensor that is missing, or has another shape. */
export function savedTensor(tensors: HostTensors, name: string, shape: readonly number[]): HostTensor {
  const found = tensors.get(name);
  if (!found) throw new InputError(`The saved weights lack the tensor ${name}.`);
  if (found.shape.join() === shape.join()) return found;
  throw new InputError(`The saved tensor ${name} has shape [${found.shape.join(', ')}], not [${shape.join(', ')}].`);
}

function trainedMatrices({ layout }: Weights): Matrix[] {
  return layout.matrices.filter(({ trained }) => trained);
}

/** Fills a bank from the tensors named `prefix` + each trained tensor's name. */
export async function writeBank(
  gpu: Gpu,
  weights: Weights,
  bank: Bank,
  tensors: HostTensors,
  prefix = '',
): Promise<void> {
  const dataOf = ({ tensor, shape }: Block): Float32Array => savedTensor(tensors, prefix + tensor, shape).data;
  const matrices = trainedMatrices(weights);
  // All are checked before any is written, so that a refusal changes nothing.
  for (const { blocks } of matrices) blocks.forEach(dataOf);
  for (const matrix of matrices) {
    await upload(gpu, weights, matrix, bank, (block, start, end) => dataOf(block).subarray(start, end));
  }
}

export async function readBank(gpu: Gpu, weights: Weights, bank: Bank, prefix = ''): Promise<Map<string, HostTensor>> {
  const tensors = new Map<string, HostTensor>();
  for (const matrix of trainedMatrices(weights)) {
    for (const { buffer, byteOffset, bytes, overlaps } of piecesOf(weights, matrix, bank)) {
      const piece = new Float32Array(await gpu.read(buffer, byteOffset, bytes));
      for (const { block, start, end, at } of overlaps) {
        const name = prefix + block.tensor;
        const tensor = tensors.get(name) ?? { shape: block.shape, data: new Float32Array(elementCount(block.shape)) };
        tensors.set(name, tensor);
        const { columns } = extent(block);
        for (let row = 0; start + row * columns < end; row++) {
          const first = at + row * matrix.columns;
          tensor.data.set(piece.subarray(first, first + columns), start + row * columns);
        }
      }
    }
  }
  return tensors;
}
