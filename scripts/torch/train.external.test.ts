import { expect, it } from 'vitest';
import { overrides, runNode } from '../../src/cli/testing.ts';
import { RunWorkspace, SMALL_RUN } from '../../src/runs/testing.ts';
import { expectEnginesPath } from './testing.ts';

const workspace = new RunWorkspace();
const config = {
  ...SMALL_RUN,
  sft_steps: 3,
  sft_batch_size: 2,
  sft_confidences: 'self',
  max_steps: 3,
  constrained_decoding: true,
  answer_slot: 'labels',
  think_text: 'So.',
  max_completion_length: 96,
};

it("takes the engine's path through the first steps of the starter, with no GPU", () =>
  expectEnginesPath(workspace, { preset: 'starter', config }));

it('does the same from its script', async () => {
  const flags = ['--preset', 'starter', ...overrides(config), '--output', workspace.path('script')];
  const { code, stderr } = await runNode(['--import', 'tsx', 'scripts/torch/train.ts', ...flags]);
  expect(code, stderr).toBe(0);
  expect(stderr).not.toContain('Adapter:');
  workspace.expectSameRun('script', 'torch');
});
