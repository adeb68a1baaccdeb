import { expect, vi } from 'vitest';
import type { RunOptions, RunWorkspace } from '../../src/runs/testing.ts';
import { openPyTorchPolicy } from './policy.ts';

const COMPARED = {
  'warm-up.jsonl': ['loss', 'grad_norm'],
  'metrics.jsonl': ['reward', 'entropy', 'grammar_loss', 'grad_norm'],
};

/** Trains into `engine` and `torch`. `options` ask for a grammar, three warm-up steps and three of RL. */
export async function expectEnginesPath(workspace: RunWorkspace, options: RunOptions): Promise<void> {
  const requestGpu = vi.fn(workspace.host.requestGpu);
  await workspace.train('torch', options, { openPolicy: openPyTorchPolicy, requestGpu });
  expect(requestGpu).not.toHaveBeenCalled();
  await workspace.train('engine', options, { requestGpu });
  expect(requestGpu).toHaveBeenCalledOnce();

  for (const [log, keys] of Object.entries(COMPARED)) {
    const [engine, torch] = ['engine', 'torch'].map((run) =>
      workspace.jsonl(`${run}/${log}`).filter(({ step }) => step > 0),
    );
    expect([engine.length, torch.length]).toEqual([3, 3]);
    for (const key of keys) {
      const error = Math.max(...engine.map((line, step) => Math.abs(torch[step][key] / line[key] - 1)));
      expect(error, `${log}: ${key}`).toBeLessThan(2e-3);
    }
  }
}
