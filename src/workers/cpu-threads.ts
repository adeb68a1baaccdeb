import { MOST_THREADS } from '../cpu/helper.ts';

/** Only an isolated site may share memory between threads, and a page's own thread may not wait for others. */
export function cpuThreads(): number {
  return crossOriginIsolated && typeof document === 'undefined'
    ? Math.min(navigator.hardwareConcurrency, MOST_THREADS)
    : 1;
}
