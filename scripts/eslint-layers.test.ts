import { ESLint } from 'eslint';
import tseslint from 'typescript-eslint';
import { expect, it } from 'vitest';

// The files below do not exist, so no TypeScript project has them.
const eslint = new ESLint({ overrideConfig: tseslint.configs.disableTypeChecked });

async function boundaryFaults(filePath: string, code: string): Promise<number> {
  const [{ messages, fatalErrorCount }] = await eslint.lintText(code, { filePath });
  expect(fatalErrorCount).toBe(0);
  return messages.filter(({ ruleId }) => ruleId?.startsWith('studio/') || ruleId === 'no-restricted-globals').length;
}

it.each([
  ['src/gpu/kernels/a.ts', "import '../../model/types.ts';"],
  ['src/model/a.ts', "export * from '../rl/hooks.ts';"],
  ['src/rl/a.ts', "await import('../methods/registry.ts');"],
  ['src/ui/a.tsx', "import { Trainer } from '../rl/trainer.ts';"],
  ['src/ui/a.tsx', "import '../workers/runs/run.worker.ts';"],
  ['src/data/a.ts', "import 'node:fs';"],
  ['src/workers/a.ts', "import 'fs/promises';"],
  ['src/cli/a.ts', "import '../gpu/testing.ts';"],
  ['src/model/a.ts', "import '@huggingface/transformers';"],
  ['src/rl/a.ts', 'document.title = "";'],
  ['bench/a.ts', 'process.exit();'],
  ['src/runs/a.ts', "import type { Method } from '../methods/grpo/method.ts';"],
  ['src/methods/rosa/a.ts', "import '../multi-answer/method.ts';"],
  ['src/runs/a.ts', 'export const key = "rosa_weights";'],
  ['src/ui/methods/rosa/a.tsx', '// As in RLPR.'],
])('refuses, in %s, %s', async (file, code) => {
  expect(await boundaryFaults(file, code)).toBe(1);
});

it.each([
  ['src/model/a.ts', "import '../gpu/device.ts'; import '../base/errors.ts';"],
  ['src/ui/a.tsx', "import type { Round } from '../rl/hooks.ts'; import '../workers/protocol.ts';"],
  ['src/cli/a.ts', "import 'node:fs'; process.exit();"],
  ['src/ui/methods/rosa/a.tsx', "import '../../../methods/rosa/optimum.ts';"],
  ['src/gpu/a.test.ts', "import '../cli/dawn.ts'; import 'node:fs';"],
])('allows, in %s, %s', async (file, code) => {
  expect(await boundaryFaults(file, code)).toBe(0);
});
