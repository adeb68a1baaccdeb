/** Runs the workloads, for the command line and for the app's page alike. */
import { messageOf } from '../src/base/errors.ts';
import type { Gpu } from '../src/gpu/device.ts';
import { variantsText } from '../src/gpu/variants.ts';
import { WebGpu } from '../src/gpu/webgpu.ts';
import { COUNTED_STEPS, countStep } from './counts.ts';
import { benchMatmul, flopsOf, MATMUL_SHAPES, type Yardstick } from './matmul.ts';
import { ourStep } from './our-step.ts';
import type { Peer } from './peers/peer.ts';
import { contenderOn, WORKLOADS, type Finding, type Report, type Workload } from './report.ts';
import { benchSampling } from './sampling.ts';
import { REFERENCE_STEP, stepProblem, type StepSize } from './step-problem.ts';
import { benchStep } from './step.ts';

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

async function* findings(gpu: Gpu, options: BenchmarkOptions): AsyncGenerator<Finding> {
  const { workloads, peers: starts, full, layers, rounds } = options;
  const peers: Peer[] = [];
  for (const [name, start] of Object.entries(
    workloads.includes('matmul') || workloads.includes('step') ? starts : {},
  )) {
    yield { doing: `starting ${name}` };
    try {
      peers.push(await start());
    } catch (error) {
      yield { note: `${name} is left out: ${messageOf(error)}` };
    }
  }
  let yardstick: Yardstick | undefined;
  async function* matmuls(): AsyncGenerator<Finding> {
    const shapes = MATMUL_SHAPES.filter(
      (shape) => full || !gpu.adapter.software || flopsOf(shape) < LARGEST_SOFTWARE_FLOPS,
    );
    const omitted = MATMUL_SHAPES.length - shapes.length;
    if (omitted > 0)
      yield { note: `The ${omitted} largest matmuls are left out on a software adapter. A full run has them.` };
    yardstick = yield* benchMatmul(gpu, peers, shapes);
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
  const benches = {
    matmul: matmuls,
    prefill: () => benchSampling(gpu, 'prefill', stepProblem(stepSize(gpu, layers))),
    decode: () => benchSampling(gpu, 'decode', stepProblem(stepSize(gpu, layers))),
    step: () => benchStep(gpu, peers, stepProblem(stepSize(gpu, layers)), yardstick, rounds),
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
    adapter,
    software,
    variants: gpu.kind === 'cpu' ? '' : variantsText(gpu),
    results: [],
    profile: [],
    counts: [],
    notes: [],
    failed: false,
  };
  for await (const finding of findings(gpu, options)) {
    if ('doing' in finding) options.onProgress?.(report, finding.doing);
    else if ('result' in finding) report = { ...report, results: [...report.results, finding.result] };
    else if ('counts' in finding) report = { ...report, counts: [...report.counts, finding.counts] };
    else if ('note' in finding)
      report = { ...report, notes: [...report.notes, finding.note], failed: report.failed || !!finding.isFailure };
    else report = { ...report, profile: finding.profile };
  }
  return report;
}
