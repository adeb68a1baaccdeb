import { PEERS, runBenchmark } from '../../../bench/benchmark.ts';
import { browserGpu } from '../browser-gpu.ts';
import { serve } from '../serve.ts';
import type { BenchmarkWorker } from './connect.ts';

serve<BenchmarkWorker>({
  async run({ workloads, peers: wanted, full }, onProgress) {
    const peers = Object.fromEntries(Object.entries(PEERS).filter(([name]) => wanted.includes(name)));
    return runBenchmark(await browserGpu({ timestamps: true }), { workloads, peers, full, onProgress });
  },
});
