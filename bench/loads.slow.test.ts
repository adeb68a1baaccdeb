import { expect, it } from 'vitest';
import { openDawn } from '../src/cli/dawn.ts';
import { findAdapter, summariseAdapter } from '../src/gpu/device.ts';
import type { Dispatch, Kernel } from '../src/gpu/kernel.ts';
import { WebGpu } from '../src/gpu/webgpu.ts';
import { ourStep } from './our-step.ts';
import { REFERENCE_STEP, stepProblem } from './step-problem.ts';

const OPERANDS = /\b(a2?|b2?|x|adapter|queries|pool|qkv|mixed|mixedGradient|logits)\[/g;
const BYTES = { vec4f: 16, vec2u: 8 };

/** Has each read of an operand add its bytes to `loads[at]`. */
function countingLoads(kernel: Kernel, at: number): Kernel {
  const types = { ...kernel.reads, ...kernel.writes };
  function counted(code: string): string {
    for (const { 0: opening, 1: name, index } of [...code.matchAll(OPERANDS)].reverse()) {
      const start = index + opening.length;
      let end = start;
      for (let depth = 1; (depth += Number(code[end] === '[') - Number(code[end] === ']'));) end++;
      if (!(name in types) || /^\] \+?= /.test(code.slice(end))) continue;
      code = `${code.slice(0, start)}loading(${BYTES[types[name]]}u, ${code.slice(start, end)})${code.slice(end)}`;
    }
    return code;
  }
  return {
    ...kernel,
    writes: { ...kernel.writes, loads: 'atomic<u32>' },
    declarations: `${counted(kernel.declarations ?? '')}
      fn loading(bytes: u32, index: u32) -> u32 { atomicAdd(&loads[${at}], bytes); return index; }`,
    body: counted(kernel.body),
  };
}

class LoadCountingGpu extends WebGpu {
  readonly loads = this.buffer('loads', 256);
  readonly derived = new Map<string, number>();

  override dispatch(kernel: Kernel, job: Dispatch): void {
    if (!job.cost) return super.dispatch(kernel, job);
    const { derived } = this;
    if (!derived.has(kernel.operation)) derived.set(kernel.operation, 0);
    const at = [...derived.keys()].indexOf(kernel.operation);
    super.dispatch(countingLoads(kernel, at), { ...job, buffers: { ...job.buffers, loads: this.loads } });
  }
}

it("the loaded bytes that a card's kernels state are those that their threads count", async () => {
  const adapter = (await findAdapter(await openDawn()))!;
  const device = await adapter.requestDevice({ requiredLimits: { maxStorageBuffersPerShaderStage: 10 } });
  const gpu = new LoadCountingGpu(device, summariseAdapter(adapter.info), 'card');
  gpu.watch({
    dispatched({ operation }, { cost, parameters }) {
      if (cost) gpu.derived.set(operation, gpu.derived.get(operation)! + cost(parameters).loadedBytes);
    },
  });
  const cut = { layers: 1, width: 384, mlpWidth: 512, heads: 8, kvHeads: 4, vocabSize: 512 };
  const problem = stepProblem({ ...REFERENCE_STEP, cut, promptTokens: 40, completionTokens: 6 });
  const ours = await ourStep(gpu, problem, () => undefined, { top_k: 20, top_p: 0.9, repetition_penalty: 1.1 });
  await ours.step();
  const counted = new Uint32Array(await gpu.read(gpu.loads));
  gpu.destroy();

  const ratios = Object.fromEntries([...gpu.derived].map(([operation, bytes], at) => [operation, counted[at] / bytes]));
  expect(Object.keys(ratios)).toEqual(
    expect.arrayContaining(['matmul.staged', 'matmul.tiled', 'attention.decoding', 'attentionBackwardPool.tiles']),
  );
  for (const [operation, ratio] of Object.entries(ratios)) expect(Math.abs(ratio - 1), operation).toBeLessThan(0.02);
  const passes = counted[[...gpu.derived.keys()].indexOf('sample')] / (64 * 6 * 4 * cut.vocabSize);
  expect(Math.round(passes)).toBeLessThanOrEqual(12);
}, 900_000);
