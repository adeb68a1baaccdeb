import { cpuPeers, PEERS, runBenchmark } from '../../../bench/benchmark.ts';
import type { Report, Workload } from '../../../bench/report.ts';
import { NoAdapterError } from '../../gpu/device.ts';
import { browserCpu, browserWebGpu } from '../browser-gpu.ts';
import { serve } from '../serve.ts';

export interface BenchmarkRequest {
  readonly workloads: readonly Workload[];
  readonly peers: readonly string[];
  readonly full: boolean;
}

/** One benchmark a worker. Closing it is how the benchmark is stopped. */
async function run(request: BenchmarkRequest, onProgress: (report: Report, doing: string) => void): Promise<Report> {
  const gpu = await browserWebGpu().catch((error: unknown) => {
    if (error instanceof NoAdapterError) return browserCpu();
    throw error;
  });
  const others = Object.entries(PEERS).filter(([name]) => gpu.kind === 'webgpu' && request.peers.includes(name));
  const peers = { ...cpuPeers(gpu, request.peers, browserCpu), ...Object.fromEntries(others) };
  return runBenchmark(gpu, { ...request, peers, onProgress });
}

export type BenchmarkWorker = { run: typeof run };

serve<BenchmarkWorker>({ run });
