import type { Report, Workload } from '../../../bench/report.ts';
import { connect, type Connection } from '../connect.ts';

export interface BenchmarkRequest {
  readonly workloads: readonly Workload[];
  readonly peers: readonly string[];
  readonly full: boolean;
}

/** One benchmark a worker. Closing it is how the benchmark is stopped. */
export interface BenchmarkWorker {
  run(request: BenchmarkRequest, onProgress: (report: Report, doing: string) => void): Promise<Report>;
}

export function connectBenchmark(): Connection<BenchmarkWorker> {
  const worker = new Worker(new URL('./benchmark.worker.ts', import.meta.url), { type: 'module', name: 'benchmark' });
  return connect(worker);
}
