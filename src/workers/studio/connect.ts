/** Starts each of the app's workers. The bundler finds one only where its address is written out in `new Worker`. */
import type { BenchmarkWorker } from '../benchmark/benchmark.worker.ts';
import { connect, type Connection } from '../connect.ts';
import type { DataWorker } from '../data/data.worker.ts';
import type { EvaluationWorker, ResultsWorker } from '../evaluations/protocol.ts';
import type { PlaygroundWorker } from '../playground/protocol.ts';
import type { DebuggerWorker, SamplesWorker } from '../rewards/protocol.ts';
import type { RunWorker } from '../runs/protocol.ts';
import type { StudioWorker } from './studio.worker.ts';

type OnCrash = (error: Error) => void;

export type DataConnection = Connection<DataWorker>;

export function connectStudio(onCrash: OnCrash): Connection<StudioWorker> {
  const worker = new Worker(new URL('./studio.worker.ts', import.meta.url), { type: 'module', name: 'studio' });
  return connect(worker, onCrash);
}

export function connectRun(onCrash: OnCrash): Connection<RunWorker> {
  const worker = new Worker(new URL('../runs/run.worker.ts', import.meta.url), { type: 'module', name: 'run' });
  return connect(worker, onCrash);
}

export function connectData(): Connection<DataWorker> {
  return connect(new Worker(new URL('../data/data.worker.ts', import.meta.url), { type: 'module', name: 'data' }));
}

export function connectEvaluation(): Connection<EvaluationWorker> {
  const worker = new Worker(new URL('../evaluations/evaluation.worker.ts', import.meta.url), {
    type: 'module',
    name: 'evaluation',
  });
  return connect(worker);
}

export function connectResults(onCrash: OnCrash): Connection<ResultsWorker> {
  const worker = new Worker(new URL('../evaluations/results.worker.ts', import.meta.url), {
    type: 'module',
    name: 'results',
  });
  return connect(worker, onCrash);
}

export function connectPlayground(onCrash: OnCrash): Connection<PlaygroundWorker> {
  const worker = new Worker(new URL('../playground/playground.worker.ts', import.meta.url), {
    type: 'module',
    name: 'playground',
  });
  return connect(worker, onCrash);
}

export function connectSamples(): Connection<SamplesWorker> {
  const worker = new Worker(new URL('../rewards/samples.worker.ts', import.meta.url), {
    type: 'module',
    name: 'samples',
  });
  return connect(worker);
}

export function connectDebugger(): Connection<DebuggerWorker> {
  const worker = new Worker(new URL('../rewards/debugger.worker.ts', import.meta.url), {
    type: 'module',
    name: 'debugger',
  });
  return connect(worker);
}

export function connectBenchmark(): Connection<BenchmarkWorker> {
  const worker = new Worker(new URL('../benchmark/benchmark.worker.ts', import.meta.url), {
    type: 'module',
    name: 'benchmark',
  });
  return connect(worker);
}
