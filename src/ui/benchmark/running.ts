import { proxy } from 'comlink';
import type { Report } from '../../../bench/report.ts';
import { messageOf } from '../../base/errors.ts';
import { connectBenchmark } from '../../workers/studio/connect.ts';
import { useBenchmark } from './benchmark.ts';

let current: ReturnType<typeof connectBenchmark> | undefined;

function close(): void {
  current?.close();
  current = undefined;
  useBenchmark.setState({ doing: undefined });
}

/** What it has measured so far stays in view. */
export function stopBenchmark(): void {
  close();
  useBenchmark.setState(({ report }) => ({
    report: report && { ...report, notes: [...report.notes, 'The benchmark was stopped before its end.'] },
  }));
}

export async function startBenchmark(): Promise<void> {
  const worker = (current = connectBenchmark());
  useBenchmark.setState({ report: undefined, error: undefined, doing: 'starting' });
  const onProgress = (report: Report, doing: string): void => {
    if (worker === current) useBenchmark.setState({ report, doing });
  };
  const outcome = await worker
    .call((api) => api.run(useBenchmark.getState().request, proxy(onProgress)))
    .then(
      (report) => ({ report }),
      (error: unknown) => ({ error: messageOf(error) }),
    );
  if (worker !== current) return;
  close();
  useBenchmark.setState(outcome);
}
