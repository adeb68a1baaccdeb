/**
 * Firefox compiles WGSL with Naga, which is stricter than Dawn's Tint in places. The shaders are collected on a simulated card
 * with Firefox's features, from the kernel checks and from engines at work. NAGA names the program, if it is not on the path.
 */
import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { randomModel } from '../bench/random-model.ts';
import { LORA } from '../bench/step-problem.ts';
import { openDawn } from '../src/cli/dawn.ts';
import { Bench } from '../src/gpu/checks/harness.ts';
import { KERNEL_CHECKS } from '../src/gpu/checks/index.ts';
import type { Gpu } from '../src/gpu/device.ts';
import { simulatedCard } from '../src/gpu/simulated-card.ts';
import { enableTuning } from '../src/gpu/tuning.ts';
import { Engine } from '../src/model/engine/engine.ts';
import { fixtureModel, FIXTURES } from '../src/model/testing/folders.ts';
import { encodedSequences } from '../src/model/testing/vision-fixture.ts';
import type { LoraConfig, PretrainedModel } from '../src/model/types.ts';
import { KNOWN_MODELS, knownModel } from '../src/runs/estimate/known-models.ts';

// Nothing is computed, so nothing is compared.
vi.mock(import('../src/gpu/checks/harness.ts'), async (original) => ({
  ...(await original()),
  expectClose: () => undefined,
  expectThat: () => undefined,
}));
vi.spyOn(Bench.prototype, 'expectMatrix').mockResolvedValue();

beforeAll(() => openDawn());

async function train(gpu: Gpu, model: PretrainedModel, lora?: LoraConfig, inFourBits = false): Promise<void> {
  const workload = { sequenceLength: 160, rollouts: 64, trainingTokens: 320 };
  const engine = await Engine.create(gpu, model, { lora, inFourBits, seed: 0, workload, reference: true });
  const promptIds = new Array<number>(150).fill(1);
  for (const length of [1, 64]) {
    const requests = Array.from({ length }, (_, key) => ({ promptIds, key }));
    await engine.rollOut(requests, { temperature: 1, maxTokens: 2, stopIds: [] });
  }
  const objective = { readsLogprobs: true, gradients: () => ({ logprobs: [1, 1] }) };
  await engine.accumulateGradients([{ promptIds, completionIds: [2, 3] }], objective);
  engine.dispose();
}

async function collect(gpu: Gpu): Promise<void> {
  for (const check of KERNEL_CHECKS) await check.run(gpu);
  for (const name of readdirSync(FIXTURES).filter((each) => existsSync(join(FIXTURES, each, 'adapter')))) {
    const { model, adapter } = await fixtureModel(name);
    for (const lora of [undefined, adapter.lora]) await train(gpu, model, lora);
  }
  await encodedSequences(gpu, (await fixtureModel('idefics3')).model);
  // Of a real model's shape, only the heads and the width reach a shader.
  for (const [index, name] of KNOWN_MODELS.entries()) {
    const cut = { layers: 1, mlpWidth: 256, vocabSize: 256, vision: undefined };
    await train(gpu, randomModel({ ...knownModel(name)!.architecture, ...cut }), LORA, index === 0);
  }
}

/** What Naga says against any of them. */
async function faultsIn(shaders: ReadonlyMap<string, string>): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'rollout-naga-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const files = [...shaders].map(([name, code], index) => {
    const file = `${name.split('[')[0]}-${index}.wgsl`;
    writeFileSync(join(folder, file), code);
    return file;
  });
  const options = { cwd: folder, maxBuffer: 2 ** 28 };
  return promisify(execFile)(process.env.NAGA || 'naga', ['--bulk-validate', ...files], options).then(
    () => '',
    (error: Error & { stderr: string }) => error.stderr.slice(0, 10_000) || error.message,
  );
}

it.for(['card', 'software'] as const)('Naga accepts every portable shader for %s', async (tuning, { annotate }) => {
  const features = ['timestamp-query', 'shader-f16'];
  const { gpu, shaders } = simulatedCard({ name: 'llvmpipe', tuning, features, milliseconds: () => 10 });
  const stored = new Map<string, string>();
  enableTuning(gpu, { get: async (key) => stored.get(key), set: async (key, to) => stored.set(key, to) });
  await collect(gpu);
  await annotate(`${shaders.size} shaders`);
  expect(shaders.size).toBeGreaterThan(100);
  expect(await faultsIn(shaders)).toBe('');
});

it('and names one that it does not', async () => {
  const shaders = new Map([
    ['right', 'fn f() {}'],
    ['wrong', 'fn f() -> u32 { return 0.5; }'],
  ]);
  expect(await faultsIn(shaders)).toContain('wrong-1.wgsl');
});
