/** `rollout bench`. */
import { cpuPeers, PEERS, runBenchmark } from '../../../bench/benchmark.ts';
import { WORKLOADS, type Workload } from '../../../bench/report.ts';
import { reportText } from '../../../bench/tables.ts';
import { InputError } from '../../base/errors.ts';
import { usingGpu, type Gpu } from '../../gpu/device.ts';
import { nodeCpu } from '../cpu.ts';
import { provideNavigatorGpu } from '../dawn.ts';
import { namedGpu, nodeWebGpu } from '../gpu.ts';
import { startPyTorch } from '../pytorch-peer.ts';
import { printResult, say } from '../terminal.ts';

export interface BenchOptions {
  readonly json?: boolean;
  readonly workload?: readonly Workload[];
  readonly peers?: readonly string[];
  readonly full?: boolean;
  readonly device?: 'webgpu' | 'cpu';
  readonly layers?: number;
  readonly rounds?: number;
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

export async function bench({
  json,
  workload = WORKLOADS,
  peers: wanted,
  device,
  ...sizes
}: BenchOptions): Promise<void> {
  const report = await usingGpu(openDevice(device), (gpu) => {
    const isWanted = ([name]: [string, unknown]): boolean => wanted?.includes(name) ?? name !== 'pytorch-bf16';
    const others = { ...(gpu.kind === 'webgpu' && PEERS) };
    const ofTheStep = {
      ...cpuPeers(gpu, wanted, (threads) => nodeCpu(threads ? { threads } : {})),
      ...Object.fromEntries(
        Object.entries({ pytorch: () => startPyTorch(), 'pytorch-bf16': () => startPyTorch(true) }).filter(isWanted),
      ),
    };
    const peers = {
      ...(workload.includes('step') && ofTheStep),
      ...Object.fromEntries(Object.entries(others).filter(isWanted)),
    };
    return runBenchmark(gpu, { ...sizes, workloads: workload, peers, onProgress: (_, doing) => say(doing) });
  });
  printResult(json ? JSON.stringify(report) : reportText(report));
  if (report.failed) process.exitCode = 1;
}
