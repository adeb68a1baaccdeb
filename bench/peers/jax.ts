/** jax-js on its WebGPU backend, which opens a device of its own through `navigator.gpu`. */
import { blockUntilReady, defaultDevice, getWebGPUDevice, init, jit, numpy as np } from '@jax-js/jax';
import type { MatmulContender, MatmulProblem } from '../matmul-problem.ts';
import { jaxStep, transposed as transpose, valuesOf } from './jax-step.ts';
import type { Peer } from './peer.ts';

const NAME = 'jax-js';
/** Of one size, in its backend. */
const POOLED_BUFFERS = 64;
const BATCH_ELEMENTS = 2 ** 26;

async function matmul({ rows, depth, columns, transposed, x, w, wShape }: MatmulProblem): Promise<MatmulContender> {
  const input = np.array(x, { shape: [rows, depth] });
  // [inputs, outputs], which it multiplies faster than a checkpoint's layout.
  const weight = await transpose({ data: w, shape: wShape });
  const multiply = jit((inputs: np.Array[], b: np.Array) => {
    const products = inputs.map((a) => np.matmul(a, transposed ? b.ref.transpose() : b.ref));
    b.dispose();
    return products;
  });
  const products = (count: number): np.Array[] =>
    multiply(
      Array.from({ length: count }, () => input.ref),
      weight.ref,
    );
  const most = Math.max(1, Math.min(POOLED_BUFFERS / 2, Math.floor(BATCH_ELEMENTS / (rows * columns))));
  return {
    name: NAME,
    // An array is computed only once it is waited for, and each wait costs a read-back. So one wait serves a batch of
    // products, while the next batch is made.
    async run(repeats) {
      let earlier: Promise<unknown> | undefined;
      for (let done = 0; done < repeats; done += most) {
        const batch = products(Math.min(most, repeats - done));
        const ready = blockUntilReady(batch[0]).then(() => batch.forEach((product) => product.dispose()));
        await earlier;
        earlier = ready;
      }
      await earlier;
      await getWebGPUDevice().queue.onSubmittedWorkDone();
    },
    result: () => valuesOf(products(1)[0]),
    dispose: () => [input, weight, multiply].forEach((each) => each.dispose()),
  };
}

export async function startJax(): Promise<Peer> {
  if (!(await init('webgpu')).includes('webgpu')) throw new Error('jax-js could not start its WebGPU backend');
  defaultDevice('webgpu');
  return {
    name: NAME,
    isLlamaOnly: true,
    matmul,
    step: async (problem) => ({ name: NAME, ...(await jaxStep(problem)) }),
  };
}
