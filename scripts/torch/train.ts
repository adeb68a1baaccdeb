/** `rollout train` on the PyTorch back end, for finding a recipe on a CPU. */
import { parseArgs } from 'node:util';
import { InputError } from '../../src/base/errors.ts';
import { trainCommand } from '../../src/cli/commands/train.ts';
import { nodeHost } from '../../src/cli/host.ts';
import { reportingFailure } from '../../src/cli/terminal.ts';
import { openPyTorchPolicy } from './policy.ts';

const text = { type: 'string' } as const;
const { values } = parseArgs({
  options: { preset: text, config: text, output: text, set: { ...text, multiple: true }, resume: { type: 'boolean' } },
});
await reportingFailure(async () => {
  const { output } = values;
  if (!output) throw new InputError("Give --output, the run's folder.");
  await trainCommand({ ...values, output }, { ...nodeHost(), openPolicy: openPyTorchPolicy });
});
