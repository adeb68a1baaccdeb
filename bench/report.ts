/** What a benchmark finds, as plain data. `rollout bench --json` prints a Report. */

export const WORKLOADS = ['matmul', 'prefill', 'decode', 'step', 'long-step', 'counts'] as const;
export type Workload = (typeof WORKLOADS)[number];

/** What our own results on a device are called. */
export function contenderOn({ kind }: { readonly kind: string }): string {
  return kind === 'cpu' ? 'ours-cpu' : 'ours';
}

export interface Measurement {
  /** `update` is the part of our `step` that follows the rollouts. The long step is a `step` of another shape. */
  readonly workload: Exclude<Workload, 'long-step' | 'counts'> | 'update';
  readonly shape: string;
  readonly contender: string;
  /** The median, for one run. */
  readonly ms: number;
  readonly samples: number;
  /** The arithmetic that one run cannot do without. */
  readonly flops?: number;
  /** For `update`, after `matmul`: its rate over that of our fastest product. */
  readonly shareOfBestMatmul?: number;
}

/** One kernel's share of a step, by timestamp queries. */
export interface KernelTime {
  readonly kernel: string;
  readonly dispatches: number;
  readonly ms: number;
  readonly flops: number;
}

/** Of one step after the first, from commands that are encoded and never submitted. They hold on any hardware. */
export interface Counts {
  readonly shape: string;
  readonly budgetBytes: number;
  readonly plannedBytes: number;
  readonly allocatedBytes: number;
  readonly recomputes: boolean;
  /** Over the least that a step needs. */
  readonly flopRatio: number;
  /** For each decoded token, with the embedding, the head and the sampler shared out over the layers. */
  readonly dispatchesPerLayer: number;
  readonly tokensPerReadBack: number;
  /** The most that are recorded after a read-back before the card has any. */
  readonly dispatchesBeforeWork: number;
  readonly decodePasses: number;
  readonly prefilledTokens: number;
  readonly attentionBackwardFlops: number;
  /** What threads ask for, whatever a cache would spare them. */
  readonly attentionLoadedBytes: number;
  readonly decodeMatmulLoadedBytes: number;
  readonly newBuffers: number;
  readonly newPipelines: number;
  readonly newBindGroups: number;
}

export interface Report {
  readonly adapter: string;
  readonly software: boolean;
  /** The matmul variants that ran, as `kernel_variants` takes them. The CPU has none. */
  readonly variants: string;
  /** What the adapter reaches with nothing but f32 multiply-adds. */
  readonly peakGflops?: number;
  readonly results: readonly Measurement[];
  readonly profile: readonly KernelTime[];
  readonly counts: readonly Counts[];
  /** What was left out, and why. */
  readonly notes: readonly string[];
  /** Whether a workload broke off. A note says why. */
  readonly failed: boolean;
}

export const EMPTY_REPORT: Report = {
  adapter: '',
  software: false,
  variants: '',
  results: [],
  profile: [],
  counts: [],
  notes: [],
  failed: false,
};

/** Of runs on one adapter. Where two have timed the same thing, the first is kept. */
export function joinReports(reports: readonly Report[]): Report {
  const all = reports.flatMap(({ results }) => results);
  const keys = all.map(({ workload, shape, contender }) => [workload, shape, contender].join());
  return {
    ...(reports.find(({ peakGflops }) => peakGflops) ?? reports.find(({ adapter }) => adapter) ?? EMPTY_REPORT),
    results: all.filter((_, index) => keys.indexOf(keys[index]) === index),
    profile: reports.flatMap(({ profile }) => profile),
    counts: reports.flatMap(({ counts }) => counts),
    notes: [...new Set(reports.flatMap(({ notes }) => notes))],
    failed: reports.some(({ failed }) => failed),
  };
}

/** A workload gives these as it goes. */
export type Finding =
  | { readonly result: Measurement }
  | Pick<Report, 'profile'>
  | Pick<Report, 'variants'>
  | Pick<Report, 'peakGflops'>
  | { readonly counts: Counts }
  | { readonly note: string; readonly isFailure?: boolean }
  | { readonly doing: string };
