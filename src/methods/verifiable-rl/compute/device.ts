/** One of TensorFlow.js's backends. Its current backend is global, so every piece of work selects its own first. */
import * as tf from '@tensorflow/tfjs';
import type { Backend } from '../types.ts';
import { cpuProduct, type ProductOptions } from './cpu-product.ts';

/** The most elements in one activation: 32 MiB, well under WebGPU's least limit on a binding. */
export const MOST_ELEMENTS = 2 ** 23;

export class Device {
  constructor(readonly backend: Backend) {}

  /** Frees every tensor that `work` makes and neither returns nor keeps. */
  run<Result extends tf.TensorContainer>(work: () => Result): Result {
    // A backend that has been started is selected at once.
    if (tf.getBackend() !== this.backend) void tf.setBackend(this.backend);
    return tf.tidy(work);
  }

  /** Brings back all the tensors that `work` gives in one read-back, and frees them. */
  async read(work: () => tf.Tensor[]): Promise<Float32Array[]> {
    let sizes: number[] = [];
    const joined = this.run(() => {
      const tensors = work();
      sizes = tensors.map(({ size }) => size);
      return tf.concat(tensors.map((tensor) => tf.reshape(tf.cast(tensor, 'float32'), [-1])));
    });
    const values = await joined.data<'float32'>().finally(() => joined.dispose());
    let end = 0;
    return sizes.map((size) => values.subarray(end, (end += size)));
  }

  product(a: tf.Tensor, b: tf.Tensor, options: ProductOptions = {}): tf.Tensor {
    if (this.backend === 'cpu') return cpuProduct(a, b, options);
    const { relu, ...rest } = options;
    return tf.fused.matMul({ a, b, ...rest, activation: relu ? 'relu' : 'linear' });
  }

  /** Copies of a matrix, end to end along an axis. The CPU backend tiles an element at a time, but joins in runs. */
  repeated(matrix: tf.Tensor, times: number, axis: 0 | 1): tf.Tensor {
    if (this.backend === 'cpu') return tf.concat(Array<tf.Tensor>(times).fill(matrix), axis);
    return tf.tile(matrix, axis === 0 ? [times, 1] : [1, times]);
  }
}

/** Undefined for WebGPU where there is no `navigator.gpu`, or it has no adapter. */
export async function openDevice(backend: Backend): Promise<Device | undefined> {
  // Production mode drops the advice, on Node, to use TensorFlow's C library.
  tf.enableProdMode();
  if (backend === 'webgpu') {
    await import('@tensorflow/tfjs-backend-webgpu');
    if (!tf.findBackendFactory(backend)) return undefined;
  }
  const before = tf.getBackend() as string | undefined;
  if (await tf.setBackend(backend)) return new Device(backend);
  await tf.setBackend(before === backend ? 'cpu' : (before ?? 'cpu'));
  return undefined;
}
