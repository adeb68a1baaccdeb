/** A thread that helps with the kernels. It has an instance of their module, on the device's memory. */

/** More gain little, since a small model's kernels have only so many items. */
export const MOST_THREADS = 16;

export interface HelperSetUp {
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  /** From 1. The thread that dispatches is 0. */
  readonly thread: number;
  readonly threads: number;
}

export interface Helper {
  /** Resolves once `help` has said so. */
  readonly ready: Promise<unknown>;
  terminate(): void;
}

interface HelperExports {
  join(thread: number, threads: number): number;
  help(): void;
  giveUpTask(): void;
}

/** It never returns. Node runs it from its text, so it may use nothing outside itself. */
export function help({ module, memory, thread, threads }: HelperSetUp, sayReady: () => void): never {
  const kernels = new WebAssembly.Instance(module, { env: { memory } }).exports as unknown as HelperExports;
  kernels.join(thread, threads);
  sayReady();
  for (;;) {
    try {
      kernels.help();
    } catch {
      kernels.giveUpTask();
    }
  }
}
