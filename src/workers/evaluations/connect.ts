import { connect, type Connection } from '../connect.ts';
import type { EvaluationWorker, ResultsWorker } from './protocol.ts';

export function connectEvaluation(onCrash: (error: Error) => void): Connection<EvaluationWorker> {
  const worker = new Worker(new URL('./evaluation.worker.ts', import.meta.url), { type: 'module', name: 'evaluation' });
  return connect(worker, onCrash);
}

export function connectResults(onCrash: (error: Error) => void): Connection<ResultsWorker> {
  const worker = new Worker(new URL('./results.worker.ts', import.meta.url), { type: 'module', name: 'results' });
  return connect(worker, onCrash);
}
