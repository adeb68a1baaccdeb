/** TensorFlow.js on its WebGPU backend, which opens a device of its own through `navigator.gpu`. */
import * as tf from '@tensorflow/tfjs';
import type { WebGPUBackend } from '@tensorflow/tfjs-backend-webgpu';
import type { MatmulContender, MatmulProblem } from '../matmul-problem.ts';
import type { Peer } from './peer.ts';
import { tfjsStep } from './tfjs-step.ts';

const NAME = 'tfjs';

/** Waits as ours does. data() would also charge it for a download. */
async function finish(): Promise<void> {
  const backend = tf.backend() as WebGPUBackend;
  backend.ensureCommandEncoderReady();
  backend.endComputePassEncoder();
  backend.submitQueue();
  await backend.queue.onSubmittedWorkDone();
}

function matmul({ rows, depth, transposed, x, w, wShape }: MatmulProblem): Promise<MatmulContender> {
  const input = tf.tensor2d(x, [rows, depth]);
  // [inputs, outputs] is how its own dense layers keep a weight, and their gradient asks for the transpose.
  const weight = tf.tidy(() => tf.transpose(tf.tensor2d(w, wShape)));
  const product = (): tf.Tensor => tf.matMul(input, weight, false, transposed);
  return Promise.resolve({
    name: NAME,
    run(repeats) {
      for (let i = 0; i < repeats; i++) product().dispose();
      return finish();
    },
    result() {
      const y = product();
      return y.data<'float32'>().finally(() => y.dispose());
    },
    dispose: () => tf.dispose([input, weight]),
  });
}

export async function startTfjs(): Promise<Peer> {
  // Production mode, as its documentation advises; it also drops the advice to use TensorFlow's C library on Node.
  tf.enableProdMode();
  await import('@tensorflow/tfjs-backend-webgpu');
  if (!(await tf.setBackend('webgpu'))) throw new Error('TensorFlow.js could not start its WebGPU backend');
  return {
    name: NAME,
    isLlamaOnly: true,
    matmul,
    step: async (problem) => ({ name: NAME, ...(await tfjsStep(problem, finish)) }),
  };
}
