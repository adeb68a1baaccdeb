/** The CPU device on Node, with a thread for each core. */
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { InputError } from '../base/errors.ts';
import { openCpu, type Cpu, type CpuOptions } from '../cpu/device.ts';
import { help, type Helper, type HelperSetUp } from '../cpu/helper.ts';

const HELPER = `
  const { parentPort, workerData } = process.getBuiltinModule('node:worker_threads');
  (${help.toString()})(workerData, () => parentPort.postMessage('ready'));`;

function startHelper(setUp: HelperSetUp): Helper {
  const worker = new Worker(HELPER, { eval: true, workerData: setUp, execArgv: [], env: {} });
  // Once it is idle, it must not keep a program from ending.
  return { ready: once(worker, 'message').then(() => worker.unref()), terminate: () => void worker.terminate() };
}

function threadCount(): number {
  const given = process.env.ROLLOUT_THREADS?.trim();
  if (!given) return availableParallelism();
  if (/^[1-9]\d*$/.test(given)) return Number(given);
  throw new InputError(`ROLLOUT_THREADS must be a whole number, at least 1, not ${JSON.stringify(given)}.`);
}

export function nodeCpu(options: Partial<CpuOptions> = {}): Promise<Cpu> {
  // Node 21 and later have the fused multiply-add without it.
  if (parseInt(process.versions.node) < 21) setFlagsFromString('--experimental-wasm-relaxed-simd');
  return openCpu({ threads: threadCount(), startHelper, ...options });
}
