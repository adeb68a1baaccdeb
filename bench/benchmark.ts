/** Runs the workloads, for the command line and for the app's page alike. */
import { messageOf } from '../src/base/errors.ts';
import type { Gpu } from '../src/gpu/device.ts';
import { waitMilliseconds } from '../src/gpu/stopwatch.ts';
import { variantsText } from '../src/gpu/variants.ts';
import { WebGpu } from '../src/gpu/webgpu.ts';
import { COUNTED_STEPS, countStep } from './counts.ts';
import { benchMatmul, flopsOf, MATMUL_SHAPES, type Yardstick } from './matmul.ts';
import { ourStep } from './our-step.ts';
import { peakOf } from './peak.ts';
import type { Peer } from './peers/peer.ts';
import { policyFor } from './referee.ts';
import { contenderOn, EMPTY_REPORT, WORKLOADS, type Finding, type Report, type Workload } from './report.ts';
import { benchSampling } from './sampling.ts';
import { LONG_STEP, REFERENCE_STEP, stepProblem, type StepSize } from './step-problem.ts';
import { benchApart, benchStep } from './step.ts';
import { LEAST_SAMPLE_MILLISECONDS } from './timing.ts';

export const PEERS = {
  tfjs: async () => (await import('./peers/tfjs.ts')).startTfjs(),
  'jax-js': async () => (await import('./peers/jax.ts')).startJax(),
} satisfies Record<string, () => Promise<Peer>>;

/** Our own kernels on the CPU, as contenders. Without a graphics card the first always runs. */
const ON_THE_CPU = { 'ours-cpu': undefined, 'ours-cpu-1-thread': 1 };

export interface BenchmarkOptions {
  readonly workloads: readonly Workload[];
  /** By name. They are started only if a workload has a use for them. */
  readonly peers: Readonly<Record<string, () => Promise<Peer>>>;
  /** On a software adapter, also the matmuls that take a peer half a minute each. */
  readonly full?: boolean;
  /** The reference step with this many layers, in place of the size that suits the device. */
  readonly layers?: number;
  /** Of timed steps. */
  readonly rounds?: number;
  /** Takes shorter samples of a matmul. */
  readonly isBrief?: boolean;
  /** Leaves our own step out of the `step` workload. */
  readonly onlyPeers?: boolean;
  /** Called with the report so far, and what is being done next. */
  readonly onProgress?: (report: Report, doing: string) => void;
}

/** Those of ON_THE_CPU that are `wanted`, or always run, but not the one that `gpu` is. `open` takes a number of threads. */
export function cpuPeers(
  gpu: Gpu,
  wanted: readonly string[] | undefined,
  open: (threads?: number) => Promise<Gpu>,
): BenchmarkOptions['peers'] {
  const isWanted = (name: string): boolean =>
    name !== contenderOn(gpu) && (wanted?.includes(name) || (gpu.adapter.software && (!wanted || name === 'ours-cpu')));
  async function start(name: string, threads: number | undefined): Promise<Peer> {
    const cpu = await open(threads);
    return { name, step: async (problem) => ({ ...(await ourStep(cpu, problem, () => undefined)), name }) };
  }
  const entries = Object.entries(ON_THE_CPU).filter(([name]) => isWanted(name));
  return Object.fromEntries(entries.map(([name, threads]) => [name, () => start(name, threads)]));
}

const LARGEST_SOFTWARE_FLOPS = 2e9;

/** About a minute for the slowest peer, on two cores. */
function stepSize({ adapter, kind }: Gpu, layers: number | undefined): StepSize {
  if (layers) return { ...REFERENCE_STEP, cut: { layers } };
  if (!adapter.software) return REFERENCE_STEP;
  return kind === 'cpu' || /llvmpipe|lavapipe/i.test(adapter.name)
    ? { ...REFERENCE_STEP, cut: { layers: 2, vocabSize: 4096 }, promptTokens: 64, completionTokens: 24 }
    : { ...REFERENCE_STEP, cut: { layers: 1, vocabSize: 2048 }, prompts: 2, promptTokens: 32, completionTokens: 12 };
}

function longStepSize({ adapter }: Gpu, layers: number | undefined): StepSize {
  if (layers) return { ...LONG_STEP, cut: { layers } };
  if (!adapter.software) return LONG_STEP;
  return { ...LONG_STEP, cut: { layers: 1, vocabSize: 2048 }, prompts: 1, promptTokens: 16, completionTokens: 32 };
}

const LONG_STEP_GIBIBYTES = 6;
const BRIEF_SAMPLE_MILLISECONDS = 20;
const WAITS_IN_A_SAMPLE = 5;

