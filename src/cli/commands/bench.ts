/** `rollout bench`. */
import { PEERS, runBenchmark } from '../../../bench/benchmark.ts';
import { WORKLOADS, type Workload } from '../../../bench/report.ts';
import { reportText } from '../../../bench/tables.ts';
import { usingGpu } from '../../gpu/device.ts';
import { provideNavigatorGpu } from '../dawn.ts';
import { namedGpu } from '../gpu.ts';
import { startPyTorch } from '../pytorch-peer.ts';
import { printResult, say } from '../terminal.ts';

export interface BenchOptions {
  readonly json?: boolean;
  readonly workload?: readonly Workload[];
  readonly peers?: readonly string[];
  readonly full?: boolean;
}

export async function bench({ json, workload = WORKLOADS, peers: wanted, full }: BenchOptions): Promise<void> {
  await provideNavigatorGpu();
  const all = { ...PEERS, ...(workload.includes('step') && { pytorch: startPyTorch }) };
  const peers = Object.fromEntries(Object.entries(all).filter(([name]) => wanted?.includes(name) ?? true));
  const report = await usingGpu(namedGpu({ timestamps: true }), (gpu) =>
    runBenchmark(gpu, { workloads: workload, peers, full, onProgress: (_, doing) => say(doing) }),
  );
  printResult(json ? JSON.stringify(report) : reportText(report));
  if (report.failed) process.exitCode = 1;
}
