import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { startPyTorch } from '../src/cli/pytorch-peer.ts';
import { testGpu } from '../src/gpu/testing.ts';
import { checkStep, policyFor } from './referee.ts';
import { tinyStep } from './testing.ts';

it("PyTorch's step agrees with our kernels under torch.compile, which makes graphs to decode, go forward and go back", async () => {
  const cache = mkdtempSync(join(tmpdir(), 'inductor-'));
  vi.stubEnv('TORCHINDUCTOR_CACHE_DIR', cache);
  onTestFinished(() => (vi.unstubAllEnvs(), rmSync(cache, { recursive: true })));
  const problem = tinyStep();
  const contender = await (await startPyTorch('compiled')).step(problem);
  onTestFinished(() => contender.dispose());
  await checkStep(await policyFor(await testGpu(), problem), problem, contender, await contender.step());
  expect((await contender.step()).completionIds).toHaveLength(4);
  const graphs = readdirSync(join(cache, 'fxgraph'), { recursive: true, withFileTypes: true });
  expect(graphs.filter((entry) => entry.isFile()).length).toBeGreaterThanOrEqual(3);
});
