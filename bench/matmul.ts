/** The `matmul` workload: the projections of SmolLM2-135M and Qwen2.5-0.5B, ours against the peers'. */
import { messageOf } from '../src/base/errors.ts';
import type { Gpu } from '../src/gpu/device.ts';
import { matmul } from '../src/gpu/kernels/matmul.ts';
import { view } from '../src/gpu/view.ts';
import { checkContender, matmulProblem } from './matmul-problem.ts';
import type { MatmulContender, MatmulProblem, MatmulShape } from './matmul-problem.ts';
import type { Peer } from './peers/peer.ts';
import { contenderOn, type Finding } from './report.ts';
import { interleavedMedians } from './timing.ts';

/** [inputs, outputs] of q and o, of gate and up, and of down. */
const PROJECTIONS = [
  [576, 576],
  [576, 1536],
  [1536, 576],
  [896, 896],
  [896, 4864],
  [4864, 896],
];
const DTYPES = ['f32', 'bf16'] as const;
type Dtype = (typeof DTYPES)[number];
const ROWS = [1, 8, 64, 1000];

export const MATMUL_SHAPES: readonly MatmulShape[] = ROWS.flatMap((rows) =>
  PROJECTIONS.flatMap(([inputs, outputs]) => [
    { rows, depth: inputs, columns: outputs, transposed: false },
    { rows, depth: outputs, columns: inputs, transposed: true },
  ]),
);

export function flopsOf({ rows, depth, columns }: MatmulShape): number {
  return 2 * rows * depth * columns;
}

/** Through the entry point and the choice of variant that the model uses. */
function ourMatmul(gpu: Gpu, problem: MatmulProblem, dtype: Dtype): MatmulContender {
  const { rows, depth, columns, transposed, wShape } = problem;
  const a = view(gpu.upload('x', problem.x), depth);
  const b = view(gpu.upload('w', dtype === 'f32' ? problem.w : problem.wBf16), wShape[1], dtype);
  const c = view(gpu.buffer('y', 4 * rows * columns), columns);
  const run = (repeats: number): Promise<void> => {
    for (let i = 0; i < repeats; i++) matmul(gpu, { layout: transposed ? 'nn' : 'nt', rows, columns, depth, a, b, c });
    return gpu.finish();
  };
  return {
    name: contenderOn(gpu) + (dtype === 'f32' ? '' : '-bf16'),
    run,
    result: () => run(1).then(async () => new Float32Array(await gpu.read(c.buffer))),
    dispose: () => [a, b, c].forEach(({ buffer }) => gpu.free(buffer)),
  };
}

/** Gives the FLOPs a millisecond of one of our products, as the adapter runs it now. */
export type Yardstick = () => Promise<number>;

function yardstickOf(gpu: Gpu, size: MatmulShape, dtype: Dtype, sampleMs?: number): Yardstick {
  return async () => {
    const contender = ourMatmul(gpu, matmulProblem(size), dtype);
    const [{ ms }] = await interleavedMedians([contender.run], { sampleMs }).finally(() => contender.dispose());
    return flopsOf(size) / ms;
  };
}

/** Returns the product at which we had the highest rate. */
export async function* benchMatmul(
  gpu: Gpu,
  peers: readonly Peer[],
  shapes: readonly MatmulShape[],
  sampleMs?: number,
): AsyncGenerator<Finding, Yardstick | undefined> {
  let best: { rate: number; yardstick: Yardstick } | undefined;
  for (const size of shapes) {
    const shape = `${size.rows}x${size.depth}x${size.columns}${size.transposed ? ' transposed' : ''}`;
    yield { doing: `matmul ${shape}` };
    const problem = matmulProblem(size);
    const contenders = DTYPES.map((dtype) => ourMatmul(gpu, problem, dtype));
    // The check is also the warm-up, in which pipelines compile.
    for (const contender of contenders) await checkContender(contender, problem);
    for (const peer of peers) {
      let contender: MatmulContender | undefined;
      try {
        contender = await peer.matmul?.(problem);
        if (!contender) continue;
        await checkContender(contender, problem);
        contenders.push(contender);
      } catch (error) {
        contender?.dispose();
        yield { note: `${peer.name} has no time for ${shape}: ${messageOf(error)}` };
      }
    }
    const timings = await interleavedMedians(
      contenders.map(({ run }) => run),
      { sampleMs },
    );
    for (const [index, contender] of contenders.entries()) {
      contender.dispose();
      yield {
        result: { workload: 'matmul', shape, contender: contender.name, ...timings[index], flops: flopsOf(size) },
      };
    }
    for (const [index, dtype] of DTYPES.entries()) {
      const rate = flopsOf(size) / timings[index].ms;
      if (rate > (best?.rate ?? 0)) best = { rate, yardstick: yardstickOf(gpu, size, dtype, sampleMs) };
    }
  }
  return best?.yardstick;
}
