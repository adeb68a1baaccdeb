/**
 * Grouped-query attention over paths of slots (see placement.ts), with no score matrix.
 *   queries [rows, heads, headWidth], pool [slots, 2 kvHeads, headWidth] -> mixed [rows, heads, headWidth]
 * Forward is an online softmax that keeps each query's log-normaliser; backward recomputes the weights from it, once for
 * the queries' gradient and once for the pool's, since there are no float atomics. Decoding has a kernel of its own.
 */
import { InputError } from '../../base/errors.ts';
import type { Gpu } from '../device.ts';
import { bindViews } from '../view.ts';
import { attentionParameters, keysSeen, type Attention, type AttentionGradients, type Pass } from './attention/job.ts';
import { IN_THREADS } from './attention/threads.ts';
import { IN_TILES } from './attention/tiles.ts';

export type { Attention };

/** What a thread's scratch has room for, in cpu/kernels/attention.ts. */
const WIDEST_CPU_HEAD = 1024;
/** In operations of a matmul, for each element of each key that a query sees. */
const WORK: Readonly<Record<Pass, number>> = { forward: 12, queryGradient: 18, poolGradient: 24 };

function run(gpu: Gpu, pass: Pass, job: Attention & Partial<AttentionGradients>): void {
  const { heads, headWidth, tokens, paths } = job;
  if (gpu.kind === 'cpu' && headWidth > WIDEST_CPU_HEAD)
    throw new InputError(`head_dim: ${headWidth} is not supported on the CPU; it must be at most ${WIDEST_CPU_HEAD}.`);
  const { queries, pool, mixed, statistics, mixedGradient, queryGradient, poolGradient } = job;
  const { buffers, parameters } = bindViews(
    { queries, pool, mixed, statistics, mixedGradient, queryGradient, poolGradient },
    attentionParameters(job),
  );
  const { kernel, groups, cost } = (gpu.tuning === 'card' ? IN_TILES : IN_THREADS)[pass](job);
  gpu.dispatch(kernel, {
    buffers: { ...buffers, tokens, paths },
    parameters,
    groups,
    work: WORK[pass] * heads * headWidth * keysSeen(job),
    cost: (now) => cost({ ...job, firstToken: now.firstToken }),
  });
}

export function attention(gpu: Gpu, job: Attention): void {
  run(gpu, 'forward', job);
}

/** Only for a training batch, in which token i has slot i and every slot before `firstToken` is an ancestor. */
export function attentionBackward(gpu: Gpu, job: Attention & AttentionGradients): void {
  run(gpu, 'queryGradient', job);
  run(gpu, 'poolGradient', job);
}
