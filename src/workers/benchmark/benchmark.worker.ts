import { PEERS, runBenchmark } from '../../../bench/benchmark.ts';
import type { Report, Workload } from '../../../bench/report.ts';
import { browserGpu } from '../browser-gpu.ts';
import { serve } from '../serve.ts';

export interface BenchmarkRequest {
  readonly workloads: readonly Workload[];
  readonly peers: readonly string[];
  readonly full: boolean;
}

/** One benchmark a worker. Closing it is how the benchmark is stopped. */
async function run(request: BenchmarkRequest, onProgress: (report: Report, doing: string) => void): Promise<Report> {
  const peers = Object.fromEntries(Object.entries(PEERS).filter(([name]) => request.peers.includes(name)));
  return runBenchmark(await browserGpu({ timestamps: true }), { ...request, peers, onProgress });
}

export type BenchmarkWorker = { run: typeof run };

serve<BenchmarkWorker>({ run });
