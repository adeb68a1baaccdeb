/** `rollout bench`. */
import { cpuPeers, PEERS, runBenchmark, type BenchmarkOptions } from '../../../bench/benchmark.ts';
import { WORKLOADS, type Report, type Workload } from '../../../bench/report.ts';
import { reportText } from '../../../bench/tables.ts';
import { InputError } from '../../base/errors.ts';
import { usingGpu, type Gpu } from '../../gpu/device.ts';
import { nodeCpu } from '../cpu.ts';
import { provideNavigatorGpu } from '../dawn.ts';
import { namedGpu, nodeWebGpu } from '../gpu.ts';
import { startPyTorch } from '../pytorch-peer.ts';
import { printResult, say } from '../terminal.ts';

export interface BenchOptions extends Omit<BenchmarkOptions, 'workloads' | 'peers' | 'onProgress'> {
  readonly json?: boolean;
  readonly workload?: readonly Workload[];
  readonly peers?: readonly string[];
  readonly device?: 'webgpu' | 'cpu';
}

/** Any adapter, since the peers run on it too. With none, the CPU. */
async function openDevice(choice: BenchOptions['device']): Promise<Gpu> {
  if (choice === 'cpu') return namedGpu('cpu');
  try {
    await provideNavigatorGpu();
  } catch (error) {
    if (choice || !(error instanceof InputError)) throw error;
    say(error.message);
    return namedGpu('cpu');
  }
  return nodeWebGpu();
}

const PYTORCH = {
  pytorch: () => startPyTorch(),
  'pytorch-bf16': () => startPyTorch('bf16'),
  'pytorch-compiled': () => startPyTorch('compiled'),
};

export function benchReport(options: BenchOptions, onReport?: (report: Report) => void): Promise<Report> {
  const { workload: workloads = WORKLOADS, peers: wanted, device } = options;
  return usingGpu(openDevice(device), (gpu) => {
    // Compiling takes minutes, and so does bf16 on a CPU that lacks it.
    const isWanted = ([name]: [string, unknown]): boolean => wanted?.includes(name) ?? !name.startsWith('pytorch-');
    const others = { ...(gpu.kind === 'webgpu' && PEERS) };
    const ofTheStep = {
      ...(!options.onlyPeers && cpuPeers(gpu, wanted, (threads) => nodeCpu(threads ? { threads } : {}))),
      ...Object.fromEntries(Object.entries(PYTORCH).filter(isWanted)),
    };
    const peers = {
      ...(workloads.some((name) => name.endsWith('step')) && ofTheStep),
      ...Object.fromEntries(Object.entries(others).filter(isWanted)),
    };
    return runBenchmark(gpu, {
      ...options,
      workloads,
      peers,
      onProgress: (report, doing) => (say(doing), onReport?.(report)),
    });
  });
}

export async function bench(options: BenchOptions): Promise<void> {
  const report = await benchReport(options);
  printResult(options.json ? JSON.stringify(report) : reportText(report));
  if (report.failed) process.exitCode = 1;
}
