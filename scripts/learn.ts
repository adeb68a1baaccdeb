/** `npm run learn -- NAME...` trains presets beside their baselines, prints the tables that the docs have, and fails on a missed bar. */
import { mkdir, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { InputError } from '../src/base/errors.ts';
import { packagePath } from '../src/cli/paths.ts';
import { reportingFailure, say } from '../src/cli/terminal.ts';
import { COMPARISONS } from './learning/comparisons.ts';
import type { Experiments } from './learning/runs.ts';
import { STARTERS } from './learning/starters.ts';
import { VERIFIABLE_RL } from './learning/vrl.ts';

const EXPERIMENTS: Experiments = { ...STARTERS, ...COMPARISONS, ...VERIFIABLE_RL };

const [text, flag] = [{ type: 'string' }, { type: 'boolean', default: false }] as const;
const { values, positionals: names } = parseArgs({
  options: { output: text, data: text, torch: flag, test: flag, set: { ...text, multiple: true, default: [] } },
  allowPositionals: true,
});

await reportingFailure(async () => {
  if (names.length === 0 || !names.every((name) => Object.hasOwn(EXPERIMENTS, name))) {
    throw new InputError(`Name one or more of ${Object.keys(EXPERIMENTS).join(', ')}.`);
  }
  await mkdir(packagePath('runs'), { recursive: true });
  const output = values.output ?? (await mkdtemp(packagePath('runs/learn-')));
  const misses: string[] = [];
  for (const name of names) misses.push(...(await EXPERIMENTS[name]({ ...values, folder: join(output, name) })));
  say(misses.map((bar) => `Missed a bar: ${bar}.`).join('\n') || 'Every bar was met.');
  if (misses.length > 0) process.exitCode = 1;
});
