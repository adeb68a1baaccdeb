import { expect, it } from 'vitest';
import { startPyTorch } from '../src/cli/pytorch-peer.ts';
import { testGpu } from '../src/gpu/testing.ts';
import { checkStep, policyFor } from './referee.ts';
import { LONG_STEP } from './step-problem.ts';
import { tinyStep } from './testing.ts';

it("PyTorch's step agrees with our kernels on its log-probabilities and its gradient", async () => {
  const problem = tinyStep(LONG_STEP.model);
  const contender = await (await startPyTorch()).step(problem);
  const outcome = await contender.step().finally(() => contender.dispose());
  await expect(
    checkStep(await policyFor(await testGpu(), problem), problem, contender, outcome),
  ).resolves.toBeUndefined();
});