/** What the workloads' times are set against, and the variants that they run with. */
async function* aboutAdapter(gpu: WebGpu, size: StepSize): AsyncGenerator<Finding> {
  if (gpu.tuningCache) {
    yield { doing: 'timing the variants of matmul' };
    (await policyFor(gpu, stepProblem(size))).dispose();
    yield { variants: variantsText(gpu) };
  }
  yield { doing: "measuring the adapter's peak" };
  yield await peakOf(gpu).then(
    (peakGflops) => ({ peakGflops }),
    (error: unknown) => ({ note: `The adapter's peak could not be measured: ${messageOf(error)}` }),
  );
}

async function* findings(gpu: Gpu, options: BenchmarkOptions): AsyncGenerator<Finding> {
  const { workloads, peers: starts, full, layers, rounds, isBrief, onlyPeers } = options;
  const hasAny = (...names: Workload[]): boolean => names.some((name) => workloads.includes(name));
  const peers: Peer[] = [];
  for (const [name, start] of Object.entries(hasAny('matmul', 'step', 'long-step') ? starts : {})) {
    yield { doing: `starting ${name}` };
    try {
      peers.push(await start());
    } catch (error) {
      yield { note: `${name} is left out: ${messageOf(error)}` };
    }
  }
  if (gpu instanceof WebGpu && hasAny('matmul', 'step', 'long-step') && !onlyPeers)
    yield* aboutAdapter(gpu, stepSize(gpu, layers));
  let yardstick: Yardstick | undefined;
  async function* matmuls(): AsyncGenerator<Finding> {
    const shapes = MATMUL_SHAPES.filter(
      (shape) => full || !gpu.adapter.software || flopsOf(shape) < LARGEST_SOFTWARE_FLOPS,
    );
    const omitted = MATMUL_SHAPES.length - shapes.length;
    if (omitted > 0)
      yield { note: `The ${omitted} largest matmuls are left out on a software adapter. A full run has them.` };
    const least = isBrief ? BRIEF_SAMPLE_MILLISECONDS : LEAST_SAMPLE_MILLISECONDS;
    yardstick = yield* benchMatmul(
      gpu,
      peers,
      shapes,
      Math.max(least, WAITS_IN_A_SAMPLE * (await waitMilliseconds(gpu))),
    );
  }
  async function* counts(): AsyncGenerator<Finding> {
    if (!(gpu instanceof WebGpu)) {
      yield { note: 'The counts are of WebGPU commands, so they need an adapter.' };
      return;
    }
    for (const step of COUNTED_STEPS) {
      yield { doing: `counting a step of ${step.size.model} in ${step.gibibytes} GiB` };
      yield { counts: await countStep(step) };
    }
  }
  const oursLong: Peer = {
    name: contenderOn(gpu),
    step: (problem) => ourStep(gpu, problem, () => undefined, { gpu_memory_gib: LONG_STEP_GIBIBYTES }),
  };
  const benches = {
    matmul: matmuls,
    prefill: () => benchSampling(gpu, 'prefill', stepProblem(stepSize(gpu, layers))),
    decode: () => benchSampling(gpu, 'decode', stepProblem(stepSize(gpu, layers))),
    step() {
      const problem = stepProblem(stepSize(gpu, layers));
      return onlyPeers ? benchApart(gpu, peers, problem, rounds) : benchStep(gpu, peers, problem, yardstick, rounds);
    },
    'long-step': () => benchApart(gpu, [oursLong, ...peers], stepProblem(longStepSize(gpu, layers)), rounds),
    counts,
  };
  for (const workload of WORKLOADS.filter((each) => workloads.includes(each))) {
    try {
      yield* benches[workload]();
    } catch (error) {
      yield { note: `The ${workload} workload failed: ${messageOf(error)}`, isFailure: true };
    }
  }
}

export async function runBenchmark(gpu: Gpu, options: BenchmarkOptions): Promise<Report> {
  const { name: adapter, software } = gpu.adapter;
  let report: Report = {
    ...EMPTY_REPORT,
    adapter,
    software,
    variants: gpu.kind === 'cpu' ? '' : variantsText(gpu),
  };
  for await (const finding of findings(gpu, options)) {
    if ('doing' in finding) options.onProgress?.(report, finding.doing);
    else if ('result' in finding) report = { ...report, results: [...report.results, finding.result] };
    else if ('counts' in finding) report = { ...report, counts: [...report.counts, finding.counts] };
    else if ('note' in finding)
      report = { ...report, notes: [...report.notes, finding.note], failed: report.failed || !!finding.isFailure };
    else report = { ...report, ...finding };
  }
  return report;
}
