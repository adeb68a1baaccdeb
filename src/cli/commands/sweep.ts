/** `rollout sweep`: each run of a sweep in turn, into a folder of its own. The folders are all of its state. */
import { join } from 'node:path';
import { firstLines, InputError, messageOf } from '../../base/errors.ts';
import { mean } from '../../base/statistics.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { parseSweptKey, planSweep, type SweptKey } from '../../runs/sweep.ts';
import { configLayers, requireConfig, type ConfigOptions } from '../config-options.ts';
import { checkWritable } from '../folder.ts';
import { nodeHost } from '../host.ts';
import type { RewardOptions } from '../rewards.ts';
import { RunFolder } from '../run-folder.ts';
import { say, systemFault } from '../terminal.ts';
import { trainFolder } from './train.ts';

export interface SweepFlags extends ConfigOptions, RewardOptions {
  readonly grid?: readonly string[];
  readonly seeds: number;
  readonly output: string;
}

function sweptKey(assignment: string): SweptKey {
  const [, key, values] = /^\s*([^=\s]+)\s*=(.*)$/s.exec(assignment) ?? [];
  if (key === undefined) throw new InputError(`--grid ${assignment}: write it as key=A,B.`);
  return parseSweptKey(key, values);
}

export async function sweepCommand(flags: SweepFlags): Promise<void> {
  const { grid = [], seeds, output } = flags;
  requireConfig(flags);
  const layers = await configLayers(flags);
  const runs = planSweep(layers, grid.map(sweptKey), seeds);
  resolveConfig(layers, { checkConflicts: false }).notices.forEach(say);
  await checkWritable(output);
  if (new RunFolder(output).isOurs) throw new InputError(`${output}: the folder is a run's. Choose another --output.`);

  const folders = runs.map(({ name }) => new RunFolder(join(output, name)));
  const unfinished: string[] = [];
  const minutes: number[] = [];
  for (const [index, { title, config }] of runs.entries()) {
    const { path, isFinished: wasFinished } = folders[index];
    const waiting = folders.slice(index).filter(({ isFinished }) => !isFinished).length;
    const left = minutes.length > 0 ? `, with about ${Math.ceil(waiting * mean(minutes))} min left` : '';
    say(`Run ${index + 1} of ${runs.length}${left}: ${title}`);
    const startedAt = performance.now();
    try {
      const host = nodeHost(flags);
      const store = await host.openStore(path, true);
      // With every key, so that a run which began under other settings is refused, and never taken for this one.
      const whole = [{ source: title, values: config }];
      const { isFinished, exitCode } = await trainFolder(host, store, whole, { output: path, resume: !!store.saved });
      if (exitCode !== undefined) {
        process.exitCode = exitCode;
        return say('The sweep has stopped. The same command goes on with it.');
      }
      if (!isFinished) unfinished.push(`${title}: it is waiting for you.`);
      else if (!wasFinished) minutes.push((performance.now() - startedAt) / 60_000);
    } catch (error) {
      const fault = systemFault(error) ?? messageOf(error);
      say(`error: ${fault}`);
      unfinished.push(`${title}: ${fault.split('\n')[0]}`);
    }
  }
  if (unfinished.length > 0) {
    const count = `${unfinished.length} of ${runs.length} runs did not finish`;
    throw new InputError(`${count}. The same command tries them again.\n${firstLines(unfinished)}`);
  }
  say(`Every run has finished. To compare them: rollout report ${output} --output report.html`);
}
