/** The benchmark that this tab is running, or last ran. It imports no worker, so that other screens can watch it. */
import { create } from 'zustand';
import { WORKLOADS, type Report } from '../../../bench/report.ts';
import type { BenchmarkRequest } from '../../workers/benchmark/benchmark.worker.ts';

interface BenchmarkState {
  readonly request: BenchmarkRequest;
  readonly report?: Report;
  /** Set while it runs. */
  readonly doing?: string;
  readonly error?: string;
}

export function useBenchmarkObstacle(): string | undefined {
  return useBenchmark(({ doing }) => doing && 'Wait for the benchmark, or stop it');
}

export const useBenchmark = create<BenchmarkState>(() => ({
  request: { workloads: WORKLOADS, peers: ['tfjs', 'jax-js'], full: false },
}));
