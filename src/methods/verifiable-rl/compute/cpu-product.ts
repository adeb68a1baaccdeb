/**
 * A matrix product for TensorFlow.js's CPU backend, with bias and ReLU fused. The backend's own kernel keeps one sum
 * at a time; this one keeps 4 x 4, and so reads a quarter as much.
 */
import * as tf from '@tensorflow/tfjs';

export interface ProductOptions {
  readonly transposeA?: boolean;
  readonly transposeB?: boolean;
  readonly bias?: tf.Tensor;
  readonly relu?: boolean;
}

/** One matrix of a batch, as lines that run along the axis that is summed over. */
interface Lines {
  readonly values: Float32Array;
  readonly count: number;
  readonly lineStride: number;
  readonly depthStride: number;
}

const KERNEL = 'RolloutStudioProduct';

/** A tile that overhangs the edge repeats the last line, so no remainder needs a loop of its own. */
function multiply(a: Lines, b: Lines, depth: number, bias: Float32Array, floor: number, out: Float32Array): void {
  const { values: x, count: rows, lineStride: rowStride, depthStride: xStep } = a;
  const { values: y, count: columns, lineStride: columnStride, depthStride: yStep } = b;
  const store = (row: number, j: number, s0: number, s1: number, s2: number, s3: number): void => {
    if (row >= rows) return;
    const at = row * columns + j;
    out[at] = Math.max(floor, s0 + bias[j]);
    if (j + 1 < columns) out[at + 1] = Math.max(floor, s1 + bias[j + 1]);
    if (j + 2 < columns) out[at + 2] = Math.max(floor, s2 + bias[j + 2]);
    if (j + 3 < columns) out[at + 3] = Math.max(floor, s3 + bias[j + 3]);
  };
  // prettier-ignore
  for (let i = 0; i < rows; i += 4) {
    const below = rows - 1 - i;
    const i1 = Math.min(1, below) * rowStride, i2 = Math.min(2, below) * rowStride, i3 = Math.min(3, below) * rowStride;
    for (let j = 0; j < columns; j += 4) {
      const beyond = columns - 1 - j;
      const j1 = Math.min(1, beyond) * columnStride, j2 = Math.min(2, beyond) * columnStride;
      const j3 = Math.min(3, beyond) * columnStride;
      let s00 = 0, s01 = 0, s02 = 0, s03 = 0, s10 = 0, s11 = 0, s12 = 0, s13 = 0;
      let s20 = 0, s21 = 0, s22 = 0, s23 = 0, s30 = 0, s31 = 0, s32 = 0, s33 = 0;
      for (let k = 0, p = i * rowStride, q = j * columnStride; k < depth; k++, p += xStep, q += yStep) {
        const y0 = y[q], y1 = y[q + j1], y2 = y[q + j2], y3 = y[q + j3];
        const x0 = x[p], x1 = x[p + i1], x2 = x[p + i2], x3 = x[p + i3];
        s00 += x0 * y0; s01 += x0 * y1; s02 += x0 * y2; s03 += x0 * y3;
        s10 += x1 * y0; s11 += x1 * y1; s12 += x1 * y2; s13 += x1 * y3;
        s20 += x2 * y0; s21 += x2 * y1; s22 += x2 * y2; s23 += x2 * y3;
        s30 += x3 * y0; s31 += x3 * y1; s32 += x3 * y2; s33 += x3 * y3;
      }
      store(i, j, s00, s01, s02, s03);
      store(i + 1, j, s10, s11, s12, s13);
      store(i + 2, j, s20, s21, s22, s23);
      store(i + 3, j, s30, s31, s32, s33);
    }
  }
}

function product({ inputs, attrs, backend: given }: Parameters<tf.KernelFunc>[0]): tf.TensorInfo {
  const backend = given as tf.KernelBackend;
  const { a, b, bias } = inputs as { a: tf.TensorInfo; b: tf.TensorInfo; bias?: tf.TensorInfo };
  const { transposeA, transposeB, relu } = attrs as ProductOptions;
  const valuesOf = ({ dataId }: tf.TensorInfo): Float32Array => backend.readSync(dataId) as Float32Array;
  const linesOf = (tensor: tf.TensorInfo, areRows: boolean, matrix: number): Lines => {
    const [height, width] = tensor.shape.slice(-2);
    const values = valuesOf(tensor).subarray(matrix * height * width);
    return areRows
      ? { values, count: height, lineStride: width, depthStride: 1 }
      : { values, count: width, lineStride: 1, depthStride: width };
  };
  const batch = a.shape.slice(0, -2);
  const [rows, depth] = transposeA ? a.shape.slice(-2).reverse() : a.shape.slice(-2);
  const columns = b.shape.at(transposeB ? -2 : -1)!;
  const offsets = bias ? valuesOf(bias) : new Float32Array(columns);
  const matrices = batch.at(0) ?? 1;
  const out = new Float32Array(matrices * rows * columns);
  for (let matrix = 0; matrix < matrices; matrix++) {
    const [left, right] = [linesOf(a, !transposeA, matrix), linesOf(b, Boolean(transposeB), matrix)];
    multiply(left, right, depth, offsets, relu ? 0 : -Infinity, out.subarray(matrix * rows * columns));
  }
  const shape = [...batch, rows, columns];
  return { dataId: backend.write(out, shape, 'float32'), shape, dtype: 'float32' };
}

/** Two matrices, or two batches of as many. */
export function cpuProduct(a: tf.Tensor, b: tf.Tensor, { bias, ...attrs }: ProductOptions): tf.Tensor {
  if (!tf.getKernel(KERNEL, 'cpu')) tf.registerKernel({ kernelName: KERNEL, backendName: 'cpu', kernelFunc: product });
  return tf.engine().runKernel<tf.Tensor>(KERNEL, bias ? { a, b, bias } : { a, b }, attrs);
}
