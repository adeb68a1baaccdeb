/** What the variants of attention share: their job, and the buffers and parameters of each pass. */
import type { Cost, Kernel, KernelSource } from '../../kernel.ts';
import { rowOf, viewParameterNames, type View } from '../../view.ts';
import { NO_WINDOW, type Heads, type Placement } from '../placement.ts';

export interface Attention extends Heads, Placement {
  readonly queries: View;
  readonly pool: View;
  readonly mixed: View;
  /** [rows, heads, 2]: the log-normaliser, and backward's dot product of `mixed` with its gradient. */
  readonly statistics: View;
}

export interface AttentionGradients {
  readonly mixedGradient: View;
  readonly queryGradient: View;
  /** Added to, for the rows' own slots and for every slot before them, which are their shared prefix. */
  readonly poolGradient: View;
}

export type Pass = 'forward' | 'queryGradient' | 'poolGradient';

export interface Launch {
  readonly kernel: Kernel;
  readonly groups: number;
  readonly cost: (placement: Placement) => Cost;
}

export type Variant = Readonly<Record<Pass, (job: Attention) => Launch>>;

/** Summed over the rows. */
export function keysSeen({ placed, firstToken, rows, window = NO_WINDOW }: Placement): number {
  let keys = 0;
  for (let row = 0; row < rows; row++) keys += Math.min(placed[firstToken + row].position + 1, window);
  return keys;
}

export function attentionParameters(job: Heads & Placement): Record<string, number> {
  const { rows, firstToken, heads, kvHeads, headWidth, window = NO_WINDOW, scale = 1 / Math.sqrt(headWidth) } = job;
  return { rows, firstToken, heads, kvHeads, headWidth, window, scale };
}

export function statisticsAt(row: string, head: string): string {
  return `(${rowOf('statistics', row)}) * 4u + (${head}) * 2u`;
}

type Signature = Pick<KernelSource, 'reads' | 'writes' | 'integers' | 'floats'>;

function signature(reads: Signature['reads'], writes: Signature['writes']): Signature {
  const views = viewParameterNames(...Object.keys({ ...reads, ...writes }).filter((name) => name !== 'paths'));
  return {
    reads: { tokens: 'Token', ...reads },
    writes,
    integers: ['rows', 'firstToken', 'heads', 'kvHeads', 'window', ...views],
    floats: ['scale'],
  };
}

const INPUTS = { queries: 'vec4f', pool: 'vec4f' };

export const SIGNATURES: Readonly<Record<Pass, Signature>> = {
  forward: signature({ paths: 'u32', ...INPUTS }, { mixed: 'vec4f', statistics: 'f32' }),
  queryGradient: signature(
    { paths: 'u32', ...INPUTS, mixed: 'vec4f', mixedGradient: 'vec4f' },
    { queryGradient: 'vec4f', statistics: 'f32' },
  ),
  poolGradient: signature({ ...INPUTS, mixedGradient: 'vec4f', statistics: 'f32' }, { poolGradient: 'vec4f' }),
};
