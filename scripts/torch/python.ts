/** A running python/serve_backend.py. */
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { packagePath, pythonProgram } from '../../src/cli/paths.ts';

/** glibc would give each large tensor back to the system, and then fault its pages in again. */
const KEEP_MEMORY = { MALLOC_MMAP_MAX_: '0', MALLOC_TRIM_THRESHOLD_: String(2 ** 36) };

export class PythonProcess {
  private readonly child = spawn(pythonProgram(), [packagePath('python/serve_backend.py')], {
    stdio: ['pipe', 'pipe', 'inherit'],
    env: { ...KEEP_MEMORY, HF_HUB_DISABLE_PROGRESS_BARS: '1', ...process.env },
  });
  private readonly lines = createInterface(this.child.stdout)[Symbol.asyncIterator]();

  constructor() {
    // A script that dies breaks the pipe. Its own error says more.
    this.child.stdin.on('error', () => undefined);
  }

  /** Calls are answered in order. */
  async call<Result = null>(name: string, values: object = {}): Promise<Result> {
    this.child.stdin.write(`${JSON.stringify([name, values])}\n`);
    const line = await this.lines.next();
    if (line.done) throw new Error(`serve_backend.py ended in ${name}.`);
    return JSON.parse(line.value) as Result;
  }

  /** For a call that nobody waits for. If it fails, the process ends, and the next call says so. */
  send(name: string): void {
    this.call(name).catch(() => undefined);
  }

  close(): void {
    this.child.stdin.end();
  }
}
