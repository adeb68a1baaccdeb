import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { writeFiles } from '../../../cli/folder.ts';
import { runPython } from '../../../model/testing/python.ts';
import { VerifiableRL } from '../model.ts';
import { EXPECTED, expectSameResults, OPTIONS, type PythonResult } from '../testing.ts';

it.each([
  ["think-reason-learn's rules", {}],
  ['our options', OPTIONS],
])('a model trained under %s loads in PyTorch, with the same probabilities and paths', async (_, options) => {
  const { features } = EXPECTED;
  const y = features.exec.map(([first], row) => Number(first + features.edu[row][0] > 0));
  const config = {
    ...options,
    policy_hidden: 32,
    clf_hidden: 16,
    policy_lr: 0.01,
    n_iterations: 10,
    n_rollouts: 2,
    eps: 0.5,
  };
  const model = new VerifiableRL(Object.keys(features), { config, randomState: 1 });
  await model.fit(features, y, { pretrainedClassifier: await model.pretrainClassifier(features, y, { lr: 0.01 }) });
  const folder = await mkdtemp(join(tmpdir(), 'vrl-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFiles(folder, model.save());

  const theirs = JSON.parse(await runPython('check_vrl.py', [folder], JSON.stringify(features))) as PythonResult[];
  expectSameResults(await model.predictPaths(features), theirs);
  expect(new Set(theirs.map(({ decisionPath }) => decisionPath.join())).size).toBeGreaterThan(1);
});
