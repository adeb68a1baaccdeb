/** Checks on the starter that memory is flat over 500 steps, and that time grows no faster than the rollouts. */
import { median } from '../bench/timing.ts';
import { withGpu } from '../src/cli/gpu.ts';
import { megabytes, printResult } from '../src/cli/terminal.ts';
import type { Gpu } from '../src/gpu/device.ts';
import { PRESETS } from '../src/methods/registry.ts';
import { resolveConfig } from '../src/runs/config/resolve.ts';
import { bareRun } from './bare-run.ts';

const [STEPS, SETTLED] = [500, 50];
const MOST_HEAP_GROWTH = 1.1;

/** Yields the number of each step as it ends. */
async function* steps(gpu: Gpu, changes: object): AsyncGenerator<number> {
  const values = { ...PRESETS.starter.values, eval_sample_size: 0, ...changes };
  const { config } = resolveConfig([{ source: 'this script', values }]);
  const training = await bareRun(config, { requestGpu: () => Promise.resolve(gpu) });
  for await (const event of training.events()) if (event.type === 'step') yield event.step;
  training.dispose();
}

async function isMemoryFlat(gpu: Gpu): Promise<boolean> {
  if (!globalThis.gc) throw new Error('Run Node with --expose-gc.');
  const samples: { onGpu: number; heap: number }[] = [];
  for await (const step of steps(gpu, { max_steps: STEPS })) {
    if (step === 0 || step % SETTLED !== 0) continue;
    globalThis.gc();
    const { heapUsed, arrayBuffers, rss } = process.memoryUsage();
    const [onGpu, heap] = [gpu.allocatedBytes, heapUsed + arrayBuffers];
    samples.push({ onGpu, heap });
    printResult(`Step ${step}: GPU ${megabytes(onGpu)}, heap ${megabytes(heap)}, process ${megabytes(rss)}`);
  }
  return samples.every(({ onGpu, heap }) => onGpu === samples[0].onGpu && heap < MOST_HEAP_GROWTH * samples[0].heap);
}

async function stepMilliseconds(gpu: Gpu, rollouts: number): Promise<number> {
  const ends: number[] = [];
  for await (const step of steps(gpu, { max_steps: 11, per_device_train_batch_size: rollouts })) {
    if (step > 0) ends.push(performance.now());
  }
  const ms = median(ends.slice(1).map((end, i) => end - ends[i]));
  printResult(`${rollouts} rollouts: ${ms.toFixed(0)} ms a step`);
  return ms;
}

await withGpu(async (gpu) => {
  const [few, many] = [await stepMilliseconds(gpu, 64), await stepMilliseconds(gpu, 640)];
  process.exitCode = (await isMemoryFlat(gpu)) && many <= 10 * few ? 0 : 1;
});
